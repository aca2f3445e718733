#include "policy/classic.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "policy/parser.hpp"

namespace cpabe::policy {

std::string from_classic(std::string_view text) {
  constexpr std::string_view word_characters =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
  std::string ours;
  for (std::string_view rest = text, word; !rest.empty(); rest.remove_prefix(word.size())) {
    const bool after_number = is_digits(word);
    word = rest.substr(0, std::max<std::size_t>(rest.find_first_not_of(word_characters), 1));
    if (word == "#" && !(after_number && is_digits(rest.substr(1, 1)))) {
      word = rest.substr(0, rest.find('\n'));
      ours += " ";
    } else if (is_keyword(word) && word != "and" && word != "or" && word != "of") {
      ours += '"' + std::string(word) + '"';
    } else if (word.find_first_not_of(word_characters) == word.npos ||
               std::string_view(" \t\r\n(),&|<>=#").find(word) != word.npos) {
      ours += word;
    } else {
      return std::string(text);
    }
  }
  try {
    parse(ours, Case::sensitive);
    return ours;
  } catch (const Error&) {
    return std::string(text);  // which may be sound in our language, or else shows as it was typed
  }
}

}  // namespace cpabe::policy
