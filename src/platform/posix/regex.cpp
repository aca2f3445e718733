#include "platform/regex.hpp"

#include <regex.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace cpabe::os {
namespace {

// POSIX would accept Perl's \d and *? and give them another meaning.
bool uses_perl_syntax(std::string_view pattern) {
  for (std::size_t at = 0; at + 1 < pattern.size(); ++at) {
    const std::string_view pair = pattern.substr(at, 2);
    if (pair == "\\d" || pair == "\\D" || pair == "*?" || pair == "+?" || pair == "(?") return true;
    if (pair[0] == '\\') ++at;
  }
  return false;
}

}  // namespace

struct Regex::Native : regex_t {};

Regex::Regex(const std::string& pattern, bool ignore_case) : native_(std::make_unique<Native>()) {
  if (uses_perl_syntax(pattern)) {
    throw Error(
        Reason::invalid, in_quotes(pattern) + " uses Perl's \\d, *?, +? or (?",
        "use the POSIX extended syntax, with [0-9] for a digit and [^,]+ for all up to a comma");
  }
  const int code =
      regcomp(native_.get(), pattern.c_str(), REG_EXTENDED | (ignore_case ? REG_ICASE : 0));
  if (code == 0) return;
  std::array<char, 128> cause{};
  regerror(code, native_.get(), cause.data(), cause.size());
  throw Error(Reason::invalid, in_quotes(pattern) + " is not a regular expression: " + cause.data(),
              "use the POSIX extended syntax");
}

Regex::~Regex() { regfree(native_.get()); }

std::size_t Regex::group_count() const { return native_->re_nsub; }

std::optional<Regex::Match> Regex::find(const std::string& text, std::size_t from) const {
  std::array<regmatch_t, 6> spans{};
  spans[0] = {static_cast<regoff_t>(from), static_cast<regoff_t>(text.size())};
  const std::size_t wanted = std::min(spans.size(), group_count() + 1);
  if (regexec(native_.get(), text.c_str(), wanted, spans.data(), REG_STARTEND) != 0)
    return std::nullopt;
  Match match{
      static_cast<std::size_t>(spans[0].rm_so), static_cast<std::size_t>(spans[0].rm_eo), {}};
  for (std::size_t i = 0; i < wanted; ++i) {
    if (spans[i].rm_so < 0) continue;  // a group that took no part
    match.groups[i] =
        std::string_view(text).substr(spans[i].rm_so, spans[i].rm_eo - spans[i].rm_so);
  }
  return match;
}

}  // namespace cpabe::os
