#include "platform/locks.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sodium/randombytes.h>
#include <sys/file.h>

#include <limits>

#include "base/text.hpp"
#include "platform/files.hpp"

namespace cpabe::io {
namespace {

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

}  // namespace

Descriptor lock_directory(const std::string& path, bool exclusive,
                          const std::function<void()>& waiting) {
  Descriptor directory = open_file(path, O_RDONLY | O_DIRECTORY);
  if (!directory) throw system_failure("open the directory", path);
  const int kind = exclusive ? LOCK_EX : LOCK_SH;
  if (flock(directory.get(), kind | LOCK_NB) == 0) return directory;
  if (errno == EWOULDBLOCK && waiting) waiting();
  while (flock(directory.get(), kind) != 0) {
    if (errno != EINTR) throw system_failure("lock", path);
  }
  return directory;
}

Descriptor lock_name(const Path& path) {
  // A holder has only a look and a rename to do, but anyone who can read a file can lock it.
  constexpr int most_milliseconds = 20'000;
  for (int waited = 0; waited < most_milliseconds;) {
    const auto named = status_of(path);
    if (!named || !S_ISREG(named->st_mode)) return Descriptor();
    Descriptor file = open_file(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    if (!file && errno != ENOENT) throw system_failure("lock", path.text());
    if (file && try_lock(file)) {
      // The last holder may have put another file in its place.
      const auto locked = status_of(file.get()), now = status_of(path);
      if (locked && now && FileId::of(*locked) == FileId::of(*now)) return file;
    }
    file = Descriptor();
    const int pause = 1 + static_cast<int>(randombytes_uniform(8));
    poll(nullptr, 0, pause);
    waited += pause;
  }
  throw Error(Reason::system, "is locked by another program, so it was left as it is",
              "run this again once that program has finished")
      .about(printable(path.text()));
}

}  // namespace cpabe::io
