// A pattern of paths, as on a line of .gitignore, but without "!".
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cpabe::ops {

// The names that a relative path consists of, in NFC where they are UTF-8. Some file systems store
// another form than people type.
std::vector<std::string> names_in_path(std::string_view relative);

class Glob {
 public:
  // Throws for a pattern that would match nothing, or plainly not what was meant. A file that its
  // rule misses goes to a later rule, which may be wider.
  explicit Glob(std::string_view pattern);

  const std::string& text() const { return text_; }

  // Whether it matches the path, or a directory on the way to it.
  bool matches(std::span<const std::string> names, bool is_directory = false) const;
  // Whether it matches all that may come to lie in that directory.
  bool covers_directory(std::span<const std::string> names) const;
  // The one directory that it covers, if it names that without a wildcard.
  std::optional<std::string> directory() const;
  // A path that it matches, and that as few other patterns do as can be.
  std::vector<std::string> sample() const;

 private:
  std::string text_;
  std::vector<std::string> parts_;  // each is "**", or a pattern for one name
  bool only_directories_ = false;
};

}  // namespace cpabe::ops
