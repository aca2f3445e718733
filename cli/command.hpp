#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "base/context.hpp"
#include "cli/options/options.hpp"
#include "cli/ui/report.hpp"

namespace cpabe::cli {

class Command {
 public:
  virtual ~Command() = default;

  virtual void declare(Options& options) = 0;
  // Returns the exit code, or throws an Error.
  virtual int run(const Context& context) = 0;

  // The limit that -j sets, for the commands that have that option.
  virtual unsigned most_threads() const;

 protected:
  void declare_threads(Options& options);

 private:
  MaybeString threads_;
};

struct CommandInfo {
  std::string_view name, summary;
  std::string_view usage, examples;  // a line for each
  // The long names that --help shows, in this order and with spaces between. If empty, it shows
  // all.
  std::string_view everyday_options = {};
  std::unique_ptr<Command> (*make)() = nullptr;
  std::string_view manual = {};  // its page, where that is not named after it
  // Commands of their own, one of which must be named next. It then needs no `make`.
  std::span<const CommandInfo> actions = {};
};

template <class Kind>
std::unique_ptr<Command> make() {
  return std::make_unique<Kind>();
}

extern const CommandInfo setup_command, keygen_command, delegate_command, encrypt_command,
    decrypt_command, rewrap_command, inspect_command, policy_command, revoke_command,
    declare_command, publish_command, renew_command, list_command, passphrase_command,
    speed_command, age_recipient_command, age_identity_command;
extern const CommandInfo import_command, request_command, split_command;
extern const CommandInfo status_command, edit_command, exec_command, git_command, forget_command;
extern const CommandInfo vault_command;
// The same executable acts as these programs when it is started through a link of their name.
extern const CommandInfo classic_setup_program, classic_keygen_program, classic_enc_program,
    classic_dec_program, age_plugin_program;

// The commands of one kind of user, as the help lists them. The first group is all that most need.
struct CommandGroup {
  std::string_view title;
  std::vector<const CommandInfo*> commands;
};

std::vector<CommandGroup> command_groups();
std::vector<const CommandInfo*> all_commands();
const CommandInfo* find_program(std::string_view name);

// A command's own options, and those that all have.
struct Invocation {
  explicit Invocation(Command& command);

  Options options;
  Verbosity verbosity;
  bool strict = false, help = false, help_all = false;
};

std::string version_line();

}  // namespace cpabe::cli
