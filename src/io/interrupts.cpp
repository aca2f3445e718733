#include "io/interrupts.hpp"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <mutex>

namespace cpabe::io {
namespace {

constexpr std::array interrupts = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};

std::array<std::atomic<const char*>, 256> doomed_paths;
std::atomic<int> hidden_terminal = -1;
termios terminal_settings;
std::atomic<bool> dying = false;
std::atomic<int> holds = 0;

// Other threads run on while the handler sweeps. They must neither free a path nor go on to write.
void wait_if_dying() {
  while (dying) pause();
}

void undo_and_die(int signal_number) {
  dying = true;
  while (holds != 0) poll(nullptr, 0, 1);  // those are other threads': a holder takes no signal
  for (const auto& slot : doomed_paths) {
    if (const char* const path = slot.load()) unlink(path);
  }
  if (hidden_terminal >= 0) tcsetattr(hidden_terminal, TCSAFLUSH, &terminal_settings);
  std::signal(signal_number, SIG_DFL);
  std::raise(signal_number);
}

void watch_signals() {
  static std::once_flag once;
  std::call_once(once, [] {
    for (const int signal_number : interrupts) {
      // One that the caller ignores, as nohup does, stays ignored.
      if (std::signal(signal_number, undo_and_die) == SIG_IGN) std::signal(signal_number, SIG_IGN);
    }
  });
}

void replace_slot(const char* from, const char* to) {
  for (auto& slot : doomed_paths) {
    const char* expected = from;
    if (slot.compare_exchange_strong(expected, to)) return;
  }
}

}  // namespace

HoldInterrupts::HoldInterrupts() {
  watch_signals();
  sigset_t held;
  sigemptyset(&held);
  for (const int signal_number : interrupts) sigaddset(&held, signal_number);
  pthread_sigmask(SIG_BLOCK, &held, &blocked_before_);
  ++holds;
  if (!dying) return;
  --holds;
  wait_if_dying();
}

HoldInterrupts::~HoldInterrupts() {
  --holds;
  wait_if_dying();
  pthread_sigmask(SIG_SETMASK, &blocked_before_, nullptr);
}

RemoveOnInterrupt::RemoveOnInterrupt(std::string path) : path_(std::move(path)) {
  replace_slot(nullptr, path_.c_str());
}

RemoveOnInterrupt::~RemoveOnInterrupt() {
  replace_slot(path_.c_str(), nullptr);
  wait_if_dying();
}

HiddenTyping::HiddenTyping(int terminal) {
  if (tcgetattr(terminal, &terminal_settings) != 0) return;
  watch_signals();
  hidden_terminal = terminal;
  termios hidden = terminal_settings;
  hidden.c_lflag = (hidden.c_lflag & ~ECHO) | ECHONL;
  tcsetattr(terminal, TCSANOW, &hidden);
}

HiddenTyping::~HiddenTyping() {
  if (hidden_terminal >= 0) tcsetattr(hidden_terminal, TCSANOW, &terminal_settings);
  hidden_terminal = -1;
}

}  // namespace cpabe::io
