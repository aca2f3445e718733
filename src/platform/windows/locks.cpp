// Windows cannot lock a directory, and on some file systems a file that is open cannot be replaced.
// So each lock is a hidden file of its own, which others cannot open, and which goes when it is
// closed.
#include "platform/locks.hpp"

#include <sodium/randombytes.h>

#include "base/text.hpp"
#include "platform/windows/native.hpp"

namespace cpabe::os {

using namespace windows;

namespace {

Descriptor try_to_take(const Path& lock, bool exclusive) {
  Descriptor file =
      open(lock, {.access = DELETE | (exclusive ? ACCESS_MASK{FILE_WRITE_DATA} : FILE_READ_DATA),
                  .disposition = FILE_OPEN_IF,
                  .options = FILE_NON_DIRECTORY_FILE | FILE_DELETE_ON_CLOSE,
                  .follows_link = false,
                  .sharing = FILE_SHARE_DELETE | (exclusive ? 0 : ULONG{FILE_SHARE_READ}),
                  .attributes = FILE_ATTRIBUTE_HIDDEN | FILE_ATTRIBUTE_TEMPORARY});
  if (file) status_of(file.get());  // so that to remove its directory can close it
  return file;
}

DWORD pause() {
  const DWORD milliseconds = 1 + randombytes_uniform(16);
  Sleep(milliseconds);
  return milliseconds;
}

}  // namespace

Descriptor lock_directory(const std::string& path, bool exclusive,
                          const std::function<void()>& waiting) {
  Descriptor directory = open_file(path, Open::as_anchor);
  if (!directory) throw system_failure("open the directory", path);
  for (bool has_waited = false;; pause()) {
    if (Descriptor lock = try_to_take(join(path, lock_prefix), exclusive)) return lock;
    // Whoever may only read there can have no lock, and changes nothing.
    if (errno == EACCES || errno == EROFS) return directory;
    if (errno != EBUSY) throw system_failure("lock", path);
    if (!std::exchange(has_waited, true) && waiting) waiting();
  }
}

Descriptor back_end::try_to_lock_directory(const std::string& path) {
  Descriptor lock = try_to_take(join(path, lock_prefix), true);
  if (!lock && errno == EBUSY) errno = EWOULDBLOCK;
  return lock;
}

// By the file's number, since its name has many spellings.
Descriptor lock_name(const Path& path) {
  constexpr DWORD most_milliseconds = 20'000;
  for (DWORD waited = 0; waited < most_milliseconds; waited += pause()) {
    const auto named = status_of(path);
    if (!named || !named->is_regular()) return Descriptor();
    const std::string name = std::string(lock_prefix) + "-" + std::to_string(named->id.inode);
    Descriptor lock = try_to_take(path.beside(join(directory_of(path.text()), name)), true);
    if (!lock && errno != EBUSY) throw system_failure("lock", path.text());
    // The last holder may have put another file in its place.
    if (lock && status_of(path).value_or(Status()).id == named->id) return lock;
  }
  throw back_end::locked_for_too_long(path);
}

}  // namespace cpabe::os
