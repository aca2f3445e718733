#include "policy/other_syntax.hpp"

#include <optional>
#include <vector>

#include "base/regex.hpp"
#include "base/text.hpp"

namespace cpabe::policy {
namespace {

// In `replacement`, $1 to $5 stand for the groups.
std::string rewritten(const std::string& text, const std::string& pattern,
                      std::string_view replacement) {
  const Regex regex(pattern, true);
  std::string result;
  std::size_t from = 0;
  while (const auto match = regex.find(text, from)) {
    result.append(text, from, match->start - from);
    for (std::size_t at = 0; at < replacement.size(); ++at) {
      result += replacement[at] == '$'
                    ? match->groups.at(static_cast<std::size_t>(replacement[++at] - '0'))
                    : replacement.substr(at, 1);
    }
    from = match->end;
  }
  return result + text.substr(from);
}

std::optional<std::string> from_postfix(const std::string& text) {
  const Regex gate("^([0-9]+)of([0-9]+)$", true);
  std::vector<std::string> stack;
  for (const std::string_view piece : split(text, ' ')) {
    const std::string word(trimmed(piece));
    const auto match = gate.find(word);
    if (!match) {
      if (!word.empty()) stack.push_back(word);
      continue;
    }
    const std::uint64_t count = parse_decimal(match->groups[2]).value_or(0);
    if (count == 0 || count > stack.size()) return std::nullopt;
    const std::size_t first = stack.size() - static_cast<std::size_t>(count);
    stack[first] = std::string(match->groups[1]) + " of (" +
                   joined(std::span(stack).subspan(first), ", ") + ")";
    stack.resize(first + 1);
  }
  return stack.size() == 1 ? std::optional(stack[0]) : std::nullopt;
}

// The result may still be invalid.
std::optional<std::string> in_our_syntax(std::string_view text) {
  constexpr std::size_t longest = 1'000;  // a longer hint would not be read
  const std::string original(trimmed(text));
  if (original.size() > longest) return std::nullopt;
  std::string ours = from_postfix(original).value_or(original);
  for (const auto& [pattern, replacement] : {
           std::pair{" *:: *", " = "},
           std::pair{" in *[{]([^}]*)[}]", " in ($1)"},
           std::pair{" in *[([] *([0-9]+) *- *([0-9]+) *[])]", " in $1..$2"},
           std::pair{" *= *([a-z]+) ([0-9]+) *- *([0-9]+),? ([0-9]{4})", " in $2 $1 $4..$3 $1 $4"},
           std::pair{" *= *([0-9]+) *- *([0-9]+) ([a-z]+),? ([0-9]{4})", " in $1 $3 $4..$2 $3 $4"},
           std::pair{"([0-9])of *[(]", "$1 of ("},
       }) {
    ours = rewritten(ours, pattern, replacement);
  }
  return ours == original ? std::nullopt : std::optional(ours);
}

}  // namespace

Error with_translation(const Error& error, std::string_view text,
                       const std::function<std::string(const std::string&)>& canonical) try {
  const std::optional<std::string> ours = in_our_syntax(text);
  if (!ours) return error;
  const std::string start = text.find("::") == text.npos
                                ? "this looks like"
                                : "give that public key, if it is one; or this is";
  return Error(error.reason(), error.what(),
               start + " another tool's syntax; here it is written: " + printable(canonical(*ours)))
      .with_detail(error.detail())
      .with_values(error.values());
} catch (const Error&) {
  return error;
}

}  // namespace cpabe::policy
