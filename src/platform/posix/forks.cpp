#include "platform/forks.hpp"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <thread>

namespace cpabe::os {
namespace {

// Counters, since a child cannot safely reset a mutex or a condition that others were waiting on.
// Each side counts itself in before it looks at the other, so at least one of them sees that.
constinit std::atomic<unsigned> delays_held = 0, forks_under_way = 0;

void wait_for_zero(const std::atomic<unsigned>& count) {
  while (count != 0) std::this_thread::sleep_for(std::chrono::microseconds(100));
}

void before_fork() {
  ++forks_under_way;
  wait_for_zero(delays_held);
}

void after_fork_in_parent() { --forks_under_way; }
void after_fork_in_child() { delays_held = forks_under_way = 0; }

}  // namespace

void ForkDelay::hold() {
  static pthread_once_t registered = PTHREAD_ONCE_INIT;
  pthread_once(&registered,
               [] { pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child); });
  while (!is_held_) {
    wait_for_zero(forks_under_way);
    ++delays_held;
    is_held_ = forks_under_way == 0;
    if (!is_held_) --delays_held;
  }
}

bool ForkDelay::release() {
  if (!is_held_) return false;
  is_held_ = false;
  --delays_held;
  return true;
}

}  // namespace cpabe::os
