#include "platform/private_directory.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>

#include "base/text.hpp"
#include "platform/posix/native.hpp"

namespace cpabe::os {
namespace {

constexpr std::string_view private_prefix = "cpabe-private-", kept_suffix = "-kept";
constexpr std::size_t private_name_bytes = 8;

// A live run holds a lock on its directory.
void remove_abandoned_directories(const std::string& place) {
  if (access(place.c_str(), R_OK) != 0) return;
  for (const std::string& name : names_in(place)) {
    if (!name.starts_with(private_prefix) ||
        name.size() != private_prefix.size() + 2 * private_name_bytes) {
      continue;
    }
    const Descriptor directory = open_file(join(place, name), O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    const auto status = status_of(directory.get());
    if (status && status->owner == Status::Owner::this_user &&
        flock(directory.get(), LOCK_EX | LOCK_NB) == 0) {
      remove_all(join(place, name));
    }
  }
}

}  // namespace

PrivateDirectory::PrivateDirectory(std::span<const std::string> places) {
  for (const std::string& place : places) {
    const auto status = status_of(place);
    if (!status || !status->is_directory() || access(place.c_str(), W_OK) != 0) continue;
    remove_abandoned_directories(place);
    while (!try_to_create(place)) continue;
    return;
  }
  throw Error(Reason::no_private_place, "none of these directories can hold the plaintext: " +
                                            printable(joined(places, ", ")));
}

// Returns false if another run took it for abandoned before it was locked.
bool PrivateDirectory::try_to_create(const std::string& place) {
  std::array<std::uint8_t, private_name_bytes> random;
  fill_random(random);
  path_ = join(place, std::string(private_prefix) + to_hex(random));
  const HoldInterrupts hold;
  if (mkdir(path_.c_str(), 0700) != 0) throw system_failure("make the directory", path_);
  lock_ = open_file(path_, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  if (const int code = errno; !lock_ && code != ENOENT) {
    remove_all(path_);
    throw system_failure("open the directory", path_, code);
  }
  flock(lock_.get(), LOCK_EX);
  if (!link_status_of(path_)) return false;
  removal_.emplace(path_);
  return true;
}

PrivateDirectory::~PrivateDirectory() {
  if (removal_) remove_all(path_);
}

void PrivateDirectory::remove() {
  if (!remove_all(path_)) throw system_failure("remove this directory of plaintext", path_);
  removal_.reset();
}

void PrivateDirectory::keep() {
  const HoldInterrupts hold;
  removal_.reset();
  const std::string kept = path_ + std::string(kept_suffix);
  if (renameat(AT_FDCWD, path_.c_str(), AT_FDCWD, kept.c_str()) == 0) path_ = kept;
}

}  // namespace cpabe::os
