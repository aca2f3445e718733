#include "io/system.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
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
      return "mend the cause, and run this again";
  }
}

std::string without_final_slashes(const std::string& path) {
  const std::size_t last = path.find_last_not_of('/');
  return path.substr(0, last == path.npos ? 1 : last + 1);
}

}  // namespace

Error system_failure(const char* action, const std::string& subject, int code) {
  const std::string reason = std::generic_category().message(code);
  return Error(Failure::system, "cannot " + std::string(action) + ": " + reason, hint_for(code))
      .about(printable(subject));
}

// Whatever was written has been synced by now, or is being given up, so a failure tells nothing.
Descriptor::~Descriptor() {
  const int code = errno;
  if (number_ >= 0) close(number_);
  errno = code;
}

std::optional<Status> status_of(int descriptor) {
  Status status;
  return fstat(descriptor, &status) == 0 ? std::optional(status) : std::nullopt;
}

std::optional<Status> status_of(const std::string& path) {
  Status status;
  return stat(path.c_str(), &status) == 0 ? std::optional(status) : std::nullopt;
}

std::optional<Status> link_status_of(const std::string& path) {
  Status status;
  return lstat(path.c_str(), &status) == 0 ? std::optional(status) : std::nullopt;
}

static std::uint64_t nanoseconds(const timespec& time) {
  return time.tv_sec < 0 ? 0
                         : static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec;
}

std::uint64_t modification_time(const Status& status) { return nanoseconds(status.st_mtim); }

std::uint64_t last_change(const Status& status) {
  return std::max(modification_time(status), nanoseconds(status.st_ctim));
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

std::string resolved(const std::string& path) {
  const std::unique_ptr<char, void (*)(void*)> real(realpath(path.c_str(), nullptr), std::free);
  if (!real) throw system_failure("open", path);
  return real.get();
}

std::vector<std::string> names_in(const std::string& directory) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(directory.c_str()), closedir);
  if (!listing) throw system_failure("read the directory", directory);
  std::vector<std::string> names;
  while (true) {
    errno = 0;
    const dirent* const entry = readdir(listing.get());
    if (entry == nullptr) break;
    const std::string name = entry->d_name;
    if (name != "." && name != "..") names.push_back(name);
  }
  if (errno != 0) throw system_failure("read the directory", directory);
  std::sort(names.begin(), names.end());
  return names;
}

bool are_one_file(const std::string& a, const std::string& b) {
  const auto first = link_status_of(a), second = link_status_of(b);
  return first && second && first->st_nlink > 1 && FileId::of(*first) == FileId::of(*second);
}

void sync_directory(const std::string& path) {
  const Descriptor directory(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!directory && errno == EACCES) return sync();  // a drop box: it may be written but not read
  // EINVAL is from a file system that has nothing to sync.
  if (!directory || (fsync(directory.get()) != 0 && errno != EINVAL))
    throw system_failure("sync", path);
}

void make_directories(const std::string& path, mode_t mode) {
  if (const auto status = status_of(path)) {
    if (S_ISDIR(status->st_mode)) return;
    throw system_failure("use it as a directory", path, ENOTDIR);
  }
  const std::string parent = directory_of(path);
  if (parent != path) make_directories(parent);
  if (mkdir(path.c_str(), mode) != 0 && errno != EEXIST) {
    throw system_failure("make the directory", path);
  }
  sync_directory(parent);
}

void rename_without_replacing(const std::string& from, const std::string& to) {
  if (are_one_file(from, to)) {
    remove_file(from);  // a run has died halfway through the second way below
  } else if (renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) != 0) {
    if (errno != EINVAL && errno != ENOSYS) throw system_failure("create", to);
    // NFS has only the second way, and some file systems only the third, which leaves a race.
    // Those agree on no one error for a link.
    if (link(from.c_str(), to.c_str()) == 0) {
      remove_file(from);
    } else if (link_status_of(to)) {
      throw system_failure("create", to, EEXIST);
    } else if (rename(from.c_str(), to.c_str()) != 0) {
      throw system_failure("create", to);
    }
  }
  sync_directory(directory_of(to));
}

void append_to_file(const std::string& path, std::uint64_t keep, ByteView bytes) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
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

void remove_file(const std::string& path) {
  if (unlink(path.c_str()) != 0) throw system_failure("remove", path);
}

Descriptor lock_directory(const std::string& path, bool exclusive, void (*waiting)()) {
  Descriptor directory(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!directory) throw system_failure("open the directory", path);
  const int kind = exclusive ? LOCK_EX : LOCK_SH;
  if (flock(directory.get(), kind | LOCK_NB) == 0) return directory;
  if (errno == EWOULDBLOCK && waiting != nullptr) waiting();
  while (flock(directory.get(), kind) != 0) {
    if (errno != EINTR) throw system_failure("lock", path);
  }
  return directory;
}

}  // namespace cpabe::io
