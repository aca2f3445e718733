#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "cli/options.hpp"

namespace cpabe::cli {

class Command {
 public:
  virtual ~Command() = default;

  virtual void declare(Options& options) = 0;
  // Returns the exit code, or throws an Error that has it.
  virtual int run() = 0;
};

struct CommandInfo {
  std::string_view name, summary;
  std::string_view usage, examples;  // a line for each
  std::unique_ptr<Command> (*make)();
};

template <class Kind>
std::unique_ptr<Command> make() {
  return std::make_unique<Kind>();
}

extern const CommandInfo setup_command, keygen_command, delegate_command, encrypt_command,
    decrypt_command, rewrap_command, inspect_command, policy_command, revoke_command,
    declare_command, publish_command, list_command, passphrase_command, speed_command;

}  // namespace cpabe::cli
