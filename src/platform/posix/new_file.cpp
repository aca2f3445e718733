#include "platform/new_file.hpp"

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>

#include "platform/back_end.hpp"
#include "platform/posix/extras.hpp"
#include "platform/posix/native.hpp"

namespace cpabe::os {
namespace {

bool names(const Path& path, const Descriptor& file) {
  const auto named = link_status_of(path), opened = status_of(file.get());
  return named && opened && named->id == opened->id;
}

void try_to_remove(const Path& path) { unlinkat(base_of(path), path.relative(), 0); }

}  // namespace

// A live writer holds a lock on its temporary file, so one without a lock was left by a dead one.
void back_end::remove_if_abandoned(const Path& path) {
  // NFS locks only what is open for writing, but the file may have got a read-only mode by now.
  constexpr int caution = O_NOFOLLOW | O_NONBLOCK;
  Descriptor file = open_file(path, O_WRONLY | caution);
  if (!file && errno == EACCES) file = open_file(path, O_RDONLY | caution);
  if (file && flock(file.get(), LOCK_EX | LOCK_NB) == 0 && names(path, file)) try_to_remove(path);
}

NewFile::NewFile(Path path, bool is_private) : path_(std::move(path)) {
  const mode_t mode = is_private ? 0600 : 0666;
  // A file with no name leaves nothing behind, however the process ends.
  file_ = extras::open_unnamed(path_.directory(), mode);
  if (file_) return;
  if (errno != EOPNOTSUPP) throw system_failure("create", path_.text());
  claim_temporary_name([&](const Path& name) {
    file_ = open_file(name, O_WRONLY | O_CREAT | O_EXCL, mode);
    if (!file_) return false;
    flock(file_.get(), LOCK_EX);
    // Until it was locked, another run could take it for abandoned.
    const bool still_ours = names(name, file_);
    errno = EEXIST;
    return still_ours;
  });
  if (is_private) extras::drop_inherited_access(temporary_.value().path());
}

NewFile::~NewFile() {
  if (temporary_) try_to_remove(temporary_->path());
}

Path NewFile::path_until_named() const {
  return temporary_ ? temporary_->path() : Path(extras::path_of_unnamed(file_.get()), nullptr);
}

void NewFile::write(ByteView bytes) {
  write_all(file_.get(), bytes, path_.text());
  written_ += bytes.size();
  // Lets the disk work meanwhile, so that little is left for the final sync, which reports errors.
  constexpr std::uint64_t stride = 8 << 20;
  if (written_ - flushed_ >= stride) {
    extras::start_writing_back(file_.get(), flushed_, stride);
    flushed_ += stride;
  }
}

void NewFile::overwrite_start(ByteView bytes) {
  if (lseek(file_.get(), 0, SEEK_SET) != 0) throw system_failure("write", path_.text());
  write_all(file_.get(), bytes, path_.text());
  if (lseek(file_.get(), 0, SEEK_END) < 0) throw system_failure("write", path_.text());
}

void NewFile::set_mode(unsigned mode) {
  if (fchmod(file_.get(), mode) != 0) throw system_failure("set the mode", path_.text());
}

bool NewFile::take_free_name() {
  if (!temporary_) {
    if (extras::link_unnamed(file_.get(), path_)) return true;
    if (errno != EEXIST) throw system_failure("create", path_.text());
    return false;
  }
  if (!rename_if_free(temporary_->path(), path_)) return false;
  temporary_.reset();
  flock(file_.get(), LOCK_UN);  // or lock_name might wait for it
  return true;
}

void NewFile::take_name_over() {
  if (!temporary_) {
    flock(file_.get(), LOCK_EX);
    claim_temporary_name([&](const Path& name) { return extras::link_unnamed(file_.get(), name); });
  }
  const Path& from = temporary_.value().path();
  if (renameat(base_of(from), from.relative(), base_of(path_), path_.relative()) != 0) {
    throw system_failure("replace", path_.text());
  }
  temporary_.reset();
  flock(file_.get(), LOCK_UN);
}

}  // namespace cpabe::os
