// Where a file is.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>

namespace cpabe::io {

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

// A path as it is written, or a name in a directory that is held open. The second kind stays in
// that directory, whatever is moved or linked into the directory's place.
class Path {
 public:
  Path(std::string text) : text_(std::move(text)), relative_(text_) {}
  Path(const char* text) : Path(std::string(text)) {}
  Path(std::string text, std::shared_ptr<const Descriptor> directory);

  const std::string& text() const { return text_; }
  bool is_standard_stream() const { return text_ == "-"; }
  bool is_anchored() const { return directory_ != nullptr; }

  // The first two arguments of openat(2) and its relatives.
  int base() const;
  const char* relative() const { return relative_.c_str(); }

  Path directory() const;
  // Another file in the same directory, by a path that differs only in its last name.
  Path beside(std::string text) const { return {std::move(text), directory_}; }

 private:
  std::string text_, relative_;
  std::shared_ptr<const Descriptor> directory_;
};

// As dirname(3) and basename(3).
std::string directory_of(std::string path);
std::string name_of(std::string path);
std::string join(const std::string& directory, const std::string& name);
// By the text of two absolute paths. It is empty for the directory itself.
std::optional<std::string> path_below(const std::string& directory, const std::string& path);

}  // namespace cpabe::io
