// Temporary files, which a program should remove if a signal ends it.
//
// Signals belong to the whole process, and so does this list. Nothing here installs a handler.
#pragma once

#include <array>
#include <csignal>

#include "platform/path.hpp"

namespace cpabe::io {

inline constexpr std::array interrupts = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};

// For a handler of those signals, which must then end the process: no thread can write any more.
void remove_temporary_files();

// Blocks those signals until a new file's name is registered for clean-up.
class HoldInterrupts {
 public:
  HoldInterrupts();
  HoldInterrupts(const HoldInterrupts&) = delete;
  HoldInterrupts& operator=(const HoldInterrupts&) = delete;
  ~HoldInterrupts();

 private:
  sigset_t blocked_before_;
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

}  // namespace cpabe::io
