#include "base/regex.hpp"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace cpabe {
namespace {

Error not_a_regex(std::string_view pattern, const std::string& cause) {
  return {Reason::invalid, in_quotes(pattern) + " is not a regular expression: " + cause,
          "use the POSIX extended syntax"};
}

// POSIX would accept Perl's \d and *? and give them another meaning.
void refuse_perl_syntax(std::string_view pattern) {
  for (std::size_t at = 0; at + 1 < pattern.size(); ++at) {
    const std::string_view pair = pattern.substr(at, 2);
    if (pair == "\\d" || pair == "\\D" || pair == "*?" || pair == "+?" || pair == "(?") {
      throw Error(
          Reason::invalid, in_quotes(pattern) + " uses Perl's \\d, *?, +? or (?",
          "use the POSIX extended syntax, with [0-9] for a digit and [^,]+ for all up to a comma");
    }
    if (pair[0] == '\\') ++at;
  }
}

// Of the bracket expression that `rest` begins with, or all of it if that has no end.
std::size_t size_of_brackets(std::string_view rest) {
  for (std::size_t at = rest.starts_with("[^") ? 2 : 1, first = at; at < rest.size(); ++at) {
    if (rest[at] == ']' && at != first) return at + 1;
    if (rest.substr(at, 2) == "[:") at = std::min(rest.find(":]", at + 2), rest.size()) + 1;
  }
  return rest.size();
}

// GNU's \w, \s, \b, \< and \> keep their meanings, and any other character stands for itself.
std::string escape_for(char c, std::string_view pattern) {
  if (c == '<') return "\\b(?=\\w)";
  if (c == '`') return "\\A";
  if (c == '\'') return "\\z";
  if (c == '>') return "\\b(?<=\\w)";
  if (c >= '1' && c <= '9') throw not_a_regex(pattern, "it refers back to a group");
  const bool is_plain = c == '0' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
  return is_plain && std::string_view("wWsSbB").find(c) == std::string_view::npos
             ? std::string{c}
             : std::string{'\\', c};
}

std::string interval_for(std::string_view braces, std::string_view pattern) {
  if (braces.size() < 3 || braces.find_first_not_of("0123456789,", 1) != braces.size() - 1 ||
      std::ranges::count(braces, ',') > 1 || !braces.ends_with('}')) {
    throw not_a_regex(pattern, "a '{' does not begin a count, such as {2,4}");
  }
  return (braces[1] == ',' ? "{0" : "{") + std::string(braces.substr(1));
}

// Perl would then repeat it once more, and so capture nothing where POSIX has the last text.
bool may_be_empty(const std::string& perl) {
  int failure = 0;
  std::size_t place = 0;
  std::uint32_t matches_empty = 0;
  const std::unique_ptr<pcre2_code, void (*)(pcre2_code*)> code(
      pcre2_compile(bytes_of(perl).data(), perl.size(), 0, &failure, &place, nullptr),
      pcre2_code_free);
  pcre2_pattern_info(code.get(), PCRE2_INFO_MATCHEMPTY, &matches_empty);
  return matches_empty != 0;
}

std::string in_perl_syntax(std::string_view pattern) {
  refuse_perl_syntax(pattern);
  std::string perl;
  std::vector<std::size_t> open_groups;
  bool may_repeat = false;  // otherwise Perl would read a modifier or a verb
  for (std::string_view rest = pattern; !rest.empty();) {
    const char c = rest[0];
    const bool repeats = c == '*' || c == '+' || c == '?' || c == '{';
    if (repeats && !may_repeat)
      throw not_a_regex(pattern, std::string{'\'', c} + "' repeats nothing");
    may_repeat = !repeats && c != '(';
    const std::string_view piece =
        rest.substr(0, c == '['    ? size_of_brackets(rest)
                       : c == '{'  ? std::min(rest.find('}'), rest.size()) + 1
                       : c == '\\' ? 2
                                   : 1);
    rest.remove_prefix(piece.size());
    if (c == '[') {
      for (const char inside : piece) perl.append(inside == '\\' ? 2 : 1, inside);
    } else if (c == '{') {
      perl += interval_for(piece, pattern);
    } else {
      perl += piece.size() == 2 ? escape_for(piece[1], pattern) : std::string(piece);
    }
    if (c == '(') open_groups.push_back(perl.size() - 1);
    if (c != ')' || open_groups.empty()) continue;
    if (rest.find_first_of("*+{") == 0 && may_be_empty(perl.substr(open_groups.back())))
      throw not_a_regex(pattern, "it repeats a group that may be empty");
    open_groups.pop_back();
  }
  return perl;
}

std::string message_of(int code) {
  std::array<std::uint8_t, 128> message{};
  pcre2_get_error_message(code, message.data(), message.size());
  return reinterpret_cast<const char*>(message.data());
}

}  // namespace

Regex::Regex(const std::string& pattern, bool ignore_case) : code_(nullptr, pcre2_code_free) {
  const std::string perl = in_perl_syntax(pattern);
  int failure = 0;
  std::size_t place = 0;
  code_.reset(
      pcre2_compile(bytes_of(perl).data(), perl.size(),
                    PCRE2_DOTALL | PCRE2_DOLLAR_ENDONLY | (ignore_case ? PCRE2_CASELESS : 0),
                    &failure, &place, nullptr));
  if (!code_) throw not_a_regex(pattern, message_of(failure));
}

std::size_t Regex::group_count() const {
  std::uint32_t count = 0;
  pcre2_pattern_info(code_.get(), PCRE2_INFO_CAPTURECOUNT, &count);
  return count;
}

// One of PCRE2's matchers finds the longest match, and only the other finds groups.
std::optional<Regex::Match> Regex::find(const std::string& text, std::size_t from) const {
  Match match{};
  const std::unique_ptr<pcre2_match_data, void (*)(pcre2_match_data*)> found(
      pcre2_match_data_create(match.groups.size(), nullptr), pcre2_match_data_free);
  if (!found) throw std::bad_alloc();
  const std::size_t* const spans = pcre2_get_ovector_pointer(found.get());
  const std::uint8_t* const bytes = bytes_of(text).data();
  std::array<int, 8192> room;
  int count = pcre2_dfa_match(code_.get(), bytes, text.size(), from, 0, found.get(), nullptr,
                              room.data(), room.size());
  if (count == PCRE2_ERROR_NOMATCH) return std::nullopt;
  if (count >= 0) {
    match.start = spans[0];
    match.end = spans[1];
    count = pcre2_match(code_.get(), bytes, text.size(), match.start, PCRE2_ANCHORED, found.get(),
                        nullptr);
  }
  if (count >= 0 && spans[1] != match.end) {
    count = pcre2_match(
        code_.get(), bytes, match.end, match.start,
        PCRE2_ANCHORED | PCRE2_ENDANCHORED | (match.end < text.size() ? PCRE2_NOTEOL : 0),
        found.get(), nullptr);
  }
  if (count < 0) {
    throw Error(Reason::invalid, "the regular expression cannot be matched: " + message_of(count),
                "write it with fewer repeats inside repeats");
  }
  for (std::size_t i = 0; i < (count == 0 ? match.groups.size() : static_cast<std::size_t>(count));
       ++i) {
    if (spans[2 * i] == PCRE2_UNSET) continue;  // a group that took no part
    match.groups[i] = std::string_view(text).substr(spans[2 * i], spans[2 * i + 1] - spans[2 * i]);
  }
  return match;
}

}  // namespace cpabe
