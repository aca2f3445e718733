// Files and directories. A function that returns nothing, false or an empty descriptor leaves the
// cause in errno. The others throw an error that names the file.
#pragma once

#include <cerrno>
#include <compare>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "platform/path.hpp"

namespace cpabe::os {

// "cannot ACTION: the system's reason", about `subject`, with a hint that suits the reason.
Error system_failure(const char* action, const std::string& subject, int code = errno);

// What write_all throws when a pipe has lost its reader.
struct BrokenPipe : Error {
  explicit BrokenPipe(const Error& error) : Error(error) {}
};

// The same under every name that a file has.
struct FileId {
  std::uint64_t device = 0, inode = 0;

  friend auto operator<=>(const FileId&, const FileId&) = default;
};

struct FileTime {
  std::int64_t seconds = 0, nanoseconds = 0;

  // In nanoseconds from 1970; an earlier time counts as zero.
  std::uint64_t count() const {
    return seconds < 0 ? 0 : static_cast<std::uint64_t>(seconds) * 1'000'000'000 + nanoseconds;
  }
};

struct Status {
  enum class Type { regular, directory, link, pipe_or_terminal, disk, other };
  enum class Owner { this_user, administrator, another_user };

  Type type = Type::other;
  FileId id;
  std::uint64_t size = 0, links = 0;
  Owner owner = Owner::this_user;
  unsigned mode = 0;  // the permissions, as chmod(1) takes them in octal
  // The second also counts being put in place by mv, cp -p or tar, which keep the first.
  FileTime modified, changed;

  bool is_regular() const { return type == Type::regular; }
  bool is_directory() const { return type == Type::directory; }
  bool is_link() const { return type == Type::link; }
};

std::optional<Status> status_of(int descriptor);
std::optional<Status> status_of(const Path& path);
std::optional<Status> link_status_of(const Path& path);  // a link is not followed
// The same as status_of, but of the stream that the path may stand for.
std::optional<Status> status_of_input(const Path& path);
std::optional<Status> status_of_output(const Path& path);

bool is_regular_file(const Path& path);
bool is_directory(const Path& path);
bool is_missing(const Path& path);  // for certain, and not just out of reach
bool may_read(const Path& path);
bool may_write(const Path& path);

// Whether the two are of one file, with no change to it in between. Two absent ones are.
bool is_unchanged(const std::optional<Status>& before, const std::optional<Status>& after);

// What tells a file from every other that has had its inode. Both are zero for a missing file.
struct Birth {
  std::uint64_t inode = 0;
  std::uint64_t time = 0;  // as FileTime counts it, and zero where the file system does not keep it
};
Birth birth_of(int descriptor);
Birth birth_of(const Path& path);

enum class Open {
  to_read,
  to_read_unless_special,  // follows no last link, and does not wait for a pipe's writer
  to_write_directly,
  to_sync_directory,
  to_append,  // creates it, for its owner alone
  as_anchor,  // a directory, for a Path
  as_anchor_unless_link,
};
Descriptor open_file(const Path& path, Open how);
Descriptor duplicate(int descriptor);

bool is_terminal(int descriptor);
bool has_input_within(int descriptor, int milliseconds);
// Both also wait on a descriptor that someone else has made non-blocking. The first returns zero
// only at the end.
std::optional<std::size_t> read_some(int descriptor, MutableBytes out);
void write_all(int descriptor, ByteView bytes, const std::string& subject);
// Of a regular file. Returns less than was asked for only at its end.
std::size_t read_at(int descriptor, std::uint64_t offset, MutableBytes out,
                    const std::string& subject);
std::optional<std::uint64_t> position_of(int descriptor);
void seek(int descriptor, std::uint64_t position, const std::string& subject);
// What it gains reads as zeros, and like what a seek has passed over it need take no room.
void set_size(int descriptor, std::uint64_t size, const std::string& subject);
// Throws for a failure that the system reports only when a pipe, a device or a file is closed.
void finish_writing(int descriptor, const std::string& subject);
void drop_from_cache(int descriptor);  // so that the disk itself answers the next read

std::string resolved(const std::string& path);  // absolute, and through any links
std::string resolved_as_far_as_it_exists(const std::string& path);
std::string absolute(const std::string& path);  // by its text alone
// Its last name, in the letter case of the file that it finds.
std::string name_as_stored(const std::string& path);
bool finds_another_name(const Path& path);  // by letter case, or as a short name of Windows
std::optional<std::string> target_of_link(const Path& path);

std::vector<std::string> names_in(const Path& directory);  // sorted
bool are_one_file(const Path& a, const Path& b);           // as two hard links are

// Syncs open files or directories, many of them in much less time than one after another. Returns
// for each the system's error, or zero if it is durable.
std::vector<int> sync_each(std::span<const int> descriptors);

// These are durable when they return.
void sync_directory(const Path& path);
// `mode` is that of the last, and `outer_mode` that of the others that are missing.
void make_directories(const std::string& path, unsigned mode = 0777, unsigned outer_mode = 0777);
void rename_without_replacing(const std::string& from, const std::string& to);
// Cuts the file to `keep` bytes first. A failure leaves it at that size.
void append_to_file(const std::string& path, std::uint64_t keep, ByteView bytes);

// Both return false if something has the name. The caller syncs its directory.
bool make_directory(const Path& path, unsigned mode);
bool make_link(const Path& path, const std::string& target);

void remove_file(const Path& path);
// A file, or a directory with all that is in it. It follows no link, and a signal handler may call
// it.
bool remove_all(const Path& path);
// Returns false if `to` exists. The caller syncs its directory.
bool rename_if_free(const Path& from, const Path& to);

}  // namespace cpabe::os
