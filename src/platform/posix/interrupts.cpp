#include "platform/interrupts.hpp"

#include <poll.h>
#include <unistd.h>

#include <atomic>

#include "platform/files.hpp"
#include "platform/posix/signals.hpp"

namespace cpabe::os {
namespace {

std::array<std::atomic<const Path*>, 1024> registered;
std::atomic<bool> dying = false;
std::atomic<int> holds = 0;
thread_local int own_holds = 0;
thread_local sigset_t blocked_before;

// Other threads run on while the handler sweeps. They must neither free a path nor go on to write.
void wait_if_dying() {
  while (dying) pause();
}

void replace_slot(const Path* from, const Path* to) {
  for (auto& slot : registered) {
    const Path* expected = from;
    if (slot.compare_exchange_strong(expected, to)) return;
  }
}

}  // namespace

void remove_temporary_files() {
  dying = true;
  while (holds != 0) poll(nullptr, 0, 1);  // those are other threads': a holder takes no signal
  for (const auto& slot : registered) {
    if (const Path* const path = slot.load()) remove_all(*path);
  }
}

HoldInterrupts::HoldInterrupts() {
  if (own_holds++ != 0) return;
  sigset_t held;
  sigemptyset(&held);
  for (const int signal_number : interrupts) sigaddset(&held, signal_number);
  pthread_sigmask(SIG_BLOCK, &held, &blocked_before);
  ++holds;
  if (!dying) return;
  --holds;
  wait_if_dying();
}

HoldInterrupts::~HoldInterrupts() {
  if (--own_holds != 0) return;
  --holds;
  wait_if_dying();
  pthread_sigmask(SIG_SETMASK, &blocked_before, nullptr);
}

RemoveOnInterrupt::RemoveOnInterrupt(Path path) : path_(std::move(path)) {
  replace_slot(nullptr, &path_);
}

RemoveOnInterrupt::~RemoveOnInterrupt() {
  replace_slot(&path_, nullptr);
  wait_if_dying();
}

}  // namespace cpabe::os
