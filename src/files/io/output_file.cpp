#include "files/io/output_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

#include "base/text.hpp"
#include "base/transcript.hpp"
#include "platform/locks.hpp"
#include "platform/metadata.hpp"

namespace cpabe::io {
namespace {

constexpr std::size_t digest_bytes = 8, random_bytes = 6;

// The same for every run, so that a rerun finds it.
Path temporary_path_for(const Path& path, const std::string& suffix = {}) {
  const Digest digest = Transcript("temporary-name").text(name_of(path.text())).digest();
  const std::string name = to_hex(ByteView(digest).first(digest_bytes)) + suffix;
  return path.beside(
      join(directory_of(path.text()), std::string(OutputFile::temporary_prefix) + name));
}

// Someone's own file may have the prefix, and must not be swept away.
bool is_our_temporary_name(std::string_view name) {
  if (!name.starts_with(OutputFile::temporary_prefix)) return false;
  name.remove_prefix(OutputFile::temporary_prefix.size());
  return name.find_first_not_of("0123456789abcdef-") == name.npos &&
         (name.size() == 2 * digest_bytes || name.size() == 2 * (digest_bytes + random_bytes) + 1);
}

bool names(const Path& path, const Descriptor& file) {
  const auto named = link_status_of(path), opened = status_of(file.get());
  return named && opened && FileId::of(*named) == FileId::of(*opened);
}

void try_to_remove(const Path& path) { unlinkat(path.base(), path.relative(), 0); }

// A live writer holds a lock on its temporary file, so one without a lock was left by a dead one.
void remove_if_abandoned(const Path& path) {
  // NFS locks only what is open for writing, but the file may have got a read-only mode by now.
  constexpr int caution = O_NOFOLLOW | O_NONBLOCK;
  Descriptor file = open_file(path, O_WRONLY | caution);
  if (!file && errno == EACCES) file = open_file(path, O_RDONLY | caution);
  if (file && flock(file.get(), LOCK_EX | LOCK_NB) == 0 && names(path, file)) try_to_remove(path);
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

Error already_exists(const Path& path) {
  return Error(Reason::output_exists, "already exists").about(printable(path.text()));
}

}  // namespace

void OutputFile::sweep(const std::string& directory) {
  if (access(join(directory, ".").c_str(), R_OK | W_OK) != 0) return;
  for (const std::string& name : names_in(directory)) {
    if (is_our_temporary_name(name)) remove_if_abandoned(join(directory, name));
  }
}

bool OutputFile::is_direct(const Path& path) {
  if (inherited_descriptor(path.text())) return true;
  if (path.is_anchored()) return false;  // a link or a pipe in a tree must not lead out of it
  const auto status = status_of(path);
  return status && !S_ISREG(status->st_mode) && !S_ISDIR(status->st_mode);
}

void OutputFile::check(const Path& path, bool replace) {
  const std::string& text = path.text();
  if (inherited_descriptor(text)) return;
  const auto target = status_of(path);
  if (text.empty() || text.ends_with('/') || (target && S_ISDIR(target->st_mode))) {
    throw Error(Reason::invalid, "is not a name that an output file can have",
                "name a file, not a directory")
        .about(InputFile::shown(text));
  }
  if (target && (S_ISFIFO(target->st_mode) || S_ISCHR(target->st_mode)) && is_direct(path)) return;
  remove_if_abandoned(temporary_path_for(path));
  if (!link_status_of(path)) {
    if (errno != ENOENT) throw system_failure("create", text);
  } else if (!replace) {
    throw already_exists(path);
  }
}

OutputFile::OutputFile(Path path, const OutputOptions& options)
    : path_(std::move(path)),
      shown_(path_.is_standard_stream() ? "standard output" : path_.text()),
      options_(options),
      direct_(is_direct(path_)) {
  check(path_, options.replace);
  if (const auto inherited = inherited_descriptor(path_.text())) {
    file_ = Descriptor(fcntl(*inherited, F_DUPFD_CLOEXEC, 0));
  } else if (direct_) {
    file_ = open_file(path_, O_WRONLY | O_NOCTTY);
  } else {
    open_aside();
  }
  if (!file_) throw system_failure("create", shown_);
}

OutputFile::~OutputFile() {
  if (temporary_) try_to_remove(temporary_->path());
}

void OutputFile::open_aside() {
  const mode_t mode = options_.secret ? 0600 : 0666;
  // A file with no name leaves nothing behind, however the process ends. Naming it needs /proc.
  if (access("/proc/self/fd", F_OK) == 0) {
    file_ = open_file(path_.directory(), O_TMPFILE | O_WRONLY, mode);
    if (file_ || (errno != EOPNOTSUPP && errno != EISDIR && errno != EINVAL)) return;
  }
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

void OutputFile::claim_temporary_name(const std::function<bool(const Path&)>& create) {
  const HoldInterrupts hold;
  Path name = temporary_path_for(path_);
  while (!create(name)) {
    if (errno != EEXIST) throw system_failure("create", shown_);
    // Another run is writing the same output, or another user owns the name.
    std::array<std::uint8_t, random_bytes> random;
    fill_random(random);
    name = temporary_path_for(path_, "-" + to_hex(random));
  }
  temporary_.emplace(name);
}

Path OutputFile::path_until_committed() const {
  return temporary_ ? temporary_->path() : "/proc/self/fd/" + std::to_string(file_.get());
}

bool OutputFile::link_as(const Path& path) const {
  return linkat(AT_FDCWD, path_until_committed().relative(), path.base(), path.relative(),
                AT_SYMLINK_FOLLOW) == 0;
}

bool OutputFile::is_terminal() const { return isatty(file_.get()) != 0; }

void OutputFile::write(ByteView bytes) {
  if (elsewhere_ != nullptr) return elsewhere_->write(bytes);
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

void OutputFile::overwrite_start(ByteView bytes) {
  if (lseek(file_.get(), 0, SEEK_SET) != 0) throw system_failure("write", shown_);
  write_all(file_.get(), bytes, shown_);
  if (lseek(file_.get(), 0, SEEK_END) < 0) throw system_failure("write", shown_);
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

bool OutputFile::take_free_name() {
  if (temporary_) return rename_if_free(temporary_->path(), path_);
  if (link_as(path_)) return true;
  if (errno != EEXIST) throw system_failure("create", shown_);
  return false;
}

void OutputFile::take_name_over() {
  if (!temporary_) {
    flock(file_.get(), LOCK_EX);
    claim_temporary_name([&](const Path& name) { return link_as(name); });
  }
  const Path& from = temporary_.value().path();
  if (renameat(from.base(), from.relative(), path_.base(), path_.relative()) != 0) {
    throw system_failure("replace", shown_);
  }
}

FileId OutputFile::commit(const std::function<void()>& last_look) {
  if (elsewhere_ != nullptr) return {};
  const auto status = status_of(file_.get());
  if (!status) throw system_failure("write", shown_);
  if (direct_) {
    if (S_ISBLK(status->st_mode)) sync();
    // NFS reports a failed write only when the file is closed.
    if (close(dup(file_.get())) != 0) throw system_failure("write", shown_);
    return FileId::of(*status);
  }
  settle();

  // A name that is free is taken without a lock, in a way that fails if another run was first.
  while (true) {
    const bool replacing = options_.replace && link_status_of(path_);
    const Descriptor lock = replacing ? lock_name(path_) : Descriptor();
    if (last_look) last_look();
    if (replacing) take_name_over();
    if (replacing || take_free_name()) break;
    if (!options_.replace) throw already_exists(path_);
  }
  temporary_.reset();
  sync_directory(path_.directory());
  return FileId::of(*status);
}

void write_file(const std::string& path, ByteView contents, const OutputOptions& options) {
  OutputFile file(path, options);
  file.write(contents);
  file.commit();
}

void replace_contents(const InputFile& original, ByteView contents) {
  OutputFile file(resolved(original.path().text()), {.secret = true, .replace = true});
  file.write(contents);
  file.take_metadata_from(original);
  file.commit([&] { original.require_unchanged(); });
}

}  // namespace cpabe::io
