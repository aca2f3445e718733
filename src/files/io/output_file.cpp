#include "files/io/output_file.hpp"

#include <utility>

#include "base/text.hpp"
#include "platform/files.hpp"
#include "platform/locks.hpp"
#include "platform/metadata.hpp"

namespace cpabe::io {
namespace {

Error already_exists(const os::Path& path) {
  return Error(Reason::output_exists, "already exists").about(printable(path.text()));
}

}  // namespace

bool OutputFile::is_direct(const os::Path& path) {
  if (path.is_stream()) return true;
  if (path.anchor() != nullptr) return false;  // a link or a pipe in a tree must not lead out of it
  const auto status = status_of(path);
  return status && !status->is_regular() && !status->is_directory();
}

void OutputFile::check(const os::Path& path, bool replace) {
  const std::string& text = path.text();
  if (path.is_stream()) return;
  const auto target = status_of(path);
  if (text.empty() || text.ends_with('/') || (target && target->is_directory())) {
    throw Error(Reason::invalid, "is not a name that an output file can have",
                "name a file, not a directory")
        .about(InputFile::shown(text));
  }
  if (target && target->type == os::Status::Type::pipe_or_terminal && is_direct(path)) return;
  os::NewFile::sweep_for(path);
  if (!link_status_of(path)) {
    if (errno != ENOENT) throw os::system_failure("create", text);
  } else if (!replace) {
    throw already_exists(path);
  }
}

OutputFile::OutputFile(os::Path path, const OutputOptions& options)
    : path_(std::move(path)),
      shown_(path_.text() == "-" ? "standard output" : path_.text()),
      options_(options) {
  check(path_, options.replace);
  if (!is_direct(path_)) {
    aside_.emplace(path_, options.secret);
    return;
  }
  const auto stream = path_.output_stream();
  direct_ = stream ? os::duplicate(*stream) : open_file(path_, os::Open::to_write_directly);
  if (!direct_) throw os::system_failure("create", shown_);
}

bool OutputFile::is_terminal() const { return direct_ && os::is_terminal(direct_.get()); }

void OutputFile::write(ByteView bytes) {
  if (elsewhere_ != nullptr) return elsewhere_->write(bytes);
  aside_ ? aside_->write(bytes) : os::write_all(direct_.get(), bytes, shown_);
}

void OutputFile::take_metadata_from(const InputFile& original) {
  os::copy_metadata(original.descriptor(), descriptor(), shown_);
}

void OutputFile::settle() {
  if (!aside_ || std::exchange(settled_, true)) return;
  if (options_.final_mode) aside_->set_mode(*options_.final_mode);
  aside_->sync();
}

void OutputFile::commit(const std::function<void()>& precommit_check) {
  if (direct_) os::finish_writing(direct_.get(), shown_);
  if (!aside_) return;
  settle();

  // A name that is free is taken without a lock, in a way that fails if another run was first.
  while (true) {
    const bool replacing = options_.replace && link_status_of(path_);
    const os::Descriptor lock = replacing ? lock_name(path_) : os::Descriptor();
    if (precommit_check) precommit_check();
    if (replacing) aside_->take_name_over();
    if (replacing || aside_->take_free_name()) break;
    if (!options_.replace) throw already_exists(path_);
  }
  sync_directory(path_.directory());
}

void write_file(const std::string& path, ByteView contents, const OutputOptions& options) {
  OutputFile file(path, options);
  file.write(contents);
  file.commit();
}

void replace_contents(const InputFile& original, ByteView contents) {
  OutputFile file(os::resolved(original.path().text()), {.secret = true, .replace = true});
  file.write(contents);
  file.take_metadata_from(original);
  file.commit([&] { original.require_unchanged(); });
}

}  // namespace cpabe::io
