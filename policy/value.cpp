#include "policy/value.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"
#include "policy/limits.hpp"

namespace cpabe::policy {
namespace {

// Digits, or the classic toolkit's value#bits.
std::optional<std::uint64_t> read_number(std::string_view text) {
  const std::size_t hash = text.find('#');
  const auto value = parse_decimal(text.substr(0, hash));
  if (!value || hash == text.npos) return value;
  const auto bits = parse_decimal(text.substr(hash + 1));
  const bool fits = bits && *bits >= 1 && (*bits == 64 || (*bits < 64 && *value >> *bits == 0));
  return fits ? value : std::nullopt;
}

// What stands inside text( ), if that is all there is.
std::optional<std::string> forced_text(std::string_view written) {
  written = without_outer_space(written);
  if (ascii_lower(written.substr(0, 5)) != "text(" || !written.ends_with(')')) return std::nullopt;
  return without_quotes(without_outer_space(written.substr(5, written.size() - 6)));
}

// U+FF01 to U+FF5E are ASCII's signs, digits and letters at the width of a Chinese character.
constexpr char32_t wide_offset = 0xff01 - '!';

char narrow_form(char32_t c) {
  return c >= '!' + wide_offset && c <= '~' + wide_offset ? static_cast<char>(c - wide_offset)
                                                          : '\0';
}

// Whether it has a full-width letter, or is a full-width number. Among other characters, such
// digits and signs are the ordinary spelling of Chinese and Japanese.
bool is_typed_wide(std::string_view text) {
  if (text.find('\xef') == text.npos) return false;  // the first byte of them all
  text.remove_prefix(text.find_first_not_of('\\'));
  bool is_number = true;
  for (CodePoint c{}; !text.empty(); text.remove_prefix(c.size)) {
    c = first_code_point(text);
    const char narrow = narrow_form(c.value);
    if ((narrow >= 'a' && narrow <= 'z') || (narrow >= 'A' && narrow <= 'Z')) return true;
    is_number = is_number && narrow >= '0' && narrow <= '9';
  }
  return is_number;
}

// A backslash in front keeps the width, so that a policy can name any stored attribute.
std::string narrowed(std::string_view text) {
  if (!is_typed_wide(text)) return std::string(text);
  if (text.starts_with('\\')) return std::string(text.substr(1));
  std::string result;
  for (CodePoint c{}; !text.empty(); text.remove_prefix(c.size)) {
    c = first_code_point(text);
    const char narrow = narrow_form(c.value);
    narrow != 0 ? result += narrow : result += text.substr(0, c.size);
  }
  return result;
}

std::string normalised_within_limit(std::string_view written, Case letter_case) {
  // Normalising takes quadratic time in the worst case. Text this long cannot shrink to the limit,
  // so it is refused first.
  written = without_outer_space(written);
  const bool hopeless = written.size() > 16 * max_attribute_bytes;
  std::string text = hopeless ? std::string() : normalise(narrowed(written), letter_case);
  if (hopeless || text.size() > max_attribute_bytes) {
    throw Error(Reason::invalid,
                "an attribute may be at most " + counted(max_attribute_bytes, "byte") + " long",
                "shorten " + in_quotes(written));
  }
  return text;
}

bool resembles_number(std::string_view text) {
  std::string plain;
  for (CodePoint c{}; !text.empty(); text.remove_prefix(c.size)) {
    c = first_code_point(text);
    const bool wide_digit = c.value >= U'\uff10' && c.value <= U'\uff19';
    plain += wide_digit ? '0' : c.value == U'\u2212' ? '-' : c.value == 'E' ? 'e' : text[0];
  }
  for (const char* const exponent : {"e+", "e-"}) {
    if (const std::size_t at = plain.find(exponent); at != plain.npos && at > 0) plain.erase(at, 1);
  }
  // As in an address or a telephone number. Only thousands make a number of several groups.
  std::replace(plain.begin(), plain.end(), '-', '.');
  const std::vector<std::string_view> groups = split(plain, '.');
  const bool is_code = groups.size() > 2 && std::ranges::all_of(groups, is_digits) &&
                       std::any_of(groups.begin() + 1, groups.end(),
                                   [](std::string_view group) { return group.size() != 3; });
  return !is_code && plain.find_first_of("0123456789") != plain.npos &&
         plain.find_first_not_of("0123456789+.,/#' ") == plain.npos;
}

bool is_today(std::string_view text) { return text.size() == 5 && ascii_lower(text) == "today"; }

bool is_bare_word(std::string_view text) {
  if (is_keyword(text) || text.empty()) return false;
  while (!text.empty()) {
    const CodePoint c = first_code_point(text);
    if (!is_word_character(c.value)) return false;
    text.remove_prefix(c.size);
  }
  return true;
}

}  // namespace

std::string_view name_of(Kind kind) {
  constexpr std::array<std::string_view, 7> names = {"flag",   "text",   "number", "date",
                                                     "serial", "expiry", "not"};
  return names.at(static_cast<std::size_t>(kind) - 1);
}

std::optional<Day> read_date(std::string_view text, const Reading& reading) {
  if (!is_today(text)) return parse_date(text, reading.date_order);
  if (reading.clock != nullptr) return today(*reading.clock);
  throw Error(Reason::invalid, "'today' has no meaning here", "write the date as YYYY-MM-DD");
}

bool reads_as_quantity(std::string_view written) {
  try {
    return read_number(written) || is_today(written) || parse_date(written);
  } catch (const Error&) {
    return true;
  }
}

bool resembles_quantity(std::string_view text) {
  return (resembles_number(text) || resembles_date(text)) && !reads_as_quantity(text);
}

bool is_placeholder(std::string_view text) {
  constexpr std::array<std::string_view, 3> exact = {"#n/a", "#nv", "[object object]"};
  if (text.empty() || std::string_view("#[sSmM").find(text[0]) == text.npos) return false;
  const std::string lower = ascii_lower(text);
  // A spreadsheet's errors are translated, but keep their form: #REF!, #BEZUG!, #NAME?
  const bool is_error =
      lower[0] == '#' && (lower.ends_with('!') || lower.ends_with('?') || lower.starts_with("###"));
  // PowerShell's Export-Csv writes a list as the name of its type.
  const bool is_type = (lower.starts_with("system.") && lower.ends_with("[]")) ||
                       lower.starts_with("system.collections.") ||
                       lower.starts_with("microsoft.activedirectory.management.");
  return is_error || is_type || std::ranges::find(exact, lower) != exact.end();
}

bool is_keyword(std::string_view word) {
  constexpr std::array<std::string_view, 5> keywords = {"and", "or", "of", "in", "not"};
  return word.size() <= 3 && std::count(keywords.begin(), keywords.end(), ascii_lower(word)) != 0;
}

bool is_authority_label(std::string_view stored) {
  constexpr std::size_t longest = 64;
  return !stored.empty() && stored.size() <= longest && stored[0] >= 'a' && stored[0] <= 'z' &&
         stored.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.") == stored.npos &&
         !is_keyword(stored);
}

std::string read_authority_label(std::string_view written) {
  std::string label = ascii_lower(written);
  if (is_authority_label(label)) return label;
  throw Error(
      Reason::invalid, in_quotes(written) + " cannot be an authority's label",
      "use one word that is no keyword, such as 'hospital': an ASCII letter, and then up to "
      "63 letters, digits, '-', '_' or '.'");
}

std::string read_name(std::string_view written, Case letter_case) {
  std::string name = normalised_within_limit(written, letter_case);
  if (name.empty()) {
    throw Error(Reason::invalid, "an attribute's name may not be empty",
                "write 'name' or 'name = value'; on the command line, quote the whole attribute");
  }
  if (const std::size_t at = name.find_first_of("<>!=:"); at != name.npos) {
    throw Error(Reason::invalid, std::string("an attribute's name may not hold '") + name[at] + "'",
                "a key holds a value, as in 'level = 3'; a policy compares it outside any quotes, "
                "as in \"pay grade\" >= 3");
  }
  if (reads_as_quantity(name)) {
    throw Error(
        Reason::invalid, in_quotes(name) + " reads as a number or a date, so it cannot be a name",
        "give it a name, as in 'level = 3'; on the command line, quote the whole attribute");
  }
  if (ascii_lower(name) == "expires") {
    throw Error(Reason::expires_as_attribute, "'expires' is not an attribute's name");
  }
  return name;
}

Value read_text(std::string_view written, Case letter_case) {
  Value value{Kind::text, normalised_within_limit(written, letter_case)};
  if (value.text.empty()) {
    throw Error(Reason::invalid, "an attribute's value may not be empty",
                "give it a value, or write the name alone");
  }
  return value;
}

Value read_value(std::string_view written, const Reading& reading) {
  if (const auto inner = forced_text(written)) return read_text(*inner, reading.letter_case);
  Value value = read_text(written, reading.letter_case);
  if (const auto number = read_number(value.text)) return {Kind::number, {}, *number};
  if (const auto day = read_date(value.text, reading)) return {Kind::date, {}, *day};
  return value;
}

std::string in_double_quotes(std::string_view text) {
  std::string written = "\"";
  for (const char c : text) written.append(c == '"' ? 2 : 1, c);
  return written + '"';
}

std::string write_word(std::string_view text) {
  return is_bare_word(text) ? std::string(text) : in_double_quotes(text);
}

std::string write_name(std::string_view name) {
  if (is_typed_wide(name)) return in_double_quotes("\\" + std::string(name));
  return is_placeholder(name) ? in_double_quotes(name) : write_word(name);
}

std::string write_value(const Value& value) {
  if (value.kind == Kind::date || value.kind == Kind::expiry) return format_date(value.number);
  if (value.kind != Kind::text) return std::to_string(value.number);
  const bool misleads = reads_as_quantity(value.text) || forced_text(value.text);
  std::string written = write_name(value.text);
  if (misleads) return "text(" + written + ")";
  return written == value.text && resembles_quantity(written) ? in_double_quotes(written) : written;
}

}  // namespace cpabe::policy
