// POSIX extended regular expressions, as in `grep -E`.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace cpabe::os {

// The C library's are used because std::regex recurses for each character that it matches, and so
// overflows the stack on a long text.
class Regex {
 public:
  struct Match {
    std::size_t start, end;
    std::array<std::string_view, 6> groups;  // the whole match, and then the first five groups
  };

  // Throws an Error if the pattern is not valid.
  explicit Regex(const std::string& pattern, bool ignore_case = false);
  ~Regex();

  std::size_t group_count() const;

  // The first match at or after `from`. '^' matches only at the start of the whole text.
  std::optional<Match> find(const std::string& text, std::size_t from = 0) const;

 private:
  struct Native;
  std::unique_ptr<Native> native_;
};

}  // namespace cpabe::os
