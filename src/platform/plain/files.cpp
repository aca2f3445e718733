// Files on a POSIX system that has none of Linux's extras. What is for macOS alone is marked.
#include <dirent.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <stdexcept>

#ifdef __APPLE__
#include <copyfile.h>
#include <sys/acl.h>
#endif

#include "platform/posix/extras.hpp"
#include "platform/posix/native.hpp"

namespace cpabe::os {
namespace {

// POSIX has no time of birth. It is asked of Linux too, so that the tests there go as on macOS.
Birth birth_at(int base, const char* name) {
#ifdef __linux__
  struct statx status = {};
  if (statx(base, name, AT_EMPTY_PATH, STATX_INO | STATX_BTIME, &status) != 0) return {};
  return {status.stx_ino, FileTime{status.stx_btime.tv_sec, status.stx_btime.tv_nsec}.count()};
#else
  struct stat status;
  if ((*name == '\0' ? fstat(base, &status) : fstatat(base, name, &status, 0)) != 0) return {};
#ifdef __APPLE__
  const FileTime born{status.st_birthtimespec.tv_sec, status.st_birthtimespec.tv_nsec};
  return {status.st_ino, born.count()};
#else
  return {status.st_ino, 0};
#endif
#endif
}

}  // namespace

void drop_from_cache([[maybe_unused]] int descriptor) {
#ifdef __APPLE__
  fcntl(descriptor, F_NOCACHE, 1);
#else
  posix_fadvise(descriptor, 0, 0, POSIX_FADV_DONTNEED);
#endif
}

Birth birth_of(int descriptor) { return birth_at(descriptor, ""); }
Birth birth_of(const Path& path) { return birth_at(base_of(path), path.relative()); }

namespace extras {

#ifdef O_SEARCH
const int search_only = O_SEARCH;
#else
const int search_only = O_RDONLY;
#endif

Descriptor open_unnamed(const Path& /*directory*/, unsigned /*mode*/) {
  errno = EOPNOTSUPP;
  return Descriptor();
}

std::string path_of_unnamed(int /*descriptor*/) { throw std::logic_error("no file is unnamed"); }

bool link_unnamed(int /*descriptor*/, const Path& /*path*/) {
  throw std::logic_error("no file is unnamed");
}

bool rename_without_replacing([[maybe_unused]] const Path& from, [[maybe_unused]] const Path& to) {
#ifdef __APPLE__
  if (renameatx_np(base_of(from), from.relative(), base_of(to), to.relative(), RENAME_EXCL) == 0)
    return true;
  if (errno != ENOTSUP) return false;
#endif
  errno = ENOSYS;
  return false;
}

bool sync(int descriptor) {
#ifdef __APPLE__
  // Its fsync(2) leaves the data in the disk's cache. Some network file systems have nothing more.
  if (fcntl(descriptor, F_FULLFSYNC) == 0) return true;
  if (errno != ENOTSUP && errno != ENOTTY && errno != EINVAL) return false;
#endif
  return fsync(descriptor) == 0;
}

void start_writing_back(int /*descriptor*/, std::uint64_t /*offset*/, std::uint64_t /*size*/) {}

// On macOS, the one full sync that follows then empties the disk's cache for them all.
bool sync_file_system_of([[maybe_unused]] std::span<const int> descriptors) {
#ifdef __APPLE__
  const auto first = status_of(descriptors[0]);
  return std::ranges::all_of(descriptors, [&](int descriptor) {
    const auto status = status_of(descriptor);
    return first && status && status->id.device == first->id.device && fsync(descriptor) == 0;
  });
#else
  return false;
#endif
}

bool was_written(int /*descriptor*/) { return true; }  // its own fsync(2) has said so

// POSIX has no way that is safe in a signal handler. Only a PrivateDirectory is listed there, and
// the process mostly waits for an editor while it has one.
void for_each_name(int directory, void (*visit)(int, const char*)) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(fdopendir(dup(directory)), closedir);
  while (const dirent* const entry = listing ? readdir(listing.get()) : nullptr) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") visit(directory, entry->d_name);
  }
}

// Any other error is from a file system that has no locks.
bool try_lock(const Descriptor& file) {
  return flock(file.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

void drop_inherited_access([[maybe_unused]] const Path& path) {
#ifdef __APPLE__
  // There, an ACL outranks the mode.
  const Descriptor file = open_file(path, O_RDONLY | O_NOFOLLOW);
  const std::unique_ptr<_acl, int (*)(void*)> none(acl_init(0), acl_free);
  if (!file || (acl_set_fd_np(file.get(), none.get(), ACL_TYPE_EXTENDED) != 0 && errno != ENOTSUP &&
                errno != EINVAL))
    throw system_failure("make it private", path.text());
#endif
}

bool copy_attributes([[maybe_unused]] int from, [[maybe_unused]] int to,
                     const std::string& /*subject*/) {
#ifdef __APPLE__
  return fcopyfile(from, to, nullptr, COPYFILE_ACL | COPYFILE_XATTR) == 0;
#else
  return true;  // POSIX has none
#endif
}

}  // namespace extras
}  // namespace cpabe::os
