#include "platform/metadata.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "platform/posix/extras.hpp"
#include "platform/posix/native.hpp"

namespace cpabe::os {
namespace {

std::array<timespec, 2> only_modified(FileTime time) {
  std::array<timespec, 2> times = {};
  times[0].tv_nsec = UTIME_OMIT;
  times[1].tv_sec = static_cast<time_t>(time.seconds);
  times[1].tv_nsec = static_cast<long>(time.nanoseconds);
  return times;
}

// For a file system, or a user, that cannot do it at all. Any other error is a fault.
bool is_refusal(int code) {
  return code == EPERM || code == EACCES || code == ENOTSUP || code == EINVAL;
}

// Returns false, with errno set, if it fails. A change of owner clears other things, so it
// comes first.
bool copy_owner(const struct stat& original, const struct stat& copy, int to) {
  return (original.st_uid == copy.st_uid && original.st_gid == copy.st_gid) ||
         fchown(to, original.st_uid, original.st_gid) == 0;
}

std::pair<struct stat, struct stat> status_of_both(int from, int to, const std::string& subject) {
  struct stat original, copy;
  if (fstat(from, &original) != 0 || fstat(to, &copy) != 0)
    throw system_failure("read its attributes", subject);
  return {original, copy};
}

}  // namespace

bool set_mode(int file, unsigned mode) { return fchmod(file, mode) == 0; }

void copy_metadata(int from, int to, const std::string& subject) {
  const auto [original, copy] = status_of_both(from, to, subject);
  if (!copy_owner(original, copy, to)) {
    throw Error(Reason::system, system_failure("keep its owner and group", subject).what(),
                "run this as the file's owner, or as root");
  }
  if (!extras::copy_attributes(from, to, subject))
    throw system_failure("keep its attributes", subject);
  if (fchmod(to, original.st_mode & 07777) != 0) throw system_failure("keep its mode", subject);
}

bool copy_metadata_where_allowed(int from, int to, const std::string& subject) {
  const auto allowed = [&](bool done) {
    if (!done && !is_refusal(errno)) throw system_failure("keep its permissions", subject);
    return done;
  };
  const auto [original, copy] = status_of_both(from, to, subject);
  const bool has_group = allowed(copy_owner(original, copy, to)) ||
                         original.st_gid == copy.st_gid ||
                         allowed(fchown(to, copy.st_uid, original.st_gid) == 0);
  const bool has_attributes = has_group && allowed(extras::copy_attributes(from, to, subject));
  // Otherwise the group's bits would be for other people, and those that an ACL or the group shut
  // out would count as others. So only what everyone had is kept.
  const mode_t for_all = original.st_mode & (original.st_mode >> 3) & 07;
  const mode_t mode = has_attributes ? original.st_mode & 0777
                                     : (original.st_mode & 0700) | (has_group ? 0 : for_all * 011);
  const bool has_mode = allowed(fchmod(to, mode) == 0) || (copy.st_mode & 0777) == mode;
  return has_attributes && has_mode;
}

bool set_time(int file, FileTime time) { return futimens(file, only_modified(time).data()) == 0; }

bool set_time(const Path& path, FileTime time) {
  return utimensat(base_of(path), path.relative(), only_modified(time).data(),
                   AT_SYMLINK_NOFOLLOW) == 0;
}

void make_time_unique(int file) {
  if (const auto status = status_of(file))
    set_time(file, {status->modified.seconds, status->modified.nanoseconds + 1});
}

}  // namespace cpabe::os
