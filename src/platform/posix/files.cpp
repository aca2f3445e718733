#include "platform/files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "base/text.hpp"

namespace cpabe::io {
namespace {

const char* hint_for(int code) {
  switch (code) {
    case ENOENT:
    case ENOTDIR:
      return "check the path";
    case EACCES:
    case EPERM:
    case EROFS:
      return "check the permissions of the file and of its directory";
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
      return "make room, or write somewhere else, and run this again";
    case EPIPE:
      return "the program that reads the output has stopped";
    case ENAMETOOLONG:
      return "choose a shorter name";
    default:
      return "fix the cause, and run this again";
  }
}

Birth birth_at(int base, const char* name) {
  struct statx status = {};
  if (statx(base, name, AT_EMPTY_PATH, STATX_INO | STATX_BTIME, &status) != 0) return {};
  const bool has_time = (status.stx_mask & STATX_BTIME) != 0 && status.stx_btime.tv_sec > 0;
  const auto seconds = static_cast<std::uint64_t>(status.stx_btime.tv_sec);
  return {status.stx_ino, has_time ? seconds * 1'000'000'000 + status.stx_btime.tv_nsec : 0};
}

// With system calls alone: readdir(3) allocates.
bool remove_all_at(int base, const char* name) {
  if (unlinkat(base, name, 0) == 0 || errno == ENOENT) return true;
  const Descriptor directory(openat(base, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (!directory) return unlinkat(base, name, 0) == 0;
  alignas(dirent64) std::array<char, 1024> entries;
  for (ssize_t size = 0;
       (size = getdents64(directory.get(), entries.data(), entries.size())) > 0;) {
    for (ssize_t at = 0; at < size;) {
      const auto* const entry = reinterpret_cast<const dirent64*>(entries.data() + at);
      const std::string_view inner = entry->d_name;
      if (inner != "." && inner != "..") remove_all_at(directory.get(), entry->d_name);
      at += entry->d_reclen;
    }
  }
  return unlinkat(base, name, AT_REMOVEDIR) == 0;
}

}  // namespace

Birth birth_of(int descriptor) { return birth_at(descriptor, ""); }
Birth birth_of(const Path& path) { return birth_at(path.base(), path.relative()); }

bool remove_all(const Path& path) { return remove_all_at(path.base(), path.relative()); }

std::string absolute(const std::string& path) {
  std::error_code no_working_directory;
  return std::filesystem::absolute(path, no_working_directory).lexically_normal();
}

Error system_failure(const char* action, const std::string& subject, int code) {
  const std::string reason = std::generic_category().message(code);
  return Error(Reason::system, "cannot " + std::string(action) + ": " + reason, hint_for(code))
      .about(printable(subject));
}

Descriptor open_file(const Path& path, int flags, mode_t mode) {
  return Descriptor(openat(path.base(), path.relative(), flags | O_CLOEXEC, mode));
}

std::optional<Status> status_of(int descriptor) {
  Status status;
  return fstat(descriptor, &status) == 0 ? std::optional(status) : std::nullopt;
}

std::optional<Status> status_of(const Path& path) {
  Status status;
  return fstatat(path.base(), path.relative(), &status, 0) == 0 ? std::optional(status)
                                                                : std::nullopt;
}

std::optional<Status> link_status_of(const Path& path) {
  Status status;
  return fstatat(path.base(), path.relative(), &status, AT_SYMLINK_NOFOLLOW) == 0
             ? std::optional(status)
             : std::nullopt;
}

static std::uint64_t nanoseconds(const timespec& time) {
  return time.tv_sec < 0 ? 0
                         : static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec;
}

std::uint64_t modification_time(const Status& status) { return nanoseconds(status.st_mtim); }

std::uint64_t last_change(const Status& status) {
  return std::max(modification_time(status), nanoseconds(status.st_ctim));
}

bool is_unchanged(const std::optional<Status>& before, const std::optional<Status>& after) {
  if (!before || !after) return !before && !after;
  return FileId::of(*before) == FileId::of(*after) && before->st_size == after->st_size &&
         nanoseconds(before->st_ctim) == nanoseconds(after->st_ctim);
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

void wait_until_ready(int descriptor, short events) {
  pollfd wanted{descriptor, events, 0};
  poll(&wanted, 1, -1);
}

void write_all(int descriptor, ByteView bytes, const std::string& subject) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes = bytes.subspan(static_cast<std::size_t>(count));
    } else if (errno == EAGAIN) {
      wait_until_ready(descriptor, POLLOUT);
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
      openat(directory.base(), directory.relative(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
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

bool are_one_file(const Path& a, const Path& b) {
  const auto first = link_status_of(a), second = link_status_of(b);
  return first && second && first->st_nlink > 1 && FileId::of(*first) == FileId::of(*second);
}

void sync_directory(const Path& path) {
  const Descriptor directory = open_file(path, O_RDONLY | O_DIRECTORY);
  if (!directory && errno == EACCES) return sync();  // a drop box: it may be written but not read
  // EINVAL is from a file system that has nothing to sync.
  if (!directory || (fsync(directory.get()) != 0 && errno != EINVAL)) {
    throw system_failure("sync", path.text());
  }
}

void make_directories(const std::string& path, mode_t mode) {
  std::vector<std::string> missing;  // the deepest first
  for (std::string next = path; missing.empty() || next != missing.back();
       next = directory_of(next)) {
    const auto status = status_of(next);
    if (status && S_ISDIR(status->st_mode)) break;
    if (status) throw system_failure("use it as a directory", next, ENOTDIR);
    missing.push_back(next);
  }
  for (; !missing.empty(); missing.pop_back()) {
    if (mkdir(missing.back().c_str(), missing.size() == 1 ? mode : 0777) != 0 && errno != EEXIST) {
      throw system_failure("make the directory", missing.back());
    }
    sync_directory(directory_of(missing.back()));
  }
}

bool rename_if_free(const Path& from, const Path& to) {
  if (are_one_file(from, to)) {
    remove_file(from);  // a run has died halfway through the second way below
  } else if (renameat2(from.base(), from.relative(), to.base(), to.relative(), RENAME_NOREPLACE) !=
             0) {
    if (errno == EEXIST) return false;
    if (errno != EINVAL && errno != ENOSYS) throw system_failure("create", to.text());
    // NFS has only the second way, and some file systems only the third, which leaves a race.
    // Those agree on no one error for a link.
    if (linkat(from.base(), from.relative(), to.base(), to.relative(), 0) == 0) {
      remove_file(from);
    } else if (link_status_of(to)) {
      return false;
    } else if (renameat(from.base(), from.relative(), to.base(), to.relative()) != 0) {
      throw system_failure("create", to.text());
    }
  }
  return true;
}

void rename_without_replacing(const std::string& from, const std::string& to) {
  if (!rename_if_free(from, to)) throw system_failure("create", to, EEXIST);
  sync_directory(directory_of(to));
}

void append_to_file(const std::string& path, std::uint64_t keep, ByteView bytes) {
  const Descriptor file = open_file(path, O_WRONLY | O_APPEND);
  const auto status = file ? status_of(file.get()) : std::nullopt;
  if (!status) throw system_failure("open", path);
  const auto size = static_cast<off_t>(keep);
  if (status->st_size != size && ftruncate(file.get(), size) != 0) {
    throw system_failure("write", path);
  }
  try {
    write_all(file.get(), bytes, path);
    if (fsync(file.get()) != 0) throw system_failure("sync", path);
  } catch (const Error&) {
    [[maybe_unused]] const int best_effort = ftruncate(file.get(), size);
    throw;
  }
}

void remove_file(const Path& path) {
  if (unlinkat(path.base(), path.relative(), 0) != 0) throw system_failure("remove", path.text());
}

}  // namespace cpabe::io
