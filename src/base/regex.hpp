// POSIX extended regular expressions over bytes, as in `LC_ALL=C grep -E`, on every system alike.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct pcre2_real_code_8;

namespace cpabe {

// The C libraries differ in escapes and in groups, and std::regex overflows the stack on a long
// text. So this translates to PCRE2.
class Regex {
 public:
  struct Match {
    std::size_t start, end;
    std::array<std::string_view, 6> groups;  // the whole match, and then the first five groups
  };

  // Throws an Error if the pattern is not valid.
  explicit Regex(const std::string& pattern, bool ignore_case = false);

  std::size_t group_count() const;

  // The longest of the first matches at or after `from`. '^' matches only at the start of the text.
  std::optional<Match> find(const std::string& text, std::size_t from = 0) const;

 private:
  std::unique_ptr<pcre2_real_code_8, void (*)(pcre2_real_code_8*)> code_;
};

}  // namespace cpabe
