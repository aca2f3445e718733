#include "cli/ui/child.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.hpp"
#include "platform/signals.hpp"
#include "platform/interrupts.hpp"
#include "platform/files.hpp"

namespace cpabe::cli {
namespace {

// `output` is a descriptor for its standard output, or negative.
pid_t start_child(Strings arguments, int output) {
  std::vector<char*> pointers;
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);

  // It must not inherit the signals that we block or ignore.
  sigset_t none, ignored;
  sigemptyset(&none);
  sigemptyset(&ignored);
  sigaddset(&ignored, SIGPIPE);
  sigaddset(&ignored, SIGXFSZ);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setsigdefault(&attributes, &ignored);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (output >= 0) posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  pid_t child = 0;
  const int code =
      posix_spawnp(&child, pointers[0], &actions, &attributes, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (code == 0) return child;
  throw Error(Reason::system, io::system_failure("run it", "", code).what(),
              "check that it is installed, and on PATH")
      .about(printable(arguments[0]));
}

void read_to_the_end(int descriptor, std::string& text) {
  std::array<char, 4096> buffer;
  for (ssize_t count = 0; (count = read(descriptor, buffer.data(), buffer.size())) != 0;) {
    if (count < 0 && errno != EINTR) throw io::system_failure("read", "a pipe");
    if (count > 0) text.append(buffer.data(), static_cast<std::size_t>(count));
  }
}

}  // namespace

int run_child(const Strings& arguments, std::string* output) {
  std::array<int, 2> ends = {-1, -1};
  if (output != nullptr && pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw io::system_failure("create", "a pipe");
  }
  const io::Descriptor reading(ends[0]);
  std::optional<WatchedChild> child;
  {
    const io::Descriptor writing(ends[1]);
    const io::HoldInterrupts hold;
    child.emplace([&] { return start_child(arguments, writing.get()); });
  }
  if (output != nullptr) read_to_the_end(reading.get(), *output);
  const int status = child->wait();
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

Strings private_places() {
  return {from_environment("XDG_RUNTIME_DIR").value_or(""), "/dev/shm",
          from_environment("TMPDIR").value_or(""), "/tmp"};
}

}  // namespace cpabe::cli
