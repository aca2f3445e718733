// A new file has a temporary name, but is marked for deletion until it gets its own. So Windows
// removes it however the process ends, and no other program can open it meanwhile.
#include "platform/new_file.hpp"

#include "base/text.hpp"
#include "platform/metadata.hpp"
#include "platform/windows/native.hpp"

namespace cpabe::os {

using namespace windows;

namespace {

bool is_remote(HANDLE file) {
  FILE_REMOTE_PROTOCOL_INFO protocol{};
  return GetFileInformationByHandleEx(file, FileRemoteProtocolInfo, &protocol, sizeof protocol) !=
         0;
}

}  // namespace

// Only a loss of power leaves one, or on a network drive a kill.
void back_end::remove_if_abandoned(const Path& path) {
  const Descriptor file = open(
      path,
      {.access = DELETE, .options = FILE_NON_DIRECTORY_FILE, .follows_link = false, .sharing = 0});
  if (file) delete_when_closed(handle_of(file.get()));
}

NewFile::NewFile(Path path, bool is_private) : path_(std::move(path)) {
  if (!native_name(path_)) throw system_failure("create", path_.text());
  claim_temporary_name([&](const Path& name) {
    constexpr ACCESS_MASK needed = GENERIC_READ | GENERIC_WRITE | DELETE;
    // A share may let its users write files, but not change their ACLs.
    for (const ACCESS_MASK access :
         {needed | WRITE_DAC | WRITE_OWNER, needed | WRITE_DAC, needed}) {
      file_ = open(name, {.access = access,
                          .disposition = FILE_CREATE,
                          .options = FILE_NON_DIRECTORY_FILE,
                          .is_private = is_private});
      if (file_ || errno != EACCES) break;
    }
    if (!file_ && errno == EBUSY) errno = EEXIST;
    // A server would refuse to write a file that has the mark.
    return file_ &&
           (is_remote(handle_of(file_.get())) || delete_when_closed(handle_of(file_.get())));
  });
}

NewFile::~NewFile() {
  if (temporary_) delete_when_closed(handle_of(file_.get()));
}

Path NewFile::path_until_named() const {
  delete_when_closed(handle_of(file_.get()), false);
  return temporary_.value().path();
}

void NewFile::write(ByteView bytes) { write_all(file_.get(), bytes, path_.text()); }

void NewFile::overwrite_start(ByteView bytes) {
  const auto end = position_of(file_.get());
  if (!end) throw system_failure("write", path_.text());
  seek(file_.get(), 0, path_.text());
  write(bytes);
  seek(file_.get(), std::max<std::uint64_t>(*end, bytes.size()), path_.text());
}

void NewFile::set_mode(unsigned mode) {
  if (!os::set_mode(file_.get(), mode) && errno != EINVAL)
    throw system_failure("set the mode", path_.text());
}

bool NewFile::take_free_name() {
  const HANDLE file = handle_of(file_.get());
  if (!patiently([&] {
        const HoldInterrupts hold;
        return delete_when_closed(file, false) && rename(file, path_, false);
      })) {
    if (errno != EEXIST) throw system_failure("create", path_.text());
    return false;
  }
  temporary_.reset();
  return true;
}

void NewFile::take_name_over() {
  const HANDLE file = handle_of(file_.get());
  const auto seen = link_status_of(path_);
  bool has_waited = false;
  const auto attempt = [&] {
    // The program that we have waited for may have been an editor that was saving.
    if (std::exchange(has_waited, true) && !is_unchanged(seen, link_status_of(path_))) {
      throw Error(Reason::changed_meanwhile,
                  "was changed by another program, so it was left as it is")
          .about(printable(path_.text()));
    }
    const HoldInterrupts hold;
    return delete_when_closed(file, false) && rename(file, path_, true);
  };
  if (!patiently(attempt)) throw system_failure("replace", path_.text());
  temporary_.reset();
}

}  // namespace cpabe::os
