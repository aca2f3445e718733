// Preloaded into the product by the tests, to make the system misbehave.
//
//   FAULT_DAYS=N        the clock is N days ahead
//   FAULT_KILL_AT=N     SIGKILL just before the N-th call that changes a file
//   FAULT_SIGNAL=N      with that, another signal
//   FAULT_FAIL_AT=N     that call fails with ENOSPC
//   FAULT_NO_TMPFILE=1  there is no O_TMPFILE
//   FAULT_BAD_SECTOR=N  the 4,096 bytes from offset N of any file cannot be read
//   FAULT_TELL_THREADS=1  standard error is told of each thread that starts
//   FAULT_SPOIL_WRITES=1  a bit of each large write is flipped, and the write succeeds
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <string>

namespace {

long setting(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? std::strtol(value, nullptr, 10) : 0;
}

template <class Result, class... Arguments>
Result real(const char* name, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(dlsym(RTLD_NEXT, name))(arguments...);
}

std::atomic<long> calls = 0;

int fail_with(int code) {
  errno = code;
  return -1;
}

template <class Result, class... Arguments>
Result change(const char* name, Arguments... arguments) {
  const long call = ++calls, signal_number = setting("FAULT_SIGNAL");
  if (call == setting("FAULT_KILL_AT")) {
    std::raise(signal_number != 0 ? static_cast<int>(signal_number) : SIGKILL);
  }
  return call == setting("FAULT_FAIL_AT") ? fail_with(ENOSPC) : real<Result>(name, arguments...);
}

bool touches_bad_sector(off_t offset, std::size_t size) {
  const long bad = setting("FAULT_BAD_SECTOR");
  return bad != 0 && offset >= 0 && offset < bad + 4096 && offset + static_cast<off_t>(size) > bad;
}

}  // namespace

// The parameters' names differ from those in the C library's headers, which are reserved.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

ssize_t write(int file, const void* data, size_t size) {
  if (setting("FAULT_SPOIL_WRITES") != 0 && file > 2 && size > 10'000) {
    std::string spoilt(static_cast<const char*>(data), size);
    spoilt[size / 2] ^= 1;
    return change<ssize_t>("write", file, spoilt.data(), size);
  }
  return change<ssize_t>("write", file, data, size);
}
int fsync(int file) { return change<int>("fsync", file); }
int rename(const char* from, const char* to) noexcept { return change<int>("rename", from, to); }

int renameat2(int from_folder, const char* from, int to_folder, const char* to,
              unsigned flags) noexcept {
  return change<int>("renameat2", from_folder, from, to_folder, to, flags);
}

int linkat(int from_folder, const char* from, int to_folder, const char* to, int flags) noexcept {
  return change<int>("linkat", from_folder, from, to_folder, to, flags);
}

int open64(const char* path, int flags, ...) {
  const bool nameless = (flags & O_TMPFILE) == O_TMPFILE;
  std::va_list rest;
  va_start(rest, flags);
  const mode_t mode = nameless || (flags & O_CREAT) != 0 ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  if (nameless && setting("FAULT_NO_TMPFILE") != 0) return fail_with(EOPNOTSUPP);
  return openat(AT_FDCWD, path, flags, mode);
}

ssize_t read(int file, void* data, size_t size) {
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
  if (clock == CLOCK_REALTIME) time->tv_sec += setting("FAULT_DAYS") * 86'400;
  return result;
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
