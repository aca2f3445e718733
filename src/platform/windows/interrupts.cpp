// Windows runs the handler of Ctrl-C on a thread of its own, so ordinary locks serve.
#include "platform/interrupts.hpp"

#include <atomic>
#include <mutex>
#include <set>

#include "platform/windows/native.hpp"

namespace cpabe::os {
namespace {

// The handler takes it for good, so no thread makes or names a file after that.
std::recursive_mutex interrupt_mutex;
std::set<const Path*> registered;
std::atomic<HANDLE> running_child = nullptr;

BOOL WINAPI undo_and_die(DWORD event) {
  if (const HANDLE child = running_child) {
    if (event == CTRL_C_EVENT) return TRUE;
    TerminateProcess(child, STATUS_CONTROL_C_EXIT);
    WaitForSingleObject(child, 2000);
  }
  interrupt_mutex.lock();
  for (const Path* const path : registered) remove_all(*path);
  windows::restore_console();
  // ExitProcess would run destructors beside the other threads' unfinished work.
  return TerminateProcess(GetCurrentProcess(), STATUS_CONTROL_C_EXIT);
}

}  // namespace

void windows::handle_interrupts() { SetConsoleCtrlHandler(undo_and_die, TRUE); }
void windows::watch_child(HANDLE process) { running_child = process; }

HoldInterrupts::HoldInterrupts() { interrupt_mutex.lock(); }
HoldInterrupts::~HoldInterrupts() { interrupt_mutex.unlock(); }

RemoveOnInterrupt::RemoveOnInterrupt(Path path) : path_(std::move(path)) {
  const HoldInterrupts hold;
  registered.insert(&path_);
}

RemoveOnInterrupt::~RemoveOnInterrupt() {
  const HoldInterrupts hold;
  registered.erase(&path_);
}

}  // namespace cpabe::os
