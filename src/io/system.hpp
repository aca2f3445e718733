// Descriptors, paths and directories.
#pragma once

#include <sys/stat.h>

#include <cerrno>
#include <compare>
#include <optional>
#include <string>
#include <utility>

#include "base/bytes.hpp"
#include "base/error.hpp"

namespace cpabe::io {

// "cannot ACTION: the system's reason", about `subject`, with a hint that suits the reason.
Error system_failure(const char* action, const std::string& subject, int code = errno);

// What write_all throws when a pipe has lost its reader.
struct BrokenPipe : Error {
  explicit BrokenPipe(const Error& error) : Error(error) {}
};

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

using Status = struct stat;

// The same under every name that a file has.
struct FileId {
  dev_t device;
  ino_t inode;

  static FileId of(const Status& status) { return {status.st_dev, status.st_ino}; }
  friend auto operator<=>(const FileId&, const FileId&) = default;
};

std::optional<Status> status_of(int descriptor);
std::optional<Status> status_of(const std::string& path);
std::optional<Status> link_status_of(const std::string& path);  // a link is not followed

// In nanoseconds from 1970; an earlier time counts as zero.
std::uint64_t modification_time(const Status& status);
// Also counts being put in place by mv, cp -p or tar, which keep an old modification time.
std::uint64_t last_change(const Status& status);

// Also waits on a descriptor that someone else has made non-blocking.
void write_all(int descriptor, ByteView bytes, const std::string& subject);
void wait_until_ready(int descriptor, short events);

std::string directory_of(const std::string& path);
std::string name_of(const std::string& path);
std::string join(const std::string& directory, const std::string& name);
std::string resolved(const std::string& path);  // absolute, and through any links

std::vector<std::string> names_in(const std::string& directory);  // sorted
bool are_one_file(const std::string& a, const std::string& b);    // as two hard links are

// These are durable when they return.
void sync_directory(const std::string& path);
void make_directories(const std::string& path, mode_t mode = 0777);
void rename_without_replacing(const std::string& from, const std::string& to);
// Cuts the file to `keep` bytes first. A failure leaves it at that size.
void append_to_file(const std::string& path, std::uint64_t keep, ByteView bytes);

void remove_file(const std::string& path);

// Held until the descriptor is closed or the process dies. Calls `waiting` if it has to wait.
Descriptor lock_directory(const std::string& path, bool exclusive, void (*waiting)());

}  // namespace cpabe::io
