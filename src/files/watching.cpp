#include "files/watching.hpp"

#include "platform/files.hpp"

namespace cpabe::ops {
namespace {

using FilesSeen = std::vector<std::pair<os::Path, std::optional<os::Status>>>;

FilesSeen look_at(const std::vector<std::string>& paths) {
  FilesSeen seen;
  for (const std::string& path : paths) {
    seen.emplace_back(path, os::status_of(path));
    if (!os::is_directory(path)) continue;
    for (const std::string& name : os::names_in(path)) {
      seen.emplace_back(os::join(path, name), os::status_of(os::join(path, name)));
    }
  }
  return seen;
}

bool is_as_seen(const FilesSeen::value_type& file) {
  return is_unchanged(file.second, status_of(file.first));
}

}  // namespace

std::string lasting_path(const std::string& path) {
  return os::is_absolute(path) ? path : os::join(os::resolved("."), path);
}

LiveKeys::Reread watch_keys(const std::vector<std::string>& paths, std::function<Keyring()> load) {
  std::vector<std::string> lasting;
  for (const std::string& path : paths) {
    if (os::Path(path).is_stream() || !(os::is_regular_file(path) || os::is_directory(path)))
      return {};
    lasting.push_back(lasting_path(path));
  }
  return [lasting, seen = look_at(lasting), load = std::move(load)]() mutable {
    std::optional<Keyring> renewed;
    if (std::ranges::all_of(seen, is_as_seen)) return renewed;
    // Unlike an old public key, an old secret key lets nobody in. So it stays in use while its file
    // is missing or half written.
    FilesSeen now;
    try {
      now = look_at(lasting);
      renewed.emplace(load());
    } catch (const Error& error) {
      if (error.reason() == Reason::system) return renewed;  // that may pass with no change
    }
    seen = std::move(now);
    return renewed;
  };
}

}  // namespace cpabe::ops
