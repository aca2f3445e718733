#include "platform/files.hpp"

#include <dirent.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "base/text.hpp"
#include "platform/back_end.hpp"
#include "platform/posix/extras.hpp"
#include "platform/posix/native.hpp"

#ifdef __APPLE__
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif

namespace cpabe::os {
namespace {

bool remove_all_at(int base, const char* name) {
  if (unlinkat(base, name, 0) == 0 || errno == ENOENT) return true;
  const Descriptor directory(openat(base, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (!directory) return unlinkat(base, name, 0) == 0;
  extras::for_each_name(directory.get(),
                        [](int outer, const char* inner) { remove_all_at(outer, inner); });
  return unlinkat(base, name, AT_REMOVEDIR) == 0;
}

Status::Type type_of(mode_t mode) {
  using enum Status::Type;
  if (S_ISREG(mode)) return regular;
  if (S_ISDIR(mode)) return directory;
  if (S_ISLNK(mode)) return link;
  if (S_ISFIFO(mode) || S_ISCHR(mode)) return pipe_or_terminal;
  return S_ISBLK(mode) ? disk : other;
}

Status portable(const struct stat& own) {
  using enum Status::Owner;
  static const uid_t user = geteuid();
  return {.type = type_of(own.st_mode),
          .id = {static_cast<std::uint64_t>(own.st_dev), own.st_ino},
          .size = static_cast<std::uint64_t>(own.st_size),
          .links = own.st_nlink,
          .owner = own.st_uid == user ? this_user
                   : own.st_uid == 0  ? administrator
                                      : another_user,
          .mode = own.st_mode & 07777U,
          .modified = {own.st_mtim.tv_sec, own.st_mtim.tv_nsec},
          .changed = {own.st_ctim.tv_sec, own.st_ctim.tv_nsec}};
}

std::optional<Status> status_at(const Path& path, int flags) {
  struct stat own;
  if (fstatat(base_of(path), path.relative(), &own, flags) != 0) return std::nullopt;
  return portable(own);
}

bool is_ready_within(int descriptor, short events, int milliseconds) {
  pollfd wanted{descriptor, events, 0};
  return poll(&wanted, 1, milliseconds) > 0;
}

}  // namespace

// Whatever was written has been synced by now, or is being given up, so a failure tells nothing.
Descriptor::~Descriptor() {
  const int code = errno;
  if (number_ >= 0) close(number_);
  errno = code;
}

bool remove_all(const Path& path) { return remove_all_at(base_of(path), path.relative()); }

std::string absolute(const std::string& path) {
  std::error_code no_working_directory;
  return without_dots(std::filesystem::absolute(path, no_working_directory));
}

std::optional<std::string> target_of_link(const Path& path) {
  for (std::string target(256, '\0');; target.resize(2 * target.size())) {
    const ssize_t size = readlinkat(base_of(path), path.relative(), target.data(), target.size());
    if (size < 0) return std::nullopt;
    if (static_cast<std::size_t>(size) < target.size())
      return target.substr(0, static_cast<std::size_t>(size));
  }
}

std::string back_end::describe(int code) { return std::generic_category().message(code); }

Descriptor back_end::open_scratch_file() {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::tmpfile(), std::fclose);
  return file ? duplicate(fileno(file.get())) : Descriptor();
}

Descriptor open_file(const Path& path, Open how) {
  switch (how) {
    case Open::to_read:
      return open_file(path, O_RDONLY | O_NOCTTY);
    case Open::to_read_unless_special:
      return open_file(path, O_RDONLY | O_NOCTTY | O_NOFOLLOW | O_NONBLOCK);
    case Open::to_write_directly:
      return open_file(path, O_WRONLY | O_NOCTTY);
    case Open::to_sync_directory:
      return open_file(path, O_RDONLY | O_DIRECTORY);
    case Open::to_append:
      return open_file(path, O_WRONLY | O_APPEND | O_CREAT, 0600);
    case Open::as_anchor:
      return open_file(path, extras::search_only | O_DIRECTORY);
    case Open::as_anchor_unless_link:
      break;
  }
  return open_file(path, extras::search_only | O_DIRECTORY | O_NOFOLLOW);
}

Descriptor duplicate(int descriptor) { return Descriptor(fcntl(descriptor, F_DUPFD_CLOEXEC, 0)); }

std::optional<Status> status_of(int descriptor) {
  struct stat own;
  return fstat(descriptor, &own) == 0 ? std::optional(portable(own)) : std::nullopt;
}

std::optional<Status> status_of(const Path& path) { return status_at(path, 0); }

std::optional<Status> link_status_of(const Path& path) {
  return status_at(path, AT_SYMLINK_NOFOLLOW);
}

bool may_read(const Path& path) { return faccessat(base_of(path), path.relative(), R_OK, 0) == 0; }

bool may_write(const Path& path) {
  const int wanted = is_directory(path) ? W_OK | X_OK : W_OK;
  return faccessat(base_of(path), path.relative(), wanted, 0) == 0;
}

bool is_terminal(int descriptor) { return isatty(descriptor) != 0; }

bool has_input_within(int descriptor, int milliseconds) {
  return is_ready_within(descriptor, POLLIN, milliseconds);
}

std::optional<std::size_t> read_some(int descriptor, MutableBytes out) {
  while (true) {
    const ssize_t count = read(descriptor, out.data(), out.size());
    if (count >= 0) return count;
    if (errno == EAGAIN) {
      is_ready_within(descriptor, POLLIN, -1);
    } else if (errno != EINTR) {
      return std::nullopt;
    }
  }
}

std::optional<std::uint64_t> position_of(int descriptor) {
  const off_t position = lseek(descriptor, 0, SEEK_CUR);
  return position < 0 ? std::nullopt : std::optional<std::uint64_t>(position);
}

void seek(int descriptor, std::uint64_t position, const std::string& subject) {
  if (lseek(descriptor, static_cast<off_t>(position), SEEK_SET) < 0)
    throw system_failure("seek", subject);
}

void set_size(int descriptor, std::uint64_t size, const std::string& subject) {
  if (ftruncate(descriptor, static_cast<off_t>(size)) != 0) throw system_failure("write", subject);
}

void finish_writing(int descriptor, const std::string& subject) {
  const auto status = status_of(descriptor);
  if (!status) throw system_failure("write", subject);
  if (status->type == Status::Type::disk && !extras::sync(descriptor))
    throw system_failure("sync", subject);
  // NFS reports a failed write only when the file is closed.
  if (close(dup(descriptor)) != 0) throw system_failure("write", subject);
}

std::size_t read_at(int descriptor, std::uint64_t offset, MutableBytes out,
                    const std::string& subject) {
  std::size_t filled = 0;
  while (filled < out.size()) {
    const ssize_t count =
        pread(descriptor, &out[filled], out.size() - filled, static_cast<off_t>(offset + filled));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) throw system_failure("read", subject);
    if (count > 0) filled += static_cast<std::size_t>(count);
  }
  return filled;
}

void write_all(int descriptor, ByteView bytes, const std::string& subject) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes = bytes.subspan(static_cast<std::size_t>(count));
    } else if (errno == EAGAIN) {
      is_ready_within(descriptor, POLLOUT, -1);
    } else if (errno == EPIPE) {
      throw BrokenPipe(system_failure("write", subject));
    } else if (errno != EINTR) {
      throw system_failure("write", subject);
    }
  }
}

std::string resolved(const std::string& path) {
  const std::unique_ptr<char, void (*)(void*)> real(realpath(path.c_str(), nullptr), std::free);
  if (!real) throw system_failure("open", path);
  return real.get();
}

std::string resolved_as_far_as_it_exists(const std::string& path) {
  std::error_code failure;
  const std::string real =
      std::filesystem::weakly_canonical(path.starts_with('/') ? path : "./" + path, failure);
  if (failure) throw system_failure("open", path, failure.value());
  return real.size() > 1 && real.ends_with('/') ? real.substr(0, real.size() - 1) : real;
}

std::vector<std::string> names_in(const Path& directory) {
  const int number =
      openat(base_of(directory), directory.relative(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(number < 0 ? nullptr : fdopendir(number),
                                                    closedir);
  if (!listing) throw system_failure("read the directory", directory.text());
  std::vector<std::string> names;
  while (true) {
    errno = 0;
    const dirent* const entry = readdir(listing.get());
    if (entry == nullptr) break;
    const std::string name = entry->d_name;
    if (name != "." && name != "..") names.push_back(name);
  }
  if (errno != 0) throw system_failure("read the directory", directory.text());
  std::sort(names.begin(), names.end());
  return names;
}

std::vector<int> sync_each(std::span<const int> descriptors) {
  const bool is_shared = descriptors.size() > 1 && extras::sync_file_system_of(descriptors);
  if (descriptors.size() > 1 && !is_shared) {
    for (const int descriptor : descriptors) extras::start_writing_back(descriptor, 0, 0);
  }
  std::vector<int> errors;
  // One sync of its own must follow the file system's, which may leave its last blocks in the
  // disk's cache, and on older kernels keeps quiet about a broken journal.
  bool is_flushed = false;
  for (const int descriptor : descriptors) {
    const bool is_durable = is_flushed ? extras::was_written(descriptor) : extras::sync(descriptor);
    errors.push_back(is_durable ? 0 : errno);
    is_flushed = is_shared && (is_flushed || is_durable);
  }
  return errors;
}

void sync_directory(const Path& path) {
  const Descriptor directory = open_file(path, Open::to_sync_directory);
  if (!directory && errno == EACCES) return sync();  // a drop box: it may be written but not read
  // EINVAL is from a file system that has nothing to sync.
  if (!directory || (!extras::sync(directory.get()) && errno != EINVAL)) {
    throw system_failure("sync", path.text());
  }
}

bool rename_if_free(const Path& from, const Path& to) {
  if (are_one_file(from, to)) {
    remove_file(from);  // a run has died halfway through the second way below
  } else if (!extras::rename_without_replacing(from, to)) {
    if (errno == EEXIST) return false;
    if (errno != EINVAL && errno != ENOSYS) throw system_failure("create", to.text());
    // NFS has only the second way, and some file systems only the third, which leaves a race.
    // Those agree on no one error for a link.
    if (linkat(base_of(from), from.relative(), base_of(to), to.relative(), 0) == 0) {
      remove_file(from);
    } else if (link_status_of(to)) {
      return false;
    } else if (renameat(base_of(from), from.relative(), base_of(to), to.relative()) != 0) {
      throw system_failure("create", to.text());
    }
  }
  return true;
}

void append_to_file(const std::string& path, std::uint64_t keep, ByteView bytes) {
  const Descriptor file = open_file(path, O_WRONLY | O_APPEND);
  const auto status = file ? status_of(file.get()) : std::nullopt;
  if (!status) throw system_failure("open", path);
  const auto size = static_cast<off_t>(keep);
  if (status->size != keep && ftruncate(file.get(), size) != 0) {
    throw system_failure("write", path);
  }
  try {
    write_all(file.get(), bytes, path);
    if (!extras::sync(file.get())) throw system_failure("sync", path);
  } catch (const Error&) {
    [[maybe_unused]] const int best_effort = ftruncate(file.get(), size);
    throw;
  }
}

bool make_directory(const Path& path, unsigned mode) {
  if (mkdirat(base_of(path), path.relative(), mode) == 0) {
    if ((mode & 0077) == 0) extras::drop_inherited_access(path);
    return true;
  }
  if (errno != EEXIST) throw system_failure("make the directory", path.text());
  return false;
}

bool make_link(const Path& path, const std::string& target) {
  if (symlinkat(target.c_str(), base_of(path), path.relative()) == 0) return true;
  if (errno != EEXIST) throw system_failure("create", path.text());
  return false;
}

void remove_file(const Path& path) {
  if (unlinkat(base_of(path), path.relative(), 0) != 0) throw system_failure("remove", path.text());
}

}  // namespace cpabe::os
