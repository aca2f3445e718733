// System calls on files and directories, with errors that name them.
#pragma once

#include <sys/stat.h>

#include <cerrno>
#include <compare>
#include <optional>
#include <string>
#include <utility>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "platform/path.hpp"

namespace cpabe::io {

// "cannot ACTION: the system's reason", about `subject`, with a hint that suits the reason.
Error system_failure(const char* action, const std::string& subject, int code = errno);

// What write_all throws when a pipe has lost its reader.
struct BrokenPipe : Error {
  explicit BrokenPipe(const Error& error) : Error(error) {}
};

// Empty, with errno set, if it fails. It is closed on exec.
Descriptor open_file(const Path& path, int flags, mode_t mode = 0);

using Status = struct stat;

// The same under every name that a file has.
struct FileId {
  dev_t device;
  ino_t inode;

  static FileId of(const Status& status) { return {status.st_dev, status.st_ino}; }
  friend auto operator<=>(const FileId&, const FileId&) = default;
};

std::optional<Status> status_of(int descriptor);
std::optional<Status> status_of(const Path& path);
std::optional<Status> link_status_of(const Path& path);  // a link is not followed

// In nanoseconds from 1970; an earlier time counts as zero.
std::uint64_t modification_time(const Status& status);
// Also counts being put in place by mv, cp -p or tar, which keep an old modification time.
std::uint64_t last_change(const Status& status);
// Whether the two are of one file, with no change to it in between. Two absent ones are.
bool is_unchanged(const std::optional<Status>& before, const std::optional<Status>& after);

// What tells a file from every other that has had its inode. Both are zero for a missing file.
struct Birth {
  std::uint64_t inode = 0;
  std::uint64_t time = 0;  // counted as above, and zero where the file system does not keep it
};
Birth birth_of(int descriptor);
Birth birth_of(const Path& path);

// Also waits on a descriptor that someone else has made non-blocking.
void write_all(int descriptor, ByteView bytes, const std::string& subject);
void wait_until_ready(int descriptor, short events);
// Of a regular file. Returns less than was asked for only at its end.
std::size_t read_at(int descriptor, std::uint64_t offset, MutableBytes out,
                    const std::string& subject);

std::string resolved(const std::string& path);  // absolute, and through any links
std::string resolved_as_far_as_it_exists(const std::string& path);
std::string absolute(const std::string& path);  // by its text alone

std::vector<std::string> names_in(const Path& directory);  // sorted
bool are_one_file(const Path& a, const Path& b);           // as two hard links are

// These are durable when they return.
void sync_directory(const Path& path);
void make_directories(const std::string& path, mode_t mode = 0777);
void rename_without_replacing(const std::string& from, const std::string& to);
// Cuts the file to `keep` bytes first. A failure leaves it at that size.
void append_to_file(const std::string& path, std::uint64_t keep, ByteView bytes);

void remove_file(const Path& path);
// A file, or a directory with all that is in it. It follows no link, and a signal handler may call
// it. Returns false, with errno set, if something is left.
bool remove_all(const Path& path);
// Returns false if `to` exists. The caller syncs its directory.
bool rename_if_free(const Path& from, const Path& to);

}  // namespace cpabe::io
