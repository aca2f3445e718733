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
  OutputFile(os::Path path, const OutputOptions& options);
  // A direct output that is no file at all, for a program that wants the bytes.
  explicit OutputFile(Sink& elsewhere) : path_(""), elsewhere_(&elsewhere) {}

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

  // The slow part of `commit`, which gives nothing a name. Nothing may be written afterwards.
  void settle();

  // By which it can be read back.
  os::Path path_until_committed() const { return aside_.value().path_until_named(); }

  // Without this, no file appears. With it, the file is durable. `precommit_check` may throw to
  // stop it. From that call until the file has its name, no other run can put anything under that
  // name.
  void commit(const std::function<void()>& precommit_check = {});

 private:
  os::Path path_;
  std::string shown_;
  OutputOptions options_;
  // It has one of these three.
  std::optional<os::NewFile> aside_;
  os::Descriptor direct_;
  Sink* elsewhere_ = nullptr;
  bool settled_ = false;
};

void write_file(const std::string& path, ByteView contents, const OutputOptions& options);

// Atomically, through any link, and keeping the file's metadata. Throws if the file has changed
// since it was opened.
void replace_contents(const InputFile& original, ByteView contents);

}  // namespace cpabe::io
