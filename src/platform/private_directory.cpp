#include "platform/private_directory.hpp"

#include "base/text.hpp"
#include "platform/back_end.hpp"
#include "platform/services.hpp"

namespace cpabe::os {
namespace {

constexpr std::string_view private_prefix = "cpabe-private-", kept_suffix = "-kept";
constexpr std::size_t private_name_bytes = 8;

// A live run holds a lock on its directory.
void remove_abandoned_directories(const std::string& place) {
  if (!may_read(place)) return;
  for (const std::string& name : names_in(place)) {
    if (!name.starts_with(private_prefix) ||
        name.size() != private_prefix.size() + 2 * private_name_bytes) {
      continue;
    }
    const auto status = link_status_of(join(place, name));
    if (!status || !status->is_directory() || status->owner != Status::Owner::this_user) continue;
    if (const Descriptor lock = back_end::try_to_lock_directory(join(place, name))) {
      remove_all(join(place, name));
    }
  }
}

}  // namespace

PrivateDirectory::PrivateDirectory(std::span<const std::string> places) {
  for (const std::string& place : places) {
    const auto status = status_of(place);
    if (!status || !status->is_directory() || !may_write(place)) continue;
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
  if (!make_directory(path_, 0700)) return false;
  lock_ = back_end::try_to_lock_directory(path_);
  const int code = errno;
  if (!link_status_of(path_) || (!lock_ && code == EWOULDBLOCK)) return false;
  // Where nothing can be locked, no other run will remove it either.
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
  if (is_windows) lock_ = Descriptor();  // it renames no directory while its lock is held
  try {
    if (rename_if_free(path_, kept)) path_ = kept;
  } catch (const Error&) {
    // The caller says where the contents are, which is then the old place.
  }
}

}  // namespace cpabe::os
