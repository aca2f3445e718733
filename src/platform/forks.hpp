// A fork copies only the thread that calls it, so the child would find the others' locks held for
// ever, and their work half done.
#pragma once

namespace cpabe::os {

// While this is held, a fork by any thread waits. So it must not be held while the program's own
// code runs, which may fork, or may wait for the thread that does.
class ForkDelay {
 public:
  ForkDelay() = default;
  ForkDelay(const ForkDelay&) = delete;
  ForkDelay& operator=(const ForkDelay&) = delete;
  ~ForkDelay() { release(); }

  // Any thread may call these, one at a time. The second returns whether it was held.
  void hold();
  bool release();

 private:
  bool is_held_ = false;
};

}  // namespace cpabe::os
