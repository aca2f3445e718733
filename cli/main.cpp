#include <sodium/core.h>

#include "base/secret_text.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/complete.hpp"
#include "cli/hints/hints.hpp"
#include "engine/field/backend.hpp"
#include "files/state_directory.hpp"
#include "platform/files.hpp"
#include "platform/process.hpp"
#include "policy/unicode.hpp"

namespace cpabe::cli {
namespace {

// Every command checks CPABE_BACKEND, so that a backend that this processor lacks is always
// noticed.
void choose_backend() {
  const auto name = os::from_environment("CPABE_BACKEND");
  if (name) concerning("CPABE_BACKEND", [&] { require_backend(*name); });
}

// Without quotes, a shell splits a key into many arguments, so they are looked at together.
void refuse_key_text(const Strings& arguments) {
  if (holds_secret_key(joined(arguments, " "))) {
    throw Error(Reason::secret_as_argument,
                "an argument is a key's text, not a path, so it is not shown");
  }
}

void prepare_process() {
  os::prepare_process();
  if (sodium_init() < 0) {
    throw Error(Reason::system, "libsodium cannot start",
                "check that the system has a source of randomness");
  }
}

std::string indented(std::string_view lines) {
  std::string text = "  ";
  for (const char c : lines) text += c == '\n' ? "\n  " : std::string(1, c);
  return text + "\n";
}

std::string section(const std::string& title, const std::string& lines) {
  return "\n" + heading(title + ":") + "\n" + lines;
}

std::string line_about(const CommandInfo& command) {
  return "  " + std::string(command.name) + std::string(15 - command.name.size(), ' ') +
         std::string(command.summary) + "\n";
}

std::string overview() {
  std::string groups;
  for (const CommandGroup& group : command_groups()) {
    std::string list;
    for (const CommandInfo* command : group.commands) list += line_about(*command);
    groups += section(std::string(group.title), list);
  }
  return "Encrypt files to a policy, such as 'dept = legal and level >= 3'. Only keys whose\n"
         "attributes satisfy the policy can decrypt them.\n" +
         section("Usage", indented("cpabe COMMAND [OPTION]... [ARGUMENT]...")) + groups +
         section("Example",
                 indented(
                     "cpabe setup acme\n"
                     "cpabe keygen -a acme -n ana -o ana.key 'dept = legal' 'level = 4'\n"
                     "cpabe encrypt -P acme/public.json -p 'dept = legal and level >= 3' plan.pdf\n"
                     "cpabe decrypt -k ana.key -o copy.pdf plan.pdf.cpabe")) +
         "\nIf you are new to cpabe, start with cpabe-tutorial(7): run 'man cpabe-tutorial'.\n"
         "'cpabe help COMMAND' lists a command's options. The manual continues in cpabe(1),\n"
         "cpabe-policy(7) and cpabe-admin(7).\n";
}

const CommandInfo& find_command(const std::string& name) {
  Strings names;
  for (const CommandInfo* command : all_commands()) {
    if (command->name == name) return *command;
    names.emplace_back(command->name);
  }
  const auto meant = policy::closest(name, names);
  throw usage_error("there is no command " + in_quotes(name),
                    meant ? "did you mean 'cpabe " + *meant + "'?" : "'cpabe --help' lists them");
}

void print_help(const CommandInfo& info, const std::string& name, const std::string& middle) {
  std::string page = info.manual.empty() ? name : std::string(info.manual);
  std::replace(page.begin(), page.end(), ' ', '-');
  print(name + ": " + std::string(info.summary) + "\n" + section("Usage", indented(info.usage)) +
        middle + section("Examples", indented(info.examples)) + "\nSee " + page + "(1).\n");
}

int run_command(const CommandInfo& info, const std::string& name, const Strings& arguments);

int run_action(const CommandInfo& info, const std::string& name, const Strings& arguments) {
  const std::string first = arguments.empty() ? "" : arguments[0];
  Strings names;
  std::string list;
  for (const CommandInfo& action : info.actions) {
    if (action.name == first)
      return run_command(action, joined(Strings{name, first}, " "),
                         {arguments.begin() + 1, arguments.end()});
    names.emplace_back(action.name);
    list += line_about(action);
  }
  if (first != "--help" && first != "-h") {
    throw usage_error("the first word after '" + name + "' must be one of " + joined(names, ", "),
                      "see '" + name + " --help'");
  }
  print_help(
      info, name,
      section("Commands", list + "\n  '" + name + " COMMAND --help' lists the options of each.\n"));
  return 0;
}

int run_command(const CommandInfo& info, const std::string& name, const Strings& arguments) {
  if (!info.actions.empty()) return run_action(info, name, arguments);
  const std::unique_ptr<Command> command = info.make();
  Invocation invocation(*command);
  invocation.options.parse(arguments, name);
  if (invocation.help) {
    print_help(info, name, section("Options", invocation.options.help()));
    return 0;
  }
  set_verbosity(invocation.verbosity);
  const os::SystemClock clock;
  ThreadBudget threads(command->most_threads());
  const auto on_wait = [] {
    if (os::is_terminal(os::standard_error)) note("waiting for another run to finish");
  };
  const bool strict =
      invocation.strict || os::from_environment("CPABE_STRICT").value_or("0") != "0";
  choose_backend();
  std::optional<ops::StateDirectory> memory;
  if (const auto directory = os::state_directory()) memory.emplace(*directory);
  const int code =
      command->run({clock, threads, warn, on_wait, strict, note, memory ? &*memory : nullptr});
  report_the_rest();
  return code;
}

int dispatch(const Strings& arguments) {
  if (arguments.empty()) throw usage_error("name a command", "'cpabe --help' lists them");
  const std::string& first = arguments[0];
  const Strings rest(arguments.begin() + 1, arguments.end());
  if (first == "--version" || first == "-V") {
    choose_backend();
    print(version_line());
  } else if (first == "__complete") {
    print(completions_for(rest));
  } else if (first != "help" && first != "--help" && first != "-h") {
    return run_command(find_command(first), "cpabe " + first, rest);
  } else if (!rest.empty()) {
    const CommandInfo& command = find_command(rest[0]);
    const bool names_action = !command.actions.empty() && rest.size() > 1;
    return run_command(command, "cpabe " + rest[0],
                       names_action ? Strings{rest[1], "--help"} : Strings{"--help"});
  } else {
    print(overview());
  }
  return 0;
}

int run(const CommandInfo* program, const Strings& arguments) {
  try {
    prepare_process();
    refuse_key_text(arguments);
    return program != nullptr ? run_command(*program, std::string(program->name), arguments)
                              : dispatch(arguments);
  } catch (const Error& error) {
    report_the_rest();
    return report(error);
  } catch (const ReaderGone&) {
    return exit_failed;
  } catch (const std::bad_alloc&) {
    return report(
        {Reason::system, "out of memory", "free some memory, or use fewer threads with -j"});
  } catch (const std::exception&) {
    // Its text is not shown, because a library's may quote a key file.
    return report({Reason::system, "internal error",
                   "please report this bug, with the command that led to it"});
  }
}

// The engine's frames and the deepest policies need more stack than `ulimit -s` may allow.
int run_with_enough_stack(const std::function<int()>& work) {
  if (os::has_enough_stack_at_start()) return work();
  int code = exit_failed;
  try {
    const Thread roomy([&] { code = work(); });
  } catch (const std::system_error&) {
    return report(
        {Reason::system, "the limit on the stack is too low", "raise it with 'ulimit -s 8192'"});
  }
  return code;
}

}  // namespace
}  // namespace cpabe::cli

int main(int argc, char** argv) {
  using namespace cpabe;
  using namespace cpabe::cli;
  const Strings line = os::command_line(argc, argv), arguments(line.begin() + 1, line.end());
  const CommandInfo* program = find_program(os::program_name(line[0]));
  // rage resolves the plugin's link before it starts it, so only the argument tells what is wanted.
  if (program == nullptr && !arguments.empty() && arguments[0].starts_with("--age-plugin=")) {
    program = &age_plugin_program;
  }
  const int code = run_with_enough_stack([&] { return run(program, arguments); });
  // The classic commands exit with 1 for every failure, and age ignores a plugin's exit code.
  return program != nullptr ? std::min(code, 1) : code;
}
