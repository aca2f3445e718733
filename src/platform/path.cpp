#include "platform/path.hpp"

#include <filesystem>

#include "base/text.hpp"

namespace cpabe::os {
namespace {

std::optional<int> inherited_descriptor(std::string_view path) {
  if (path == "/dev/stdin") return standard_input;
  if (path == "/dev/stdout") return standard_output;
  if (path == "/dev/stderr") return standard_error;
  for (const std::string_view prefix : {"/dev/fd/", "/proc/self/fd/"}) {
    const auto number =
        path.starts_with(prefix) ? parse_decimal(path.substr(prefix.size())) : std::nullopt;
    if (number && *number < 1 << 20) return static_cast<int>(*number);
  }
  return std::nullopt;
}

std::string_view without_last_slashes(std::string_view path) {
  while (path.size() > std::max<std::size_t>(root_size(path), 1) && path.ends_with('/'))
    path.remove_suffix(1);
  return path;
}

}  // namespace

Path::Path(std::string text) : text_(std::move(text)), relative_(text_) {
  input_ = text_ == "-" ? standard_input : inherited_descriptor(text_);
  output_ = text_ == "-" ? standard_output : input_;
}

Path::Path(std::string text, std::shared_ptr<const Descriptor> directory)
    : text_(std::move(text)),
      relative_(directory ? name_of(text_) : text_),
      directory_(std::move(directory)) {}

Path Path::directory() const {
  Path parent = beside(directory_of(text_));
  if (directory_) parent.relative_ = std::string(".");
  return parent;
}

std::string directory_of(std::string_view path) {
  path = without_last_slashes(path);
  if (is_root(path)) return std::string(path);
  const std::size_t slash = path.rfind('/');
  return std::string(slash == path.npos ? "." : without_last_slashes(path.substr(0, slash + 1)));
}

std::string name_of(std::string_view path) {
  path = without_last_slashes(path);
  return std::string(path.empty() ? "." : is_root(path) ? "/" : path.substr(path.rfind('/') + 1));
}

std::string join(const std::string& directory, std::string_view name) {
  std::string path = directory;
  if (!path.empty() && !path.ends_with('/')) path += '/';
  return path.append(name);
}

std::string without_dots(const std::string& path) {
  // Of a longer root, the library would take all for names. So it sees only the '/' at its end.
  const std::size_t kept =
      is_absolute(path) ? std::min(path.find('/', root_size(path) - 1), path.size()) : 0;
  return path.substr(0, kept) +
         std::filesystem::path(path.substr(kept)).lexically_normal().generic_string();
}

std::optional<std::string> path_below(const std::string& directory, const std::string& path) {
  const std::string start = join(directory, "");
  if (path == directory) return "";
  return path.starts_with(start) ? std::optional(path.substr(start.size())) : std::nullopt;
}

std::string path_from(const std::string& directory, const std::string& path) {
  if (auto below = path_below(directory, path)) return below->empty() ? "." : *below;
  if (directory.substr(0, root_size(directory)) != path.substr(0, root_size(path))) return path;
  return std::filesystem::path(path).lexically_relative(directory).generic_string();
}

}  // namespace cpabe::os
