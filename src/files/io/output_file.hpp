// An output that appears whole or not at all: written aside, synced, and only then given its name.
#pragma once

#include <optional>

#include "files/io/input_file.hpp"
#include "platform/new_file.hpp"

namespace cpabe::io {

struct OutputOptions {
  bool secret = false;  // created with mode 0600; otherwise it follows the umask
  bool replace = false;
  std::optional<unsigned> final_mode = {};
};

class OutputFile final : public Sink {
 public:
  // Standard output ("-"), a pipe and a device are written directly.
  OutputFile(const os::Path& path, const OutputOptions& options)
      : OutputFile(checked(path, options.replace), options, is_direct(path)) {}
  // For a caller that has asked both `check` and `is_direct`.
  OutputFile(os::Path path, const OutputOptions& options, bool direct);

  // Throws what the constructor would for something in the way, and removes what a killed run left.
  static void check(const os::Path& path, bool replace);
  static bool is_direct(const os::Path& path);

  bool is_direct() const { return !aside_; }
  const os::Path& path() const { return path_; }
  bool is_terminal() const;
  int descriptor() const { return aside_ ? aside_->descriptor() : direct_.get(); }

  void write(ByteView bytes) override;
  // Not for a direct output.
  void overwrite_start(ByteView bytes) { aside_.value().overwrite_start(bytes); }

  // Owner, group, mode, ACLs and extended attributes. Throws unless all can be kept.
  void take_metadata_from(const InputFile& original);

  // By which it can be read back.
  os::Path path_until_committed() const { return aside_.value().path_until_named(); }

  // Without this, no file appears. With it, the file is durable. `precommit_check` may throw to
  // stop it. From that call until the file has its name, no other run can put anything under that
  // name.
  void commit(const std::function<void()>& precommit_check = {});

  // The three steps of `commit`. Nothing may be written after the first, which the second does if
  // it is left out. Only after the last is the file durable.
  void sync_contents();
  void take_name(const std::function<void()>& precommit_check = {});
  void sync_name();

  // The first and the last step for many files at once, which is much faster. A file's failure is
  // thrown by its own next step. The second passes over those that have no name.
  static void sync_contents_of(std::span<OutputFile* const> files);
  static void sync_names_of(std::span<OutputFile* const> files);
  // How many may be open at a time, if each comes with so many descriptors besides its own.
  static std::size_t most_at_once(unsigned other_descriptors = 0);

 private:
  enum class Stage { written, synced, named, durable };

  static os::Path checked(const os::Path& path, bool replace) {
    check(path, replace);
    return path;
  }

  os::Path path_;
  std::string shown_;
  OutputOptions options_;
  // It has one of these two.
  std::optional<os::NewFile> aside_;
  os::Descriptor direct_;
  Stage stage_ = Stage::written;
  // The system reports a failed write only once, so a second sync must not be believed.
  std::optional<Error> failure_;
};

void write_file(const std::string& path, ByteView contents, const OutputOptions& options);

// Atomically, through any link, and keeping the file's metadata. Throws if the file has changed
// since it was opened.
void replace_contents(const InputFile& original, ByteView contents);

}  // namespace cpabe::io
