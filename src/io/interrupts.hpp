// What must be undone if a signal ends the process.
#pragma once

#include <termios.h>

#include <csignal>
#include <string>

namespace cpabe::io {

// While this lives, an interrupt waits: for a file that is being made, and is not yet known below.
class HoldInterrupts {
 public:
  HoldInterrupts();
  HoldInterrupts(const HoldInterrupts&) = delete;
  HoldInterrupts& operator=(const HoldInterrupts&) = delete;
  ~HoldInterrupts();

 private:
  sigset_t blocked_before_;
};

// While this lives, an interrupt removes the file. Make both under a HoldInterrupts.
class RemoveOnInterrupt {
 public:
  explicit RemoveOnInterrupt(std::string path);
  RemoveOnInterrupt(const RemoveOnInterrupt&) = delete;
  RemoveOnInterrupt& operator=(const RemoveOnInterrupt&) = delete;
  ~RemoveOnInterrupt();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

// While this lives the terminal does not echo. An interrupt turns that back on.
class HiddenTyping {
 public:
  explicit HiddenTyping(int terminal);
  HiddenTyping(const HiddenTyping&) = delete;
  HiddenTyping& operator=(const HiddenTyping&) = delete;
  ~HiddenTyping();
};

}  // namespace cpabe::io
