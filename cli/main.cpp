#include <fcntl.h>
#include <sodium/core.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <array>
#include <csignal>

#include "base/text.hpp"
#include "base/threads.hpp"
#include "cli/command.hpp"
#include "cli/report.hpp"
#include "field/backend.hpp"

namespace cpabe::cli {
namespace {

constexpr std::array commands = {
    &setup_command,   &keygen_command,   &encrypt_command,    &decrypt_command, &inspect_command,
    &policy_command,  &delegate_command, &rewrap_command,     &revoke_command,  &list_command,
    &declare_command, &publish_command,  &passphrase_command, &speed_command};

void prepare_process() {
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  prctl(PR_SET_DUMPABLE, 0);  // a core that is piped to a program ignores the limit
  // These become errors, which are reported and cleaned up after.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // A file must not take the place of a closed standard stream. The stand-in fails when it is used.
  for (int stream = 0; stream <= 2; ++stream) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == 0 ? O_WRONLY : O_RDONLY);
  }
  set_thread_limit(processor_count());
  if (sodium_init() < 0) {
    throw Error(Failure::system, "libsodium cannot start",
                "check that the system has a source of randomness");
  }
}

std::string indented(std::string_view lines) {
  std::string text = "  ";
  for (const char c : lines) text += c == '\n' ? "\n  " : std::string(1, c);
  return text + "\n";
}

std::string overview() {
  std::string text =
      "Encrypt files to a policy, so that only keys whose attributes satisfy it open them.\n\n"
      "Usage:\n  cpabe COMMAND [OPTION]... [ARGUMENT]...\n\nCommands:\n";
  for (const CommandInfo* command : commands) {
    text += "  " + std::string(command->name) + std::string(12 - command->name.size(), ' ') +
            std::string(command->summary) + "\n";
  }
  return text + "\nExample:\n" +
         indented(
             "cpabe setup acme\n"
             "cpabe keygen -a acme -n ana -o ana.key 'dept = legal' 'level = 4'\n"
             "cpabe encrypt -P acme/public.json -p 'dept = legal and level >= 3' plan.pdf\n"
             "cpabe decrypt -k ana.key -o copy.pdf plan.pdf.cpabe") +
         "\nSee 'cpabe help COMMAND', and the manual: cpabe(1), cpabe-policy(7), cpabe-admin(7).\n";
}

const CommandInfo& find_command(const std::string& name) {
  Strings names;
  for (const CommandInfo* command : commands) {
    if (command->name == name) return *command;
    names.emplace_back(command->name);
  }
  const auto meant = closest(name, names);
  throw usage_error("there is no command " + in_quotes(name),
                    meant ? "did you mean 'cpabe " + *meant + "'?" : "'cpabe --help' lists them");
}

int run_command(const CommandInfo& info, const Strings& arguments) {
  const std::unique_ptr<Command> command = info.make();
  const std::string name(info.name);
  Options options;
  bool quiet = false, help = false;
  command->declare(options);
  options.flag("-q,--quiet", quiet, "show no progress and no notes");
  options.flag("-h,--help", help, "show this help");
  options.parse(arguments, name);
  if (help) {
    print("cpabe " + name + ": " + std::string(info.summary) + "\n\nUsage:\n" +
          indented(info.usage) + "\nOptions:\n" + options.help() + "\nExamples:\n" +
          indented(info.examples) + "\nSee cpabe-" + name + "(1).\n");
    return 0;
  }
  set_quiet(quiet);
  active_backend();  // one that cannot run is refused by every command alike
  return command->run();
}

int dispatch(const Strings& arguments) {
  prepare_process();
  if (arguments.empty()) throw usage_error("name a command", "'cpabe --help' lists them");
  const std::string& first = arguments[0];
  if (first == "--version" || first == "-V") {
    print("cpabe " CPABE_VERSION " (format 1, backend " + std::string(name_of(active_backend())) +
          ")\n");
    return 0;
  }
  if (first != "help" && first != "--help" && first != "-h") {
    return run_command(find_command(first), {arguments.begin() + 1, arguments.end()});
  }
  if (arguments.size() > 1) return run_command(find_command(arguments[1]), {"--help"});
  print(overview());
  return 0;
}

}  // namespace
}  // namespace cpabe::cli

int main(int argc, char** argv) {
  using cpabe::Failure;
  using cpabe::cli::report;
  try {
    return cpabe::cli::dispatch({argv + std::min(argc, 1), argv + argc});
  } catch (const cpabe::Error& error) {
    return report(error);
  } catch (const cpabe::cli::ReaderGone&) {
    return static_cast<int>(Failure::system);
  } catch (const std::bad_alloc&) {
    return report(
        {Failure::system, "out of memory", "free some memory, or use fewer threads with -j"});
  } catch (const std::exception&) {
    // Its text is not shown, because a library's may quote a key file.
    return report({Failure::system, "internal error",
                   "please report this bug, with the command that led to it"});
  }
}
