// An output that appears whole or not at all: written aside, synced, and only then given its name.
#pragma once

#include <optional>

#include "io/input_file.hpp"
#include "io/interrupts.hpp"

namespace cpabe::io {

struct OutputOptions {
  bool secret = false;  // born with mode 0600; otherwise it follows the umask
  bool replace = false;
  std::optional<mode_t> final_mode = {};
};

class OutputFile final : public Sink {
 public:
  // Standard output ("-"), a pipe and a device are written directly.
  OutputFile(std::string path, const OutputOptions& options);
  ~OutputFile() override;

  // Throws what the constructor would for something in the way, and removes what a killed run left.
  static void check(const std::string& path, bool replace);
  // Removes all that killed runs have left in a directory, as far as it can.
  static void sweep(const std::string& directory);
  static bool is_direct(const std::string& path);
  static bool is_temporary_name(const std::string& name);

  bool is_terminal() const;
  void write(ByteView bytes) override;

  // Owner, group, mode, ACLs and extended attributes. Throws unless all can be kept.
  void take_metadata_from(const InputFile& original);
  void set_modification_time(const timespec& time);

  // The slow part of `commit`, which gives nothing a name. Nothing may be written afterwards.
  void settle();

  // By which it can be read back.
  std::string path_until_committed() const;

  // Without this, no file appears. With it, the file is durable.
  FileId commit();

 private:
  void sync();
  void open_aside();
  void claim_temporary_name(const std::function<bool(const char*)>& create);
  bool link_as(const char* path) const;

  std::string path_, shown_;
  OutputOptions options_;
  Descriptor file_;
  bool direct_, settled_ = false;
  std::optional<RemoveOnInterrupt> temporary_;
  std::uint64_t written_ = 0, flushed_ = 0;
};

void write_file(const std::string& path, ByteView contents, const OutputOptions& options);

// Atomically, through any link, and keeping the file's metadata.
void replace_contents(const std::string& path, ByteView contents);

}  // namespace cpabe::io
