#include "cli/command.hpp"

#include "engine/field/backend.hpp"

namespace cpabe::cli {

void Command::declare_threads(Options& options) {
  options.value("-j,--threads", "N", threads_, "use at most N threads");
}

unsigned Command::most_threads() const {
  const std::uint64_t asked = threads_ ? read_number("--threads", *threads_, 0, max_threads) : 0;
  return asked == 0 ? max_threads : static_cast<unsigned>(asked);
}

std::vector<CommandGroup> command_groups() {
  return {{"To start with", {&setup_command, &keygen_command, &encrypt_command, &decrypt_command}},
          {"For everyone who encrypts or decrypts",
           {&inspect_command, &policy_command, &rewrap_command, &forget_command}},
          {"For the holder of a key",
           {&import_command, &request_command, &passphrase_command, &delegate_command}},
          {"For a team with secrets in a directory or in Git",
           {&edit_command, &exec_command, &status_command, &git_command}},
          {"For sharing a data set through a bucket or a shared folder", {&vault_command}},
          {"For the administrator who issues keys",
           {&list_command, &revoke_command, &renew_command, &declare_command, &publish_command,
            &split_command}},
          {"For users of age, rage and sops", {&age_recipient_command, &age_identity_command}},
          {"For comparing schemes and curves", {&speed_command}}};
}

std::vector<const CommandInfo*> all_commands() {
  std::vector<const CommandInfo*> all;
  for (const CommandGroup& group : command_groups()) {
    all.insert(all.end(), group.commands.begin(), group.commands.end());
  }
  return all;
}

const CommandInfo* find_program(std::string_view name) {
  for (const CommandInfo* program :
       {&classic_setup_program, &classic_keygen_program, &classic_enc_program, &classic_dec_program,
        &age_plugin_program}) {
    if (program->name == name) return program;
  }
  return nullptr;
}

Invocation::Invocation(Command& command) {
  command.declare(options);
  options.flag("--strict", strict, "treat every warning as an error");
  options.flag("--verbose", verbosity.verbose, "show all warnings and errors, however many");
  options.flag("-q,--quiet", verbosity.quiet, "show no progress and no notes");
  options.flag("-h,--help", help, "show the everyday options");
  options.flag("--help-all", help_all, "show all the options");
}

std::string version_line() {
  return "cpabe " CPABE_VERSION " (format 1 to 3, backend " +
         std::string(name_of(active_backend())) + ")\n";
}

}  // namespace cpabe::cli
