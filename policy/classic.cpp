#include "policy/classic.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "policy/parser.hpp"

namespace cpabe::policy {
namespace {

constexpr std::string_view name_characters =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";

// A run of digits, a name, or one other character. So "5and" is two tokens, and "a5" is one.
std::string_view first_token(std::string_view text) {
  constexpr std::string_view digits = "0123456789";
  const std::size_t size =
      text.find_first_not_of(is_digits(text.substr(0, 1)) ? digits : name_characters);
  return text.substr(0, std::max<std::size_t>(size, 1));
}

bool is_sign(std::string_view token) { return token.find_first_of("(),&|<>=") == 0; }

bool is_classic_keyword(std::string_view token) {
  return token == "and" || token == "or" || token == "of";
}

}  // namespace

std::string from_classic(std::string_view text) {
  std::string ours;
  std::string_view previous;
  for (std::string_view rest = trimmed(text); !rest.empty();) {
    const std::string_view token = first_token(rest);
    const bool adjacent = previous.data() + previous.size() == token.data();
    rest = trimmed(rest.substr(token.size()));
    if (!is_sign(token) && token != "#" && name_characters.find(token[0]) == token.npos) {
      return std::string(text);
    }

    const bool in_a_width = token == "#" || previous == "#";
    if (!in_a_width && !(adjacent && is_sign(token) && is_sign(previous))) ours += ' ';
    const bool only_ours = is_keyword(token) && !is_classic_keyword(token);
    ours += only_ours ? '"' + std::string(token) + '"' : std::string(token);
    previous = token;
  }
  try {
    parse(ours, {Case::sensitive}, Comments::none);
    return ours;
  } catch (const Error&) {
    return std::string(text);  // it may be valid in our language; if not, errors quote it as typed
  }
}

std::string attribute_from_classic(std::string_view text) {
  if (is_classic_keyword(trimmed(text))) {
    throw Error(Reason::invalid,
                in_quotes(trimmed(text)) + " is a keyword of policies, and cannot be an attribute",
                "list the key's attributes with only spaces between them");
  }
  const std::size_t equals = text.find('='), hash = text.find('#');
  if (hash == text.npos || equals > hash) return std::string(text);
  const std::string_view number = trimmed(text.substr(equals + 1, hash - equals - 1));
  const std::string_view width = trimmed(text.substr(hash + 1));
  if (!is_digits(number) || !is_digits(width)) return std::string(text);
  return std::string(text.substr(0, equals + 1)).append(number).append("#").append(width);
}

}  // namespace cpabe::policy
