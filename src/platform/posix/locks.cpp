#include "platform/locks.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sodium/randombytes.h>
#include <sys/file.h>

#include "platform/back_end.hpp"
#include "platform/posix/extras.hpp"
#include "platform/posix/native.hpp"

namespace cpabe::os {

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

Descriptor back_end::try_to_lock_directory(const std::string& path) {
  Descriptor directory = open_file(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  return directory && flock(directory.get(), LOCK_EX | LOCK_NB) == 0 ? std::move(directory)
                                                                     : Descriptor();
}

Descriptor lock_name(const Path& path) {
  // A holder has only a look and a rename to do, but anyone who can read a file can lock it.
  constexpr int most_milliseconds = 20'000;
  for (int waited = 0; waited < most_milliseconds;) {
    const auto named = status_of(path);
    if (!named || !named->is_regular()) return Descriptor();
    Descriptor file = open_file(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    if (!file && errno != ENOENT) throw system_failure("lock", path.text());
    if (file && extras::try_lock(file)) {
      // The last holder may have put another file in its place.
      const auto locked = status_of(file.get()), now = status_of(path);
      if (locked && now && locked->id == now->id) return file;
    }
    file = Descriptor();
    const int pause = 1 + static_cast<int>(randombytes_uniform(8));
    poll(nullptr, 0, pause);
    waited += pause;
  }
  throw back_end::locked_for_too_long(path);
}

}  // namespace cpabe::os
