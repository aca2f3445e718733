#include "platform/posix/signals.hpp"

#include <poll.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>

#include "platform/files.hpp"
#include "platform/posix/extras.hpp"

namespace cpabe::os {
namespace {

// The handlers read these, so they are set before `hidden_terminal`.
termios usual_settings, hidden_settings;
std::string_view current_prompt;
std::atomic<int> hidden_terminal = -1;
struct sigaction outer_suspend_action;
std::atomic<pid_t> running_child = 0;

// A signal that the caller ignores, as nohup does, stays ignored.
void handle(int signal_number, void (*handler)(int)) {
  if (std::signal(signal_number, handler) == SIG_IGN) std::signal(signal_number, SIG_IGN);
}

// What was typed is dropped, or the shell would read it. A suspended job has done this already.
void restore_echo() {
  const int terminal = hidden_terminal;
  if (terminal >= 0 && tcgetpgrp(terminal) == getpgrp())
    tcsetattr(terminal, TCSAFLUSH, &usual_settings);
}

void end_child(pid_t child) {
  constexpr int most_milliseconds = 2000;
  kill(child, SIGTERM);
  for (int waited = 0; waitpid(child, nullptr, WNOHANG) == 0; ++waited) {
    if (waited == most_milliseconds) kill(child, SIGKILL);
    poll(nullptr, 0, 1);
  }
}

void undo_and_die(int signal_number, siginfo_t* origin, void* /*context*/) {
  if (const pid_t child = running_child; child != 0) {
    if (extras::is_from_terminal(*origin) && (signal_number == SIGINT || signal_number == SIGQUIT))
      return;
    end_child(child);
  }
  remove_temporary_files();
  restore_echo();
  std::signal(signal_number, SIG_DFL);
  std::raise(signal_number);
}

// In the background, tcsetattr stops the process until it is in the foreground.
void hide_and_prompt_again(int /*signal_number*/) {
  const int terminal = hidden_terminal, code = errno;
  termios now;
  if (terminal >= 0 && tcdrain(terminal) == 0 && tcgetattr(terminal, &now) == 0 &&
      now.c_lflag != hidden_settings.c_lflag &&
      tcsetattr(terminal, TCSANOW, &hidden_settings) == 0) {
    [[maybe_unused]] const auto best_effort =
        write(terminal, current_prompt.data(), current_prompt.size());
  }
  errno = code;
}

void suspend(int signal_number) {
  restore_echo();
  std::signal(signal_number, SIG_DFL);
  sigset_t own;
  sigemptyset(&own);
  sigaddset(&own, signal_number);
  pthread_sigmask(SIG_UNBLOCK, &own, nullptr);
  std::raise(signal_number);
  std::signal(signal_number, suspend);
  hide_and_prompt_again(signal_number);  // a process without a shell above it is never stopped
}

}  // namespace

void handle_interrupts() {
  struct sigaction action = {}, outer = {};
  action.sa_sigaction = undo_and_die;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  for (const int signal_number : interrupts) {
    sigaction(signal_number, &action, &outer);
    if (outer.sa_handler == SIG_IGN) sigaction(signal_number, &outer, nullptr);
  }
}

WatchedChild::WatchedChild(const std::function<pid_t()>& start) {
  std::signal(SIGCHLD, SIG_DFL);  // if our parent ignores it, the child would leave no status
  running_child = id_ = start();
}

WatchedChild::~WatchedChild() { running_child = 0; }

int WatchedChild::wait() const {
  int status = 0;
  while (waitpid(id_, &status, 0) < 0) {
    if (errno != EINTR) throw system_failure("wait for it", "another program");
  }
  return status;
}

HiddenTyping::HiddenTyping(int terminal, const std::string& prompt) {
  // This stops a background job. Until it is in the foreground, the settings are those of the
  // shell's line editor, in which Enter ends no line.
  while (tcdrain(terminal) != 0 && errno == EINTR) continue;
  if (tcgetattr(terminal, &usual_settings) != 0) throw system_failure("use", "the terminal");
  hidden_settings = usual_settings;
  hidden_settings.c_iflag |= ICRNL;
  hidden_settings.c_lflag = (hidden_settings.c_lflag & ~ECHO) | ECHONL | ICANON;
  current_prompt = prompt;
  hidden_terminal = terminal;
  sigaction(SIGTSTP, nullptr, &outer_suspend_action);
  handle(SIGTSTP, suspend);
  std::signal(SIGCONT, hide_and_prompt_again);
  tcsetattr(terminal, TCSANOW, &hidden_settings);
  [[maybe_unused]] const auto best_effort = write(terminal, prompt.data(), prompt.size());
}

HiddenTyping::~HiddenTyping() {
  std::signal(SIGCONT, SIG_DFL);
  sigaction(SIGTSTP, &outer_suspend_action, nullptr);
  tcsetattr(hidden_terminal, TCSANOW, &usual_settings);
  hidden_terminal = -1;
}

}  // namespace cpabe::os
