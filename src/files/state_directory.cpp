#include "files/state_directory.hpp"

#include "base/text.hpp"
#include "files/io/output_file.hpp"
#include "io/text_file.hpp"
#include "platform/locks.hpp"

namespace cpabe::ops {

Memory::Entry StateDirectory::read(const std::string& name, std::uint64_t from) {
  constexpr std::size_t largest = std::size_t{1} << 30;
  const std::string path = os::join(path_, name);
  // A container may give its user a home that is not there, or is another's.
  if (!os::status_of(path) && (errno == ENOENT || errno == ENOTDIR || errno == EACCES)) return {};
  io::InputFile file(path);
  file.skip(from);
  return io::read_all(file, largest).value_or("");
}

std::uint64_t StateDirectory::stamp(const std::string& name) {
  const os::Status status = os::status_of(os::join(path_, name)).value_or(os::Status());
  return status.changed.count() + status.id.inode + status.size;
}

void StateDirectory::while_locked(const std::string& name,
                                  const std::function<void(const std::string&)>& write) {
  if (!remembers_) return;
  const std::string path = os::join(path_, name), group = os::directory_of(path);
  try {
    os::make_directories(group, 0700, 0700);
    const os::Descriptor lock = os::lock_directory(group, true, {});
    write(path);
  } catch (const Error& error) {
    if (error.reason() != Reason::system) throw;
  }
}

void StateDirectory::change(const std::string& name,
                            const std::function<Entry(const Entry&)>& next) {
  while_locked(name, [&](const std::string& path) {
    const Entry before = read(name, 0), after = next(before);
    if (after == before) return;
    if (!after) return os::remove_file(path);
    io::write_file(path, bytes_of(*after), {.secret = true, .replace = true});
  });
}

void StateDirectory::append(const std::string& name, const std::string& text) {
  while_locked(name, [&](const std::string& path) {
    const os::Descriptor file = os::open_file(path, os::Open::to_append);
    if (file) os::write_all(file.get(), bytes_of(text), path);
  });
}

std::vector<std::string> StateDirectory::names_in(const std::string& group) {
  if (!os::is_directory(os::join(path_, group))) return {};
  std::vector<std::string> names = os::names_in(os::join(path_, group));
  for (std::string& name : names) name = os::join(group, name);
  return names;
}

bool StateDirectory::can_remember() {
  std::string nearest = path_;
  while (os::is_missing(nearest)) nearest = os::directory_of(nearest);
  return os::is_directory(nearest) && os::may_write(nearest);
}

std::string StateDirectory::shown(const std::string& name) const {
  return printable(os::join(path_, name));
}

}  // namespace cpabe::ops
