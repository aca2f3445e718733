#include "platform/path.hpp"

#include <fcntl.h>
#include <libgen.h>
#include <unistd.h>

#include <cerrno>

namespace cpabe::io {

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

std::string directory_of(std::string path) { return dirname(path.data()); }

std::string name_of(std::string path) { return basename(path.data()); }

std::string join(const std::string& directory, const std::string& name) {
  return directory.empty() || directory.ends_with('/') ? directory + name : directory + "/" + name;
}

std::optional<std::string> path_below(const std::string& directory, const std::string& path) {
  const std::string start = join(directory, "");
  if (path == directory) return "";
  return path.starts_with(start) ? std::optional(path.substr(start.size())) : std::nullopt;
}

}  // namespace cpabe::io
