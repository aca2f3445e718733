// Where a file is. Paths are UTF-8, with '/' between names on every system. An absolute one begins
// with its root: "/", or on Windows "C:/" or "//server/share".
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace cpabe::os {

inline constexpr int standard_input = 0, standard_output = 1, standard_error = 2;

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

// A stream that the caller has opened, a path as it is written, or a name in a directory that is
// held open. The last kind stays in that directory, whatever is moved or linked into its place.
class Path {
 public:
  // "-", /dev/stdin, /dev/fd/N and their kin are streams, even where they lead to a regular file.
  Path(std::string text);
  Path(const char* text) : Path(std::string(text)) {}
  Path(std::string text, std::shared_ptr<const Descriptor> directory);

  const std::string& text() const { return text_; }
  bool is_stream() const { return input_.has_value(); }
  // A stream's descriptor. They differ only for "-".
  std::optional<int> input_stream() const { return input_; }
  std::optional<int> output_stream() const { return output_; }

  // The directory that is held open, or null, and the path from there.
  const Descriptor* anchor() const { return directory_.get(); }
  const char* relative() const { return relative_.c_str(); }

  Path directory() const;
  // Another file in the same directory, by a path that differs only in its last name.
  Path beside(std::string text) const { return {std::move(text), directory_}; }

 private:
  std::string text_, relative_;
  std::shared_ptr<const Descriptor> directory_;
  std::optional<int> input_, output_;
};

// With '/' for any other separator that this system has.
std::string with_slashes(std::string_view text);
// A path as a person or a program of this system writes it, in our form.
std::string typed_path(std::string_view text);
// The same for an operand that may stand for several files, where no shell has expanded it.
std::vector<std::string> typed_paths(std::string_view text);
// The file of that name, even if it is "-".
inline std::string as_file_name(const std::string& text) { return text == "-" ? "./-" : text; }
// Throws for a name that no file can have on this system, or that would mean another file.
void require_legal_name(std::string_view name);

std::size_t root_size(std::string_view path);  // zero for a relative path
inline bool is_absolute(std::string_view path) { return root_size(path) != 0; }
inline bool is_root(std::string_view path) {
  return !path.empty() && root_size(path) == path.size();
}

// These go by the text alone. The first two are as dirname(3) and basename(3).
std::string directory_of(std::string_view path);
std::string name_of(std::string_view path);
std::string join(const std::string& directory, std::string_view name);
std::string without_dots(const std::string& path);
// Both take two absolute paths. The first is empty for the directory itself.
std::optional<std::string> path_below(const std::string& directory, const std::string& path);
std::string path_from(const std::string& directory, const std::string& path);

}  // namespace cpabe::os
