#include "cli/hints/hints.hpp"

#include <utility>

#include "base/text.hpp"
#include "cli/hints/table.hpp"

namespace cpabe::cli {
namespace {

std::string filled_in(std::string_view text, const Error& error) {
  std::string hint, word;
  std::string* part = &hint;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '{') {
      part = &word;
    } else if (text[i] == '}') {
      *(part = &hint) += for_the_shell(std::exchange(word, {}));
    } else if (text[i] == '$' && part == &word) {
      word += error.values().at(text[++i] - '0');
    } else {
      *part += text[i];
    }
  }
  return hint;
}

std::string hint_from_table(const Error& error) {
  for (const auto table :
       {hints_about_files, hints_about_keys, hints_about_policies, hints_about_authority,
        hints_about_rosters, hints_about_records, hints_about_vaults}) {
    for (const auto& [reason, wording] : table()) {
      if (reason != error.reason()) continue;
      const auto* const text = std::get_if<const char*>(&wording);
      return text != nullptr ? filled_in(*text, error) : std::get<1>(wording)(error);
    }
  }
  return {};
}

}  // namespace

std::string for_the_shell(const std::string& text) { return quoted_for_shell(printable(text)); }

std::string hint_for(const Error& error) {
  const std::string &own = error.advice(), ours = hint_from_table(error);
  return own + (own.empty() || ours.empty() ? "" : own.ends_with('?') ? " " : "; ") + ours;
}

}  // namespace cpabe::cli
