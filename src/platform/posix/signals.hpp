// What the process undoes when a signal ends or suspends it.
#pragma once

#include <sys/types.h>

#include <array>
#include <csignal>
#include <functional>
#include <string>

namespace cpabe::os {

inline constexpr std::array interrupts = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};

// For a handler of those signals, which must then end the process: no thread can write any more.
void remove_temporary_files();

// An interrupt then removes temporary files, and gives the terminal its echo back.
void handle_interrupts();

// A child process. While it runs, Ctrl-C and Ctrl-\ at the terminal are its business alone, since
// editors use those keys. Any other interrupt ends the child first, so that it writes no more.
class WatchedChild {
 public:
  // Call it under a HoldInterrupts.
  explicit WatchedChild(const std::function<pid_t()>& start);
  WatchedChild(const WatchedChild&) = delete;
  WatchedChild& operator=(const WatchedChild&) = delete;
  ~WatchedChild();

  int wait() const;  // returns the status, as waitpid(2) gives it

 private:
  pid_t id_;
};

// Shows a prompt, and while this lives the terminal does not echo. It waits until the process is in
// the foreground. After a suspension it hides typing again, and repeats the prompt.
class HiddenTyping {
 public:
  HiddenTyping(int terminal, const std::string& prompt);
  HiddenTyping(const HiddenTyping&) = delete;
  HiddenTyping& operator=(const HiddenTyping&) = delete;
  ~HiddenTyping();
};

}  // namespace cpabe::os
