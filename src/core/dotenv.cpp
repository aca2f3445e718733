#include "core/dotenv.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "policy/unicode.hpp"

namespace cpabe::ops {
namespace {

constexpr std::string_view name_characters =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.-";

// Python and JavaScript differ on whether these are white space, or end a line.
bool is_disputed(char32_t c) {
  return (c >= 0x1c && c <= 0x1f) || c == 0x85 || c == 0x2028 || c == 0x2029 || c == 0xfeff;
}

std::string_view without_leading_blanks(std::string_view text) {
  while (!text.empty() && text[0] != '\n') {
    const CodePoint c = first_code_point(text);
    if (!policy::is_space(c.value) || is_disputed(c.value)) break;
    text.remove_prefix(c.size);
  }
  return text;
}

bool is_end_or_comment(std::string_view text) {
  text = without_leading_blanks(text);
  return text.empty() || text[0] == '\n' || text[0] == '#';
}

// Whether python-dotenv would replace a part: ${NAME} or ${NAME:-DEFAULT}.
bool refers_to_variable(std::string_view value) {
  for (std::size_t at = value.find("${"); at != value.npos; at = value.find("${", at)) {
    at = value.find_first_of("}:", at);
    if (at == value.npos) break;
    if (value[at] == '}' || value.substr(at).starts_with(":-")) {
      return value.find('}', at) != value.npos;
    }
  }
  return false;
}

// Both readers take CRLF and CR for LF, inside quotes too.
SecretBytes with_plain_line_ends(std::string_view text) {
  SecretBytes plain;
  plain.reserve(text.size());
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at).starts_with("\r\n")) continue;
    plain.push_back(text[at] == '\r' ? '\n' : bytes_of(text)[at]);
  }
  return plain;
}

class DotenvParser {
 public:
  explicit DotenvParser(std::string_view text) : rest_(text) {}

  std::vector<Variable> parse() {
    std::vector<Variable> variables;
    for (; !rest_.empty(); ++line_) {
      take_blanks();
      const bool is_exported = take_export();
      if (!rest_.starts_with('#') && (is_exported || !is_end_or_comment(rest_))) {
        variables.push_back(assignment());
      }
      take_to_end_of_line();
      rest_.remove_prefix(rest_.empty() ? 0 : 1);
    }
    return variables;
  }

 private:
  Error refusal(const std::string& fault, const std::string& advice) const {
    return {Reason::invalid, "line " + std::to_string(line_) + " " + fault, advice};
  }

  Error ambiguous(const std::string& thing, const std::string& advice) const {
    return refusal("has " + thing + ", which programs read in different ways", advice);
  }

  std::string_view take(std::size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  bool take_blanks() { return !take(rest_.size() - without_leading_blanks(rest_).size()).empty(); }

  std::string_view take_to_end_of_line() {
    const std::string_view taken = take(rest_.find('\n'));
    for (std::string_view left = taken; !left.empty();) {
      const CodePoint c = first_code_point(left);
      if (is_disputed(c.value)) {
        throw ambiguous("an invisible character", "remove it, or put its value in single quotes");
      }
      left.remove_prefix(c.size);
    }
    return taken;
  }

  bool take_export() {
    constexpr std::string_view word = "export";
    if (!rest_.starts_with(word)) return false;
    const std::string_view after = without_leading_blanks(rest_.substr(word.size()));
    if (after.size() == rest_.size() - word.size()) return false;  // it begins a name
    rest_ = after;
    return true;
  }

  Variable assignment() {
    const std::string_view name = take(rest_.find_first_not_of(name_characters));
    take_blanks();
    if (name.empty() || !rest_.starts_with('=')) {
      take_to_end_of_line();
      throw refusal("is not NAME=value",
                    "a name has letters, digits and '_'; begin a comment with '#', and put a value "
                    "of several lines in quotes");
    }
    take(1);
    const bool follows_blank = take_blanks();
    const bool is_quoted = rest_.starts_with('"') || rest_.starts_with('\'');
    Variable variable{std::string(name), {}, line_};
    variable.value = is_quoted ? quoted_value() : bare_value(follows_blank);
    if (name.size() + 1 + variable.value.size() > max_variable_bytes) {
      line_ = variable.line;
      throw refusal("sets a variable of " + size_in_words(max_variable_bytes + 1) + " or more",
                    "give the program so large a secret as a file or through a pipe");
    }
    return variable;
  }

  SecretBytes bare_value(bool follows_blank) {
    const std::string_view onwards = rest_, line = take_to_end_of_line();
    const std::string_view before_comment = line.substr(0, line.find('#'));
    const std::string_view value = policy::without_outer_space(before_comment);
    const bool ends_in_blank = value.empty() ? follows_blank : value.size() < before_comment.size();
    if (before_comment.size() < line.size() && !ends_in_blank) {
      throw ambiguous("a '#' with no space before it",
                      "put the value in single quotes, or put a space before a comment");
    }
    if (value.starts_with('`') && is_closed_by_backtick(value, onwards)) {
      throw ambiguous("a value in backticks",
                      "put it in single quotes, with or without the backticks; nothing is run");
    }
    refuse_reference(value);
    return {bytes_of(value).begin(), bytes_of(value).end()};
  }

  // Node's dotenv takes backticks for quotes, which may span lines.
  static bool is_closed_by_backtick(std::string_view value, std::string_view onwards) {
    if (value.size() > 1 && value.ends_with('`')) return true;
    for (std::size_t at = 0; (at = onwards.find('`', at + 1)) != onwards.npos;) {
      if (is_end_or_comment(onwards.substr(at + 1))) return true;
      if (onwards[at - 1] != '\\') break;
    }
    return false;
  }

  // python-dotenv decodes all of `escapes`, and Node's dotenv only \n and \r in double quotes.
  SecretBytes quoted_value() {
    const char quote = take(1)[0];
    const std::string_view escapes = quote == '"' ? "\\'\"abftv" : "\\'";
    SecretBytes value;
    std::size_t size = 0;
    for (; size < rest_.size() && rest_[size] != quote; ++size) {
      std::uint8_t byte = bytes_of(rest_)[size];
      const char escaped = byte == '\\' && size + 1 < rest_.size() ? rest_[size + 1] : ' ';
      if (escapes.find(escaped) != escapes.npos) {
        throw ambiguous("an escape inside quotes",
                        "write the character itself, in single quotes or in none; outside quotes "
                        "a backslash is always a backslash");
      }
      if (quote == '"' && (escaped == 'n' || escaped == 'r')) {
        byte = rest_[++size] == 'n' ? '\n' : '\r';
      }
      value.push_back(byte);
    }
    if (size == rest_.size()) throw refusal("has a quote that is never closed", "close it");
    if (!is_end_or_comment(rest_.substr(size + 1))) {
      throw refusal("has a quoted value with more text after it",
                    "put the whole value in one pair of quotes, of the kind that it does not hold");
    }
    // In single quotes it is kept as it is, as a shell would, so that such a value can be written.
    if (quote == '"') refuse_reference(text_of(value));
    line_ += static_cast<std::size_t>(std::ranges::count(take(size + 1), '\n'));
    return value;
  }

  void refuse_reference(std::string_view value) const {
    if (!refers_to_variable(value)) return;
    throw ambiguous("'${...}'",
                    "nothing is expanded: write the value out, or keep it as it is with single "
                    "quotes around the whole value");
  }

  std::string_view rest_;
  std::size_t line_ = 1;
};

}  // namespace

std::vector<Variable> parse_dotenv(std::string_view text) {
  const SecretBytes plain = with_plain_line_ends(text);
  return DotenvParser(text_of(plain)).parse();
}

}  // namespace cpabe::ops
