#include "platform/new_file.hpp"

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>

#include "base/text.hpp"
#include "base/transcript.hpp"
#include "platform/posix/extras.hpp"
#include "platform/posix/native.hpp"

namespace cpabe::os {
namespace {

constexpr std::string_view temporary_prefix = ".cpabe-tmp-";
constexpr std::size_t digest_bytes = 8, random_bytes = 6;

// The same for every run, so that a rerun finds it.
Path temporary_path_for(const Path& path, const std::string& suffix = {}) {
  const Digest digest = Transcript("temporary-name").text(name_of(path.text())).digest();
  const std::string name = to_hex(ByteView(digest).first(digest_bytes)) + suffix;
  return path.beside(join(directory_of(path.text()), std::string(temporary_prefix) + name));
}

bool names(const Path& path, const Descriptor& file) {
  const auto named = link_status_of(path), opened = status_of(file.get());
  return named && opened && named->id == opened->id;
}

void try_to_remove(const Path& path) { unlinkat(base_of(path), path.relative(), 0); }

// A live writer holds a lock on its temporary file, so one without a lock was left by a dead one.
void remove_if_abandoned(const Path& path) {
  // NFS locks only what is open for writing, but the file may have got a read-only mode by now.
  constexpr int caution = O_NOFOLLOW | O_NONBLOCK;
  Descriptor file = open_file(path, O_WRONLY | caution);
  if (!file && errno == EACCES) file = open_file(path, O_RDONLY | caution);
  if (file && flock(file.get(), LOCK_EX | LOCK_NB) == 0 && names(path, file)) try_to_remove(path);
}

}  // namespace

// Someone's own file may have the prefix, and must not be swept away.
bool NewFile::is_temporary_name(std::string_view name) {
  if (!name.starts_with(temporary_prefix)) return false;
  name.remove_prefix(temporary_prefix.size());
  return name.find_first_not_of("0123456789abcdef-") == name.npos &&
         (name.size() == 2 * digest_bytes || name.size() == 2 * (digest_bytes + random_bytes) + 1);
}

void NewFile::sweep_for(const Path& path) { remove_if_abandoned(temporary_path_for(path)); }

void NewFile::sweep(const std::string& directory) {
  if (access(join(directory, ".").c_str(), R_OK | W_OK) != 0) return;
  for (const std::string& name : names_in(directory)) {
    if (is_temporary_name(name)) remove_if_abandoned(join(directory, name));
  }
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
}

NewFile::~NewFile() {
  if (temporary_) try_to_remove(temporary_->path());
}

void NewFile::claim_temporary_name(const std::function<bool(const Path&)>& create) {
  const HoldInterrupts hold;
  Path name = temporary_path_for(path_);
  while (!create(name)) {
    if (errno != EEXIST) throw system_failure("create", path_.text());
    // Another run is writing the same output, or another user owns the name.
    std::array<std::uint8_t, random_bytes> random;
    fill_random(random);
    name = temporary_path_for(path_, "-" + to_hex(random));
  }
  temporary_.emplace(name);
}

Path NewFile::path_until_named() const {
  return temporary_ ? temporary_->path() : Path(extras::path_of_unnamed(file_.get()), nullptr);
}

bool NewFile::link_as(const Path& path) const {
  return linkat(AT_FDCWD, path_until_named().relative(), base_of(path), path.relative(),
                AT_SYMLINK_FOLLOW) == 0;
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
    if (link_as(path_)) return true;
    if (errno != EEXIST) throw system_failure("create", path_.text());
    return false;
  }
  if (!rename_if_free(temporary_->path(), path_)) return false;
  temporary_.reset();
  return true;
}

void NewFile::take_name_over() {
  if (!temporary_) {
    flock(file_.get(), LOCK_EX);
    claim_temporary_name([&](const Path& name) { return link_as(name); });
  }
  const Path& from = temporary_.value().path();
  if (renameat(base_of(from), from.relative(), base_of(path_), path_.relative()) != 0) {
    throw system_failure("replace", path_.text());
  }
  temporary_.reset();
}

}  // namespace cpabe::os
