#include "files/io/output_file.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "base/text.hpp"
#include "platform/files.hpp"
#include "platform/locks.hpp"
#include "platform/metadata.hpp"
#include "platform/threads.hpp"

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

OutputFile::OutputFile(os::Path path, const OutputOptions& options, bool direct)
    : path_(std::move(path)),
      shown_(path_.text() == "-" ? "standard output" : path_.text()),
      options_(options) {
  if (!direct) {
    aside_.emplace(path_, options.secret);
    return;
  }
  const auto stream = path_.output_stream();
  direct_ = stream ? os::duplicate(*stream) : open_file(path_, os::Open::to_write_directly);
  if (!direct_) throw os::system_failure("create", shown_);
}

bool OutputFile::is_terminal() const { return direct_ && os::is_terminal(direct_.get()); }

void OutputFile::write(ByteView bytes) {
  aside_ ? aside_->write(bytes) : os::write_all(direct_.get(), bytes, shown_);
}

void OutputFile::take_metadata_from(const InputFile& original) {
  os::copy_metadata(original.descriptor(), descriptor(), shown_);
}

void OutputFile::commit(const std::function<void()>& precommit_check) {
  take_name(precommit_check);
  sync_name();
}

void OutputFile::sync_contents() {
  sync_contents_of(std::array{this});
  if (failure_) throw Error(*failure_);
}

void OutputFile::take_name(const std::function<void()>& precommit_check) {
  if (direct_) os::finish_writing(direct_.get(), shown_);
  if (!aside_) return;
  sync_contents();

  // A name that is free is taken without a lock, in a way that fails if another run was first.
  while (true) {
    const bool replacing = options_.replace && link_status_of(path_);
    const os::Descriptor lock = replacing ? lock_name(path_) : os::Descriptor();
    if (precommit_check) precommit_check();
    if (replacing) aside_->take_name_over();
    if (replacing || aside_->take_free_name()) break;
    if (!options_.replace) throw already_exists(path_);
  }
  stage_ = Stage::named;
}

void OutputFile::sync_name() {
  if (failure_) throw Error(*failure_);
  if (stage_ != Stage::named) return;
  sync_directory(path_.directory());
  stage_ = Stage::durable;
}

void OutputFile::sync_contents_of(std::span<OutputFile* const> files) {
  std::vector<OutputFile*> unsynced;
  std::vector<int> descriptors;
  for (OutputFile* const file : files) {
    if (!file->aside_ || file->stage_ != Stage::written) continue;
    file->stage_ = Stage::synced;
    try {
      if (const auto mode = file->options_.final_mode) file->aside_.value().set_mode(*mode);
      unsynced.push_back(file);
      descriptors.push_back(file->descriptor());
    } catch (const Error& error) {
      file->failure_ = error;
    }
  }
  const std::vector<int> errors = os::sync_each(descriptors);
  for (std::size_t i = 0; i < errors.size(); ++i) {
    if (errors[i] != 0)
      unsynced[i]->failure_ = os::system_failure("sync", unsynced[i]->shown_, errors[i]);
  }
}

void OutputFile::sync_names_of(std::span<OutputFile* const> files) {
  std::map<os::FileId, std::vector<OutputFile*>> by_directory;
  for (OutputFile* const file : files) {
    if (file->stage_ != Stage::named) continue;
    if (const auto status = status_of(file->path_.directory()))
      by_directory[status->id].push_back(file);
  }
  // A directory that cannot be opened or synced in this way is left to `sync_name`.
  std::vector<std::pair<os::Descriptor, std::span<OutputFile* const>>> opened;
  std::vector<int> descriptors;
  for (const auto& [id, named] : by_directory) {
    os::Descriptor directory = open_file(named[0]->path_.directory(), os::Open::to_sync_directory);
    if (!directory) continue;
    descriptors.push_back(directory.get());
    opened.emplace_back(std::move(directory), named);
  }
  const std::vector<int> errors = os::sync_each(descriptors);
  for (std::size_t i = 0; i < errors.size(); ++i) {
    if (errors[i] == EINVAL) continue;
    for (OutputFile* const file : opened[i].second) {
      file->stage_ = Stage::durable;
      if (errors[i] != 0)
        file->failure_ = os::system_failure("sync", file->path_.directory().text(), errors[i]);
    }
  }
}

std::size_t OutputFile::most_at_once(unsigned other_descriptors) {
  // Each has its file open, and for a moment its directory. An interrupt can remove 1,024 names.
  constexpr std::uint64_t for_each_file = 2, for_the_rest = 8, most = 512;
  const std::uint64_t spare = std::max(os::spare_descriptors(), for_the_rest) - for_the_rest;
  return static_cast<std::size_t>(
      std::clamp<std::uint64_t>(spare / (for_each_file + other_descriptors), 1, most));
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
