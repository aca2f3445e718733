#include "io/output_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

#include "base/text.hpp"
#include "base/transcript.hpp"
#include "io/metadata.hpp"

namespace cpabe::io {
namespace {

constexpr std::string_view temporary_prefix = ".cpabe-tmp-";

// The same for every run, so that a rerun finds it.
std::string temporary_path_for(const std::string& path) {
  const Digest digest = Transcript("temporary-name").text(name_of(path)).digest();
  return join(directory_of(path),
              std::string(temporary_prefix) + to_hex(ByteView(digest).first(8)));
}

bool names(const std::string& path, const Descriptor& file) {
  const auto named = link_status_of(path), opened = status_of(file.get());
  return named && opened && FileId::of(*named) == FileId::of(*opened);
}

// A live writer holds a lock on its temporary file, so one without a lock was left by a dead one.
void remove_if_abandoned(const std::string& path) {
  // NFS locks only what is open for writing, but the file may have got a read-only mode by now.
  constexpr int caution = O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
  Descriptor file(open(path.c_str(), O_WRONLY | caution));
  if (!file && errno == EACCES) file = Descriptor(open(path.c_str(), O_RDONLY | caution));
  if (file && flock(file.get(), LOCK_EX | LOCK_NB) == 0 && names(path, file)) unlink(path.c_str());
}

// /dev/stdout and its like mean a descriptor that the caller has opened, even on a regular file.
std::optional<int> inherited_descriptor(const std::string& path) {
  if (path == "-" || path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  for (const std::string_view prefix : {"/dev/fd/", "/proc/self/fd/"}) {
    const auto number =
        path.starts_with(prefix) ? parse_decimal(path.substr(prefix.size())) : std::nullopt;
    if (number && *number < 1 << 20) return static_cast<int>(*number);
  }
  return std::nullopt;
}

Error already_exists(const std::string& path) {
  return Error(Failure::system, "already exists",
               "add --force to replace it, or choose another name")
      .about(printable(path));
}

}  // namespace

bool OutputFile::is_temporary_name(const std::string& name) {
  return name.starts_with(temporary_prefix);
}

void OutputFile::sweep(const std::string& directory) {
  if (access(join(directory, ".").c_str(), R_OK | W_OK) != 0) return;
  for (const std::string& name : names_in(directory)) {
    if (is_temporary_name(name)) remove_if_abandoned(join(directory, name));
  }
}

bool OutputFile::is_direct(const std::string& path) {
  if (inherited_descriptor(path)) return true;
  const auto status = status_of(path);
  return status && !S_ISREG(status->st_mode) && !S_ISDIR(status->st_mode);
}

void OutputFile::check(const std::string& path, bool replace) {
  if (inherited_descriptor(path)) return;
  const auto target = status_of(path);
  if (path.empty() || path.ends_with('/') || (target && S_ISDIR(target->st_mode))) {
    throw Error(Failure::usage, "is not a name that an output file can have",
                "name a file, not a directory")
        .about(InputFile::shown(path));
  }
  if (target && (S_ISFIFO(target->st_mode) || S_ISCHR(target->st_mode))) return;
  remove_if_abandoned(temporary_path_for(path));
  if (!link_status_of(path)) {
    if (errno != ENOENT) throw system_failure("create", path);
  } else if (!replace) {
    throw already_exists(path);
  }
}

OutputFile::OutputFile(std::string path, const OutputOptions& options)
    : path_(std::move(path)),
      shown_(path_ == "-" ? "standard output" : path_),
      options_(options),
      direct_(is_direct(path_)) {
  check(path_, options.replace);
  if (const auto inherited = inherited_descriptor(path_)) {
    file_ = Descriptor(fcntl(*inherited, F_DUPFD_CLOEXEC, 0));
  } else if (direct_) {
    file_ = Descriptor(open(path_.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY));
  } else {
    open_aside();
  }
  if (!file_) throw system_failure("create", shown_);
}

OutputFile::~OutputFile() {
  if (temporary_) unlink(temporary_->path().c_str());
}

void OutputFile::open_aside() {
  const mode_t mode = options_.secret ? 0600 : 0666;
  // A file with no name leaves nothing behind, however the process ends. Naming it needs /proc.
  if (access("/proc/self/fd", F_OK) == 0) {
    file_ = Descriptor(open(directory_of(path_).c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode));
    if (file_ || (errno != EOPNOTSUPP && errno != EISDIR && errno != EINVAL)) return;
  }
  claim_temporary_name([&](const char* name) {
    file_ = Descriptor(open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
    if (!file_) return false;
    flock(file_.get(), LOCK_EX);
    // Until it was locked, another run could take it for abandoned.
    const bool still_ours = names(name, file_);
    errno = EEXIST;
    return still_ours;
  });
}

void OutputFile::claim_temporary_name(const std::function<bool(const char*)>& create) {
  const HoldInterrupts hold;
  std::string name = temporary_path_for(path_);
  while (!create(name.c_str())) {
    if (errno != EEXIST) throw system_failure("create", shown_);
    // Another run is writing the same output, or another user owns the name.
    std::array<std::uint8_t, 6> random;
    fill_random(random);
    name = temporary_path_for(path_) + "-" + to_hex(random);
  }
  temporary_.emplace(name);
}

std::string OutputFile::path_until_committed() const {
  return temporary_ ? temporary_->path() : "/proc/self/fd/" + std::to_string(file_.get());
}

bool OutputFile::link_as(const char* path) const {
  return linkat(AT_FDCWD, path_until_committed().c_str(), AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

bool OutputFile::is_terminal() const { return isatty(file_.get()) != 0; }

void OutputFile::write(ByteView bytes) {
  write_all(file_.get(), bytes, shown_);
  written_ += bytes.size();
  // Lets the disk work meanwhile, so that little is left for the final sync, which reports errors.
  constexpr std::uint64_t stride = 8 << 20;
  if (!direct_ && written_ - flushed_ >= stride) {
    sync_file_range(file_.get(), static_cast<off_t>(flushed_), stride, SYNC_FILE_RANGE_WRITE);
    flushed_ += stride;
  }
}

void OutputFile::take_metadata_from(const InputFile& original) {
  copy_metadata(original.descriptor(), file_.get(), shown_);
}

void OutputFile::set_modification_time(const timespec& time) {
  const std::array<timespec, 2> times = {{{0, UTIME_OMIT}, time}};
  if (!direct_ && futimens(file_.get(), times.data()) != 0) throw system_failure("write", shown_);
}

void OutputFile::sync() {
  if (fsync(file_.get()) != 0) throw system_failure("sync", shown_);
}

void OutputFile::settle() {
  if (direct_ || std::exchange(settled_, true)) return;
  if (options_.final_mode && fchmod(file_.get(), *options_.final_mode) != 0) {
    throw system_failure("set the mode", shown_);
  }
  sync();
}

FileId OutputFile::commit() {
  const auto status = status_of(file_.get());
  if (!status) throw system_failure("write", shown_);
  if (direct_) {
    if (S_ISBLK(status->st_mode)) sync();
    // NFS reports a failed write only when the file is closed.
    if (close(dup(file_.get())) != 0) throw system_failure("write", shown_);
    return FileId::of(*status);
  }
  settle();

  if (!temporary_ && !link_as(path_.c_str())) {
    if (errno != EEXIST) throw system_failure("create", shown_);
    if (!options_.replace) throw already_exists(path_);
    flock(file_.get(), LOCK_EX);
    claim_temporary_name([&](const char* name) { return link_as(name); });
  }
  if (temporary_ && !options_.replace) {
    rename_without_replacing(temporary_->path(), path_);
  } else if (temporary_ && rename(temporary_->path().c_str(), path_.c_str()) != 0) {
    throw system_failure("replace", shown_);
  }
  temporary_.reset();
  sync_directory(directory_of(path_));
  return FileId::of(*status);
}

void write_file(const std::string& path, ByteView contents, const OutputOptions& options) {
  OutputFile file(path, options);
  file.write(contents);
  file.commit();
}

void replace_contents(const std::string& path, ByteView contents) {
  const InputFile original(path);
  OutputFile file(resolved(path), {.secret = true, .replace = true});
  file.write(contents);
  file.take_metadata_from(original);
  file.commit();
}

}  // namespace cpabe::io
