#include "io/path.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

namespace cpabe::io {
namespace {

std::string without_final_slashes(const std::string& path) {
  const std::size_t last = path.find_last_not_of('/');
  return path.substr(0, last == path.npos ? 1 : last + 1);
}

}  // namespace

// Whatever was written has been synced by now, or is being given up, so a failure tells nothing.
Descriptor::~Descriptor() {
  const int code = errno;
  if (number_ >= 0) close(number_);
  errno = code;
}

Path::Path(std::string text, std::shared_ptr<const Descriptor> directory)
    : text_(std::move(text)),
      relative_(directory ? name_of(text_) : text_),
      directory_(std::move(directory)) {}

int Path::base() const { return directory_ ? directory_->get() : AT_FDCWD; }

Path Path::directory() const {
  Path parent = beside(directory_of(text_));
  if (directory_) parent.relative_ = std::string(".");
  return parent;
}

std::string directory_of(const std::string& path) {
  const std::string bare = without_final_slashes(path);
  const std::size_t slash = bare.rfind('/');
  return slash == bare.npos ? "." : without_final_slashes(bare.substr(0, slash + 1));
}

std::string name_of(const std::string& path) {
  const std::string bare = without_final_slashes(path);
  return bare.substr(bare.rfind('/') + 1);
}

std::string join(const std::string& directory, const std::string& name) {
  return directory.empty() || directory.ends_with('/') ? directory + name : directory + "/" + name;
}

}  // namespace cpabe::io
