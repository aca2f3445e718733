#include <dirent.h>
#include <linux/limits.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <limits>
#include <map>

#include "base/text.hpp"
#include "platform/linux/kernel_files.hpp"
#include "platform/posix/extras.hpp"
#include "platform/posix/native.hpp"

namespace cpabe::os {
namespace {

Birth birth_at(int base, const char* name) {
  struct statx status = {};
  if (statx(base, name, AT_EMPTY_PATH, STATX_INO | STATX_BTIME, &status) != 0) return {};
  const bool has_time = (status.stx_mask & STATX_BTIME) != 0 && status.stx_btime.tv_sec > 0;
  const auto seconds = static_cast<std::uint64_t>(status.stx_btime.tv_sec);
  return {status.stx_ino, has_time ? seconds * 1'000'000'000 + status.stx_btime.tv_nsec : 0};
}

// On others, such as FUSE and network file systems, syncfs(2) may return before the data is safe.
bool is_synced_as_a_whole(int descriptor) {
  constexpr std::array<std::uint32_t, 4> known = {EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC,
                                                  BTRFS_SUPER_MAGIC, F2FS_SUPER_MAGIC};
  struct statfs system = {};
  return fstatfs(descriptor, &system) == 0 &&
         std::ranges::count(known, static_cast<std::uint32_t>(system.f_type)) != 0;
}

// What all programs together have yet to get onto any disk.
std::optional<std::uint64_t> unwritten_bytes() {
  const std::string report = kernel_file("/proc/meminfo");
  std::uint64_t kibibytes = 0;
  for (const std::string_view label : {"\nDirty:", "\nWriteback:"}) {
    const std::size_t at = report.find(label);
    if (at == report.npos) return std::nullopt;
    const std::string_view rest = std::string_view(report).substr(at + label.size());
    const auto count = parse_decimal(trimmed(rest.substr(0, rest.find("kB"))));
    if (!count) return std::nullopt;
    kibibytes += count.value();
  }
  return kibibytes << 10;
}

std::map<std::string, std::string> extended_attributes(int file, const std::string& subject) {
  std::map<std::string, std::string> attributes;
  if (flistxattr(file, nullptr, 0) == 0) return attributes;
  std::string list(XATTR_LIST_MAX, '\0'), value(XATTR_SIZE_MAX, '\0');
  const ssize_t list_size = flistxattr(file, list.data(), list.size());
  if (list_size < 0 && errno != ENOTSUP) throw system_failure("read its attributes", subject);
  for (ssize_t at = 0; at < list_size;) {
    const std::string name(list.c_str() + at);
    at += static_cast<ssize_t>(name.size()) + 1;
    // These two are the kernel's own digests of the old contents.
    if (name == "security.ima" || name == "security.evm") continue;
    const ssize_t size = fgetxattr(file, name.c_str(), value.data(), value.size());
    if (size < 0) throw system_failure("read its attributes", subject);
    attributes[name] = value.substr(0, static_cast<std::size_t>(size));
  }
  return attributes;
}

}  // namespace

void drop_from_cache(int descriptor) { posix_fadvise(descriptor, 0, 0, POSIX_FADV_DONTNEED); }

Birth birth_of(int descriptor) { return birth_at(descriptor, ""); }
Birth birth_of(const Path& path) { return birth_at(base_of(path), path.relative()); }

namespace extras {

const int search_only = O_PATH;

Descriptor open_unnamed(const Path& directory, unsigned mode) {
  static const bool can_be_linked = access("/proc/self/fd", F_OK) == 0;
  Descriptor file = can_be_linked ? open_file(directory, O_TMPFILE | O_WRONLY, mode) : Descriptor();
  if (!can_be_linked || (!file && (errno == EISDIR || errno == EINVAL))) errno = EOPNOTSUPP;
  return file;
}

std::string path_of_unnamed(int descriptor) {
  return "/proc/self/fd/" + std::to_string(descriptor);
}

// The way through /proc takes twice as long, but before Linux 6.10 only root has the other.
bool link_unnamed(int descriptor, const Path& path) {
  static std::atomic<bool> needs_proc = false;
  if (!needs_proc) {
    if (linkat(descriptor, "", base_of(path), path.relative(), AT_EMPTY_PATH) == 0) return true;
    if (errno != ENOENT) return false;
    needs_proc = true;
  }
  return linkat(AT_FDCWD, path_of_unnamed(descriptor).c_str(), base_of(path), path.relative(),
                AT_SYMLINK_FOLLOW) == 0;
}

bool sync(int descriptor) { return fsync(descriptor) == 0; }

bool rename_without_replacing(const Path& from, const Path& to) {
  return renameat2(base_of(from), from.relative(), base_of(to), to.relative(), RENAME_NOREPLACE) ==
         0;
}

void start_writing_back(int descriptor, std::uint64_t offset, std::uint64_t size) {
  sync_file_range(descriptor, static_cast<off_t>(offset), static_cast<off_t>(size),
                  SYNC_FILE_RANGE_WRITE);
}

bool sync_file_system_of(std::span<const int> descriptors) {
  // A disk writes about this much in the time of one sync. So the wait for other programs' data is
  // never much longer than the syncs that it saves.
  constexpr std::uint64_t worth_of_a_sync = 128 << 10;
  constexpr std::size_t fewest = 8;
  if (descriptors.size() < fewest || !is_synced_as_a_whole(descriptors[0])) return false;
  const auto first = status_of(descriptors[0]);
  for (const int descriptor : descriptors) {
    const auto status = status_of(descriptor);
    if (!first || !status || status->id.device != first->id.device) return false;
  }
  const auto unwritten = unwritten_bytes();
  return unwritten && *unwritten <= worth_of_a_sync * descriptors.size() &&
         syncfs(descriptors[0]) == 0;
}

bool was_written(int descriptor) {
  return sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WAIT_BEFORE) == 0;
}

void for_each_name(int directory, void (*visit)(int, const char*)) {
  alignas(dirent64) std::array<char, 1024> entries;
  for (ssize_t size = 0; (size = getdents64(directory, entries.data(), entries.size())) > 0;) {
    for (ssize_t at = 0; at < size;) {
      const auto* const entry = reinterpret_cast<const dirent64*>(entries.data() + at);
      const std::string_view name = entry->d_name;
      if (name != "." && name != "..") visit(directory, entry->d_name);
      at += entry->d_reclen;
    }
  }
}

// An exclusive lock of fcntl(2) needs a file that is open for writing, and flock(2) would wait for
// ever in a script that has wrapped the command in flock(1). So each run takes a shared lock on a
// byte far past the end, and goes on only if nobody else has one. Of two runs, at least one sees
// the other's. If both do, both step back.
bool try_lock(const Descriptor& file) {
  const auto control = [&](int command, short type) -> std::optional<short> {
    struct flock byte = {};
    byte.l_type = type;
    byte.l_start = std::numeric_limits<off_t>::max() - 1;
    byte.l_len = 1;
    return fcntl(file.get(), command, &byte) == 0 ? std::optional(byte.l_type) : std::nullopt;
  };
  // Any other error is from a file system that has no locks.
  if (!control(F_OFD_SETLK, F_RDLCK)) return errno != EAGAIN && errno != EACCES;
  return control(F_OFD_GETLK, F_WRLCK).value_or(F_UNLCK) == F_UNLCK;
}

void drop_inherited_access(const Path& /*path*/) {}  // the mode masks an ACL

bool copy_attributes(int from, int to, const std::string& subject) {
  // The new file may have inherited its directory's default ACL, or have the right label already.
  auto wanted = extended_attributes(from, subject);
  for (const auto& [name, value] : extended_attributes(to, subject)) {
    const auto same_name = wanted.find(name);
    if (same_name != wanted.end()) {
      if (same_name->second == value) wanted.erase(same_name);
    } else if (!name.starts_with("security.") && fremovexattr(to, name.c_str()) != 0) {
      return false;
    }
  }
  // Backwards, so that user.* are set before an ACL can take away the right to write them.
  for (auto entry = wanted.rbegin(); entry != wanted.rend(); ++entry) {
    if (fsetxattr(to, entry->first.c_str(), entry->second.data(), entry->second.size(), 0) != 0) {
      return false;
    }
  }
  return true;
}

}  // namespace extras
}  // namespace cpabe::os
