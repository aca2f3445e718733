// All that an operation takes from the program around it.
#pragma once

#include <chrono>
#include <functional>

#include "base/error.hpp"
#include "base/threads.hpp"

namespace cpabe {

namespace ops {
class Memory;
}

class Clock {
 public:
  using Time = std::chrono::sys_time<std::chrono::nanoseconds>;

  // It should tick with the clock that dates files, as CLOCK_REALTIME_COARSE does.
  virtual Time now() const = 0;

 protected:
  ~Clock() = default;
};

struct Context {
  const Clock& clock;
  ThreadBudget& threads;
  // Calls come one at a time, but from any thread.
  std::function<void(const Error&)> on_warning;
  // Is called before a wait for another process that may be long.
  std::function<void()> on_wait = {};
  bool strict = false;
  // For what is worth saying about a result that is right. Any thread may call it.
  std::function<void(const std::string&)> on_note = {};
  ops::Memory* memory =
      nullptr;  // what this user remembers of authorities, if there is a place for it

  void note(const std::string& line) const {
    if (on_note) on_note(line);
  }

  // Throws the warning if the context is strict. So call it before the output that it concerns
  // gets its name.
  void warn(const Error& warning) const {
    if (strict) throw warning.as_error();
    on_warning(warning);
  }
};

}  // namespace cpabe
