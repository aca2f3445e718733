#include <sodium/core.h>

#include "base/secret_text.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/complete.hpp"
#include "cli/help.hpp"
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

std::optional<Detail> help_asked_by(const std::string& argument) {
  if (argument == "--help" || argument == "-h") return Detail::everyday;
  return argument == "--help-all" ? std::optional(Detail::all) : std::nullopt;
}

int run_command(const CommandInfo& info, const std::string& name, const Strings& arguments);

int run_action(const CommandInfo& info, const std::string& name, const Strings& arguments) {
  const std::string first = arguments.empty() ? "" : arguments[0];
  Strings names;
  for (const CommandInfo& action : info.actions) {
    if (action.name == first)
      return run_command(action, joined(Strings{name, first}, " "),
                         {arguments.begin() + 1, arguments.end()});
    names.emplace_back(action.name);
  }
  if (!help_asked_by(first)) {
    throw usage_error("the first word after '" + name + "' must be one of " + joined(names, ", "),
                      "see '" + name + " --help'");
  }
  print(help_on_actions(info, name));
  return 0;
}

int run_command(const CommandInfo& info, const std::string& name, const Strings& arguments) {
  if (!info.actions.empty()) return run_action(info, name, arguments);
  const std::unique_ptr<Command> command = info.make();
  Invocation invocation(*command);
  invocation.options.parse(arguments, name);
  if (invocation.help || invocation.help_all) {
    print(help_on(info, name, invocation.options,
                  invocation.help_all ? Detail::all : Detail::everyday));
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
  const Detail detail = help_asked_by(first).value_or(Detail::everyday);
  if (first == "--version" || first == "-V") {
    choose_backend();
    print(version_line());
  } else if (first == "__complete") {
    print(completions_for(rest));
  } else if (first != "help" && !help_asked_by(first)) {
    return run_command(find_command(first), "cpabe " + first, rest);
  } else if (!rest.empty()) {
    const CommandInfo& command = find_command(rest[0]);
    const std::string option = detail == Detail::all ? "--help-all" : "--help";
    const bool names_action = !command.actions.empty() && rest.size() > 1;
    return run_command(command, "cpabe " + rest[0],
                       names_action ? Strings{rest[1], option} : Strings{option});
  } else {
    print(overview(detail));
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
