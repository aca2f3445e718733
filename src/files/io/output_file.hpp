// An output that appears whole or not at all: written aside, synced, and only then given its name.
#pragma once

#include <optional>

#include "files/io/input_file.hpp"
#include "platform/interrupts.hpp"

namespace cpabe::io {

struct OutputOptions {
  bool secret = false;  // created with mode 0600; otherwise it follows the umask
  bool replace = false;
  std::optional<mode_t> final_mode = {};
};

class OutputFile final : public Sink {
 public:
  // Standard output ("-"), a pipe and a device are written directly.
  OutputFile(Path path, const OutputOptions& options);
  // A direct output that is no file at all, for a program that wants the bytes.
  explicit OutputFile(Sink& elsewhere) : path_(""), direct_(true), elsewhere_(&elsewhere) {}
  ~OutputFile() override;

  // Throws what the constructor would for something in the way, and removes what a killed run left.
  static void check(const Path& path, bool replace);
  // Removes all that killed runs have left in a directory, as far as it can.
  static void sweep(const std::string& directory);
  static bool is_direct(const Path& path);

  // The name of every temporary file begins so.
  static constexpr std::string_view temporary_prefix = ".cpabe-tmp-";

  bool is_direct() const { return direct_; }
  const Path& path() const { return path_; }
  bool is_terminal() const;
  int descriptor() const { return file_.get(); }

  void write(ByteView bytes) override;
  // Not for a direct output.
  void overwrite_start(ByteView bytes);

  // Owner, group, mode, ACLs and extended attributes. Throws unless all can be kept.
  void take_metadata_from(const InputFile& original);

  // The slow part of `commit`, which gives nothing a name. Nothing may be written afterwards.
  void settle();

  // By which it can be read back.
  Path path_until_committed() const;

  // Without this, no file appears. With it, the file is durable. `last_look` may throw to stop it.
  // From that call until the file has its name, no other run can put anything under that name.
  FileId commit(const std::function<void()>& last_look = {});

 private:
  void sync();
  void open_aside();
  void claim_temporary_name(const std::function<bool(const Path&)>& create);
  bool link_as(const Path& path) const;
  bool take_free_name();
  void take_name_over();

  Path path_;
  std::string shown_;
  OutputOptions options_;
  Descriptor file_;
  bool direct_, settled_ = false;
  Sink* elsewhere_ = nullptr;
  std::optional<RemoveOnInterrupt> temporary_;
  std::uint64_t written_ = 0, flushed_ = 0;
};

void write_file(const std::string& path, ByteView contents, const OutputOptions& options);

// Atomically, through any link, and keeping the file's metadata. Throws if the file has changed
// since it was opened.
void replace_contents(const InputFile& original, ByteView contents);

}  // namespace cpabe::io
