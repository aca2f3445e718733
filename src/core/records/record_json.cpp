#include "core/records/record_json.hpp"

#include <charconv>

#include "base/json.hpp"
#include "base/text.hpp"

namespace cpabe::ops {
namespace {

Error not_a_record(const std::string& why) {
  return {Reason::invalid, why, "write each record as one JSON object on one line, in UTF-8"};
}

Error bad_record_syntax() { return not_a_record("the line is not a JSON object"); }

// Finds where each value ends. What is inside a value is checked when it is used.
class RecordScanner {
 public:
  explicit RecordScanner(std::string_view line) : rest_(line) {}

  bool take(char wanted) {
    skip_space();
    if (!rest_.starts_with(wanted)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void expect(char wanted) {
    if (!take(wanted)) throw bad_record_syntax();
  }

  void expect_end() {
    skip_space();
    if (!rest_.empty()) throw bad_record_syntax();
  }

  // All up to the next comma, colon or closing brace that is outside strings and brackets.
  std::string_view value() {
    std::size_t depth = 0;
    for (std::size_t at = 0; at < rest_.size(); ++at) {
      const char c = rest_[at];
      if (depth == 0 && (c == ',' || c == ':' || c == '}' || c == ']')) {
        return trimmed(std::exchange(rest_, rest_.substr(at)).substr(0, at));
      }
      if (c == '"') at = closing_quote(at);
      if (c == '{' || c == '[') ++depth;
      if (c == '}' || c == ']') --depth;
    }
    throw bad_record_syntax();
  }

 private:
  void skip_space() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r"), rest_.size()));
  }

  std::size_t closing_quote(std::size_t at) const {
    // A quote is escaped if an odd number of backslashes come before it.
    do {
      at = std::min(rest_.find('"', at + 1), rest_.size());
    } while (at < rest_.size() && (at - 1 - rest_.find_last_not_of('\\', at - 1)) % 2 != 0);
    return at;
  }

  std::string_view rest_;
};

// Takes "\uXXXX" from the start of the text.
char32_t take_utf16_unit(std::string_view& text) {
  std::uint16_t unit = 0;
  if (text.size() < 6 || !text.starts_with("\\u") ||
      std::from_chars(text.data() + 2, text.data() + 6, unit, 16).ptr != text.data() + 6) {
    throw not_a_record("a string has a wrong escape, or half of a surrogate pair");
  }
  text.remove_prefix(6);
  return unit;
}

void append_as_utf8(SecretBytes& out, char32_t c) {
  const unsigned more = c < 0x80 ? 0 : c < 0x800 ? 1 : c < 0x10000 ? 2 : 3;
  out.push_back(static_cast<std::uint8_t>((more == 0 ? 0 : 0xff80 >> more) | c >> 6 * more));
  for (unsigned i = more; i-- > 0;) {
    out.push_back(static_cast<std::uint8_t>(0x80 | (c >> 6 * i & 0x3f)));
  }
}

constexpr std::string_view escape_letters = "\"\\/bfnrt", escaped_characters = "\"\\/\b\f\n\r\t";

void take_escape(std::string_view& text, SecretBytes& out) {
  if (const std::size_t known = escape_letters.find(text.substr(1, 1));
      text.size() > 1 && known != text.npos) {
    text.remove_prefix(2);
    return out.push_back(static_cast<std::uint8_t>(escaped_characters[known]));
  }
  char32_t c = take_utf16_unit(text);
  if (c >> 10 == 0xd800 >> 10) {
    const char32_t low = take_utf16_unit(text);
    if (low >> 10 == 0xdc00 >> 10) c = 0x10000 + ((c & 0x3ff) << 10 | (low & 0x3ff));
  }
  if (c >> 11 == 0xd800 >> 11) throw not_a_record("a string has half of a surrogate pair");
  append_as_utf8(out, c);
}

bool is_json_value(std::string_view value) {
  // Most ids are row numbers, and the JSON library is slow to start.
  if (is_digits(value) && value.size() < 20 && value[0] != '0') return true;
  // It also skips a byte order mark, which would spoil the answer's line.
  return !value.starts_with('\xef') && is_json(value);
}

bool is_json_string(std::string_view value) {
  return value.size() >= 2 && value.starts_with('"') && value.ends_with('"');
}

SecretBytes contents_of_json_string(std::string_view value) {
  SecretBytes out;
  out.reserve(value.size());
  std::uint8_t all_bits = 0;
  for (std::string_view rest = value.substr(1, value.size() - 2); !rest.empty();) {
    const ByteView plain = bytes_of(rest.substr(0, rest.find('\\')));
    // With no early end, the compiler can look at many bytes at once.
    std::uint8_t needs_escape = 0;
    for (const std::uint8_t c : plain) {
      needs_escape |= c < ' ' || c == '"' ? 1 : 0;
      all_bits |= c;
    }
    if (needs_escape != 0) throw not_a_record("a string has a character that needs an escape");
    append(out, plain);
    rest.remove_prefix(plain.size());
    if (!rest.empty()) take_escape(rest, out);
  }
  if (all_bits > 127 && !is_utf8(text_of(out))) throw not_a_record("a string is not UTF-8");
  return out;
}

std::string name_of_field(std::string_view written) {
  const std::string_view letters = written.substr(1, written.size() - 2);
  const bool is_plain = std::ranges::all_of(letters, [](char c) { return c >= 'a' && c <= 'z'; });
  return is_plain ? std::string(letters) : std::string(text_of(contents_of_json_string(written)));
}

}  // namespace

void RecordFields::read(std::string_view line) {
  constexpr std::size_t most_fields = 64, longest_id = std::size_t{64} << 10;
  if (line.substr(0, 4).find('\0') != line.npos) throw not_a_record("the line seems to be UTF-16");
  RecordScanner scanner(line);
  scanner.expect('{');
  if (scanner.take('}')) return scanner.expect_end();
  fields_.reserve(4);
  do {
    const std::string_view written = scanner.value();
    if (!is_json_string(written)) throw bad_record_syntax();
    std::string name = name_of_field(written);
    scanner.expect(':');
    const std::string_view value = scanner.value();
    if (find(name)) throw not_a_record("the field " + in_quotes(name, 24) + " is there twice");
    if (fields_.size() == most_fields) throw not_a_record("the record has too many fields");
    if (name == "id" && value.size() > longest_id) {
      throw Error(Reason::invalid, "the id is past the limit of " + size_in_words(longest_id),
                  "use a short id, such as a row's number");
    }
    if (name == "id" && !is_json_value(value)) throw bad_record_syntax();
    fields_.emplace_back(std::move(name), value);
  } while (scanner.take(','));
  scanner.expect('}');
  scanner.expect_end();
}

std::optional<std::string_view> RecordFields::find(std::string_view name) const {
  for (const auto& field : fields_) {
    if (field.first == name) return field.second;
  }
  return std::nullopt;
}

std::string_view RecordFields::id() const { return find("id").value_or("null"); }

void RecordFields::require_only(std::initializer_list<std::string_view> names) const {
  for (const auto& [name, value] : fields_) {
    if (name == "id" || std::ranges::count(names, name) != 0) continue;
    throw Error(Reason::invalid, "the record has an unknown field, " + in_quotes(name, 24),
                "its fields can be id, " +
                    joined(std::vector<std::string>(names.begin(), names.end()), ", "));
  }
}

std::optional<SecretBytes> RecordFields::text(std::string_view name) const {
  const std::string_view value = find(name).value_or("null");
  if (value == "null") return std::nullopt;
  if (!is_json_string(value)) throw not_a_record(in_quotes(name) + " is not a string");
  return contents_of_json_string(value);
}

void append_json_string(SecretBytes& out, std::string_view text) {
  out.push_back('"');
  const auto is_plain_ascii = [](char c) { return c >= ' ' && c < 0x7f && c != '"' && c != '\\'; };
  while (!text.empty()) {
    const auto plain = std::ranges::find_if_not(text, is_plain_ascii) - text.begin();
    append(out, bytes_of(text.substr(0, static_cast<std::size_t>(plain))));
    text.remove_prefix(static_cast<std::size_t>(plain));
    if (text.empty()) break;
    const auto [c, size] = first_code_point(text);
    // Some readers end a line at U+0085, U+2028 or U+2029, and a terminal obeys control characters.
    const bool is_control = c < ' ' || (c >= 0x7f && c < 0xa0) || c == 0x2028 || c == 0x2029;
    if (!is_control && c != '"' && c != '\\') {
      append(out, bytes_of(text.substr(0, size)));
    } else if (const std::size_t known = escaped_characters.find(text[0]); known != text.npos) {
      out.push_back('\\');
      out.push_back(static_cast<std::uint8_t>(escape_letters[known]));
    } else {
      std::array<std::uint8_t, 2> unit;
      store_big_endian(unit, c);
      append(out, bytes_of("\\u" + to_hex(unit)));
    }
    text.remove_prefix(size);
  }
  out.push_back('"');
}

}  // namespace cpabe::ops
