#include "cli/command.hpp"

#include <array>

#include "engine/field/backend.hpp"

namespace cpabe::cli {

std::span<const CommandInfo* const> all_commands() {
  static constexpr std::array commands = {
      &setup_command,      &keygen_command,        &encrypt_command,      &decrypt_command,
      &inspect_command,    &policy_command,        &delegate_command,     &rewrap_command,
      &revoke_command,     &list_command,          &declare_command,      &publish_command,
      &passphrase_command, &age_recipient_command, &age_identity_command, &speed_command};
  return commands;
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
  options.flag("-q,--quiet", quiet, "show no progress and no notes");
  options.flag("-h,--help", help, "show this help");
}

std::string version_line() {
  return "cpabe " CPABE_VERSION " (format 1, backend " + std::string(name_of(active_backend())) +
         ")\n";
}

}  // namespace cpabe::cli
