// Preloaded into the product by the tests, to make the system misbehave. A step is a call that
// makes, writes, syncs, closes, renames or removes a file.
//
//   FAULT_LOG=FILE        each step's name is appended there, with ! after the one at fault
//   FAULT_INODES=1        with that, a colon and the inode of its file follow a name
//   FAULT_FAIL_AT=N       step N fails with ENOSPC, and so does every later write
//   FAULT_ERROR=N         with that, step N alone fails with this error
//   FAULT_KILL_AT=N       SIGKILL comes just before step N
//   FAULT_SIGNAL=N        with that, another signal
//   FAULT_AFTER=1         with that, just after the step
//   FAULT_NO_TMPFILE=N    there is no O_TMPFILE; from 2, no renameat2 either; from 3, no hard links
//   FAULT_DIRTY=N         N KiB wait to be written on this machine, and every file system is ext4
//   FAULT_SHORT=N         reads and writes move N bytes at most, and every third is interrupted
//   FAULT_BAD_SECTOR=N    the 4,096 bytes from offset N of any file cannot be read
//   FAULT_SPOIL_WRITES=1  a bit of each large write is flipped, and the write succeeds
//   FAULT_TELL_THREADS=1  standard error is told of each thread that starts
//   FAULT_DAYS=N          the clock is N days ahead
//   FAULT_TICK=N          and it gains N seconds each time that it is read
//   FAULT_KILL_NAMED=GLOB SIGKILL comes just after a file has got such a name
//   FAULT_FOLD=NAME       as on a file system that ignores case, every spelling of NAME is that one
//
// A write that fails or is killed has written its first half.
#include <dlfcn.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <linux/magic.h>
#include <pthread.h>
#include <strings.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <string>
#include <utility>

namespace {

long setting(const char* name, long otherwise = 0) {
  const char* const value = std::getenv(name);
  return value != nullptr ? std::strtol(value, nullptr, 10) : otherwise;
}

template <class Result, class... Arguments>
Result real(const char* name, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(dlsym(RTLD_NEXT, name))(arguments...);
}

std::atomic<long> steps = 0, transfers = 0, ticks = 0;
std::atomic<bool> disk_is_full = false;

thread_local unsigned long long subject = 0;  // the inode of the next step

void concern(int directory, const char* path = "") {
  struct stat status;
  if (setting("FAULT_INODES") != 0 && fstatat(directory, path, &status, AT_EMPTY_PATH) == 0)
    subject = status.st_ino;
}

const char* folded(const char* path) {
  const char* const name = std::getenv("FAULT_FOLD");
  return name != nullptr && strcasecmp(path, name) == 0 ? name : path;
}

int fail_with(long code) {
  errno = static_cast<int>(code);
  return -1;
}

void record(const std::string& name) {
  const char* const path = std::getenv("FAULT_LOG");
  if (path == nullptr) return;
  const int file = real<int>("openat64", AT_FDCWD, path, O_WRONLY | O_APPEND | O_CREAT, 0666);
  syscall(SYS_write, file, (name + "\n").c_str(), name.size() + 1);
  syscall(SYS_close, file);
}

// `begin` is as much of the call as happens although it fails or is killed.
template <class Call, class Begin>
auto step(const char* name, Call call, Begin begin) -> decltype(call()) {
  const long number = ++steps;
  const bool at_fault = number == setting("FAULT_FAIL_AT") || number == setting("FAULT_KILL_AT");
  const auto inode = std::exchange(subject, 0);
  record(name + (inode != 0 ? ":" + std::to_string(inode) : "") + (at_fault ? "!" : ""));
  if (number == setting("FAULT_FAIL_AT")) {
    begin();
    disk_is_full = setting("FAULT_ERROR", ENOSPC) == ENOSPC;
    return fail_with(setting("FAULT_ERROR", ENOSPC));
  }
  if (number != setting("FAULT_KILL_AT")) return call();
  const int signal_number = static_cast<int>(setting("FAULT_SIGNAL", SIGKILL));
  if (setting("FAULT_AFTER") == 0) {
    if (signal_number == SIGKILL) begin();
    kill(getpid(), signal_number);
  }
  const auto result = call();
  if (setting("FAULT_AFTER") != 0) kill(getpid(), signal_number);
  return result;
}

template <class... Arguments>
int change_as(const char* step_name, const char* name, Arguments... arguments) {
  const auto call = [&] { return real<int>(name, arguments...); };
  return step(step_name, call, [] {});
}

template <class... Arguments>
int change(const char* name, Arguments... arguments) {
  return change_as(name, name, arguments...);
}

int open_at(int directory, const char* path, int flags, std::va_list rest) {
  path = folded(path);
  const bool nameless = (flags & O_TMPFILE) == O_TMPFILE;
  if (!nameless && (flags & O_CREAT) == 0) return real<int>("openat64", directory, path, flags);
  if (nameless && setting("FAULT_NO_TMPFILE") != 0) return fail_with(EOPNOTSUPP);
  return change_as("create", "openat64", directory, path, flags, va_arg(rest, mode_t));
}

bool is_interrupted(std::size_t& size) {
  const auto most = static_cast<std::size_t>(setting("FAULT_SHORT"));
  if (most != 0) size = std::min(size, most);
  return most != 0 && ++transfers % 3 == 0;
}

bool touches_bad_sector(off_t offset, std::size_t size) {
  const long bad = setting("FAULT_BAD_SECTOR");
  return bad != 0 && offset >= 0 && offset < bad + 4096 && offset + static_cast<off_t>(size) > bad;
}

}  // namespace

// The parameters' names differ from those in the C library's headers, which are reserved.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

int open64(const char* path, int flags, ...) {
  std::va_list rest;
  va_start(rest, flags);
  const int file = open_at(AT_FDCWD, path, flags, rest);
  va_end(rest);
  return file;
}

int openat64(int directory, const char* path, int flags, ...) {
  std::va_list rest;
  va_start(rest, flags);
  const int file = open_at(directory, path, flags, rest);
  va_end(rest);
  return file;
}

ssize_t write(int file, const void* data, size_t size) {
  if (file == 2) return real<ssize_t>("write", file, data, size);  // the tests read the messages
  if (disk_is_full) return fail_with(ENOSPC);
  if (is_interrupted(size)) return fail_with(EINTR);
  std::string bytes(static_cast<const char*>(data), size);
  if (setting("FAULT_SPOIL_WRITES") != 0 && file > 2 && size > 10'000) bytes[size / 2] ^= 1;
  const auto first = [&](size_t count) {
    return real<ssize_t>("write", file, bytes.data(), count);
  };
  const auto whole = [&] { return first(size); };
  concern(file);
  return step("write", whole, [&] { first(size / 2); });
}

int close(int file) {
  const auto call = [&] { return real<int>("close", file); };
  if ((fcntl(file, F_GETFL) & O_ACCMODE) == O_RDONLY) return call();
  concern(file);
  return step("close", call, call);
}

int fsync(int file) {
  struct stat status;
  const bool of_directory = fstat(file, &status) == 0 && S_ISDIR(status.st_mode);
  const auto call = [&] { return real<int>("fsync", file); };
  concern(file);
  return step(of_directory ? "fsync-directory" : "fsync", call, [] {});
}

int syncfs(int file) noexcept { return change("syncfs", file); }

// Only waiting reports a failure.
int sync_file_range(int file, off64_t offset, off64_t size, unsigned flags) {
  if (flags == SYNC_FILE_RANGE_WRITE)
    return real<int>("sync_file_range", file, offset, size, flags);
  concern(file);
  return change_as("confirm", "sync_file_range", file, offset, size, flags);
}

int fstatfs64(int file, struct statfs64* system) noexcept {
  const int result = real<int>("fstatfs64", file, system);
  if (setting("FAULT_DIRTY", -1) >= 0) system->f_type = EXT4_SUPER_MAGIC;
  return result;
}

FILE* fopen64(const char* path, const char* mode) {
  static std::string report =
      "\nDirty: " + std::to_string(setting("FAULT_DIRTY")) + " kB\nWriteback: 0 kB\n";
  return setting("FAULT_DIRTY", -1) >= 0 && std::string(path) == "/proc/meminfo"
             ? fmemopen(report.data(), report.size(), "r")
             : real<FILE*>("fopen64", path, mode);
}

int renameat2(int from_directory, const char* from, int to_directory, const char* to,
              unsigned flags) noexcept {
  if (setting("FAULT_NO_TMPFILE") >= 2) return fail_with(EINVAL);
  concern(from_directory, from);
  return change("renameat2", from_directory, from, to_directory, to, flags);
}

// Following a link is for naming a nameless file. Without that, it stands in for renameat2.
int linkat(int from_directory, const char* from, int to_directory, const char* to,
           int flags) noexcept {
  if (flags == 0 && setting("FAULT_NO_TMPFILE") >= 3) return fail_with(EPERM);
  concern(from_directory, from);
  const int result = change_as(flags == 0 ? "link" : "linkat", "linkat", from_directory, from,
                               to_directory, folded(to), flags);
  const char* const pattern = std::getenv("FAULT_KILL_NAMED");
  if (pattern != nullptr && fnmatch(pattern, to, 0) == 0) kill(getpid(), SIGKILL);
  return result;
}

int renameat(int from_directory, const char* from, int to_directory, const char* to) noexcept {
  concern(from_directory, from);
  return change_as("rename", "renameat", from_directory, from, to_directory, folded(to));
}

int unlinkat(int directory, const char* path, int flags) noexcept {
  concern(directory, path);
  return change_as("unlink", "unlinkat", directory, folded(path), flags);
}

int mkdir(const char* path, mode_t mode) noexcept { return change("mkdir", path, mode); }
int mkdirat(int directory, const char* path, mode_t mode) noexcept {
  return change_as("mkdir", "mkdirat", directory, folded(path), mode);
}
int symlinkat(const char* target, int directory, const char* path) noexcept {
  return change("symlinkat", target, directory, folded(path));
}
int fstatat64(int directory, const char* path, struct stat64* status, int flags) noexcept {
  return real<int>("fstatat64", directory, folded(path), status, flags);
}
ssize_t readlinkat(int directory, const char* path, char* target, size_t size) noexcept {
  return real<ssize_t>("readlinkat", directory, folded(path), target, size);
}
int faccessat(int directory, const char* path, int wanted, int flags) noexcept {
  return real<int>("faccessat", directory, folded(path), wanted, flags);
}
int ftruncate64(int file, off64_t size) noexcept { return change("ftruncate64", file, size); }
int fchmod(int file, mode_t mode) noexcept { return change("fchmod", file, mode); }
int fchmodat(int directory, const char* path, mode_t mode, int flags) noexcept {
  return change("fchmodat", directory, path, mode, flags);
}
int fchown(int file, uid_t user, gid_t group) noexcept {
  return change("fchown", file, user, group);
}
int futimens(int file, const timespec times[2]) noexcept { return change("futimens", file, times); }
int utimensat(int directory, const char* path, const timespec times[2], int flags) noexcept {
  return change("utimensat", directory, folded(path), times, flags);
}
int fremovexattr(int file, const char* name) noexcept { return change("fremovexattr", file, name); }

int fsetxattr(int file, const char* name, const void* value, size_t size, int flags) noexcept {
  return change("fsetxattr", file, name, value, size, flags);
}

ssize_t read(int file, void* data, size_t size) {
  if (is_interrupted(size)) return fail_with(EINTR);
  return touches_bad_sector(lseek(file, 0, SEEK_CUR), size)
             ? fail_with(EIO)
             : real<ssize_t>("read", file, data, size);
}

ssize_t pread64(int file, void* data, size_t size, off64_t offset) {
  return touches_bad_sector(offset, size) ? fail_with(EIO)
                                          : real<ssize_t>("pread64", file, data, size, offset);
}

int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*start)(void*),
                   void* argument) noexcept {
  if (setting("FAULT_TELL_THREADS") != 0) std::fputs("a thread starts\n", stderr);
  return real<int>("pthread_create", thread, attributes, start, argument);
}

int clock_gettime(clockid_t clock, timespec* time) noexcept {
  const int result = real<int>("clock_gettime", clock, time);
  if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE)
    time->tv_sec += setting("FAULT_DAYS") * 86'400 + setting("FAULT_TICK") * ++ticks;
  return result;
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
