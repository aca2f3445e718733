#include "platform/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <utility>

#include "base/text.hpp"
#include "platform/interrupts.hpp"
#include "platform/posix/extras.hpp"
#include "platform/posix/signals.hpp"

extern char** environ;  // NOLINT(readability-redundant-declaration): only glibc declares it

namespace cpabe::os {
namespace {

// What SIGPIPE and SIGXFSZ did before prepare_process had them ignored.
void (*outer_pipe_action)(int) = SIG_DFL;
void (*outer_size_action)(int) = SIG_DFL;

std::vector<char*> pointers_to(std::vector<std::string>& arguments) {
  std::vector<char*> pointers;
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  return pointers;
}

Error cannot_run(const std::string& program, int code) {
  return Error(Reason::system, system_failure("run it", "", code).what(),
               code == E2BIG ? "give it fewer or shorter arguments and variables"
                             : "check that it is installed, executable, and on PATH")
      .about(printable(program));
}

// `output` is a descriptor for its standard output, or negative.
pid_t start_child(std::vector<std::string> arguments, int output, bool shows_errors) {
  const std::vector<char*> pointers = pointers_to(arguments);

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
  if (!shows_errors)
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  const int code =
      posix_spawnp(&child, pointers[0], &actions, &attributes, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (code == 0) return child;
  throw cannot_run(arguments[0], code);
}

void read_to_the_end(int descriptor, std::string& text) {
  for (Bytes buffer(std::size_t{1} << 16);;) {
    const auto count = read_some(descriptor, buffer);
    if (!count) throw system_failure("read", "a pipe");
    if (*count == 0) return;
    text += text_of(ByteView(buffer).first(*count));
  }
}

int run(const std::vector<std::string>& arguments, std::string* output, bool shows_errors) {
  std::array<int, 2> ends = {-1, -1};
  if (output != nullptr && !extras::make_pipe(ends)) {
    throw system_failure("create", "a pipe");
  }
  const Descriptor reading(ends[0]);
  std::optional<WatchedChild> child;
  {
    const Descriptor writing(ends[1]);
    const HoldInterrupts hold;
    child.emplace([&] { return start_child(arguments, writing.get(), shows_errors); });
  }
  if (output != nullptr) read_to_the_end(reading.get(), *output);
  const int status = child->wait();
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

}  // namespace

std::vector<std::string> command_line(int count, char** arguments) {
  if (count < 1) return {""};
  extras::started_as = arguments[0];
  return {arguments, arguments + count};
}

std::string program_name(std::string_view path) { return name_of(path); }

std::optional<std::string> usual_editor() { return "vi"; }

int run_child(const std::vector<std::string>& arguments, std::string* output) {
  return run(arguments, output, true);
}

std::optional<std::string> output_of(const std::vector<std::string>& arguments) {
  std::string output;
  try {
    return run(arguments, &output, false) == 0 ? std::optional(output) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

int run_typed_command(const std::string& command, const std::string& path) {
  // Where it can, the command takes the shell's place, so that it gets the signals meant for it.
  // Otherwise the shell must outlive the keys that editors use.
  const bool is_simple = command.find_first_of(";&|(){}\n") == command.npos &&
                         command.find('=') >= command.find(' ', command.find_first_not_of(' '));
  const std::string start = is_simple ? "exec " : "trap : INT QUIT; ";
  return run_child({"/bin/sh", "-c", start + command + " \"$@\"", "sh", path});
}

NotStarted become(std::vector<std::string> arguments, const EnvironmentChanges& changes) {
  std::vector<char*> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (!changes.contains(text.substr(0, text.find('=')))) entries.push_back(*entry);
  }
  std::vector<SecretBytes> added;
  added.reserve(changes.size());
  for (const auto& [name, value] : changes) {
    if (!value) continue;
    SecretBytes& entry = added.emplace_back();
    append(entry, bytes_of(name + "="));
    append(entry, *value);
    entry.push_back(0);
    entries.push_back(reinterpret_cast<char*>(entry.data()));
  }
  entries.push_back(nullptr);

  // Our handlers end with this program, but a signal that is ignored would stay so.
  std::signal(SIGPIPE, outer_pipe_action);
  std::signal(SIGXFSZ, outer_size_action);
  const std::vector<char*> pointers = pointers_to(arguments);
  char** const own = std::exchange(environ, entries.data());
  execvp(pointers[0], pointers.data());
  const int code = errno;
  environ = own;
  return {cannot_run(arguments[0], code), code == ENOENT};
}

std::optional<std::string> find_program(const std::string& name) {
  std::string found;
  run_child({"/bin/sh", "-c", "command -v \"$0\"", name}, &found);
  return found.starts_with('/') ? std::optional<std::string>(trimmed(found)) : std::nullopt;
}

void prepare_process() {
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  extras::tune_process();
  // These become errors, which are reported and cleaned up after.
  outer_pipe_action = std::signal(SIGPIPE, SIG_IGN);
  outer_size_action = std::signal(SIGXFSZ, SIG_IGN);
  // A file must not take the place of a closed standard stream. The stand-in fails when it is used.
  for (int stream = 0; stream <= 2; ++stream) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == 0 ? O_WRONLY : O_RDONLY);
  }
  handle_interrupts();
}

}  // namespace cpabe::os
