// A file that is written aside, and gets its name in one step or not at all.
#pragma once

#include <functional>

#include "platform/files.hpp"
#include "platform/interrupts.hpp"

namespace cpabe::os {

class NewFile {
 public:
  // A private one is for its owner alone; otherwise it follows the umask.
  NewFile(Path path, bool is_private);
  ~NewFile();

  static bool is_temporary_name(std::string_view name);
  // Removes what a killed run has left for that name, or anywhere in that directory.
  static void sweep_for(const Path& path);
  static void sweep(const std::string& directory);

  int descriptor() const { return file_.get(); }
  // By which it can be read back.
  Path path_until_named() const;

  void write(ByteView bytes);
  void overwrite_start(ByteView bytes);
  void set_mode(unsigned mode);

  // The first returns false if something has the name. The caller syncs the directory.
  bool take_free_name();
  void take_name_over();

 private:
  void claim_temporary_name(const std::function<bool(const Path&)>& create);

  Path path_;
  Descriptor file_;
  std::optional<RemoveOnInterrupt> temporary_;
  std::uint64_t written_ = 0, flushed_ = 0;
};

}  // namespace cpabe::os
