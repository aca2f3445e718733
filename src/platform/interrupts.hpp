// Temporary files, which a program should remove if a signal ends it.
//
// Signals belong to the whole process, and so does this list. Nothing here installs a handler.
#pragma once

#include "platform/path.hpp"

namespace cpabe::os {

// Holds interrupts back until a new file's name is registered for clean-up.
class HoldInterrupts {
 public:
  HoldInterrupts();
  HoldInterrupts(const HoldInterrupts&) = delete;
  HoldInterrupts& operator=(const HoldInterrupts&) = delete;
  ~HoldInterrupts();
};

// Registers a file or a directory for clean-up while this lives. Make both under a HoldInterrupts.
class RemoveOnInterrupt {
 public:
  explicit RemoveOnInterrupt(Path path);
  RemoveOnInterrupt(const RemoveOnInterrupt&) = delete;
  RemoveOnInterrupt& operator=(const RemoveOnInterrupt&) = delete;
  ~RemoveOnInterrupt();

  const Path& path() const { return path_; }

 private:
  Path path_;
};

}  // namespace cpabe::os
