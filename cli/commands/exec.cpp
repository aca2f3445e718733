#include "cli/command.hpp"
#include "cli/options/key_options.hpp"
#include "cli/options/signer_options.hpp"
#include "core/variables.hpp"
#include "files/loading.hpp"
#include "files/tree/authorities.hpp"
#include "platform/process.hpp"

namespace cpabe::cli {
namespace {

class Exec final : public Command {
 public:
  void declare(Options& options) override {
    options.operands(files_, "FILE");
    options.command_after_options(command_);
    keys_.declare(options);
    demand_.declare(options);
    options.value("--context", "TEXT", options_.context, "the context that the files are bound to");
    options.values("--allow", "NAME", options_.allowed,
                   "let the files set NAME, such as PATH; may be repeated");
    options.value("--encoding", "NAME", options_.encoding, "the files' encoding, such as cp1251");
  }

  int run(const Context& context) override {
    if (files_.empty() || command_.empty()) {
      throw usage_error("name an encrypted file, then '--', and then a command",
                        "write it as in: cpabe exec prod.env.cpabe -- ./server --port 80");
    }
    const os::EnvironmentChanges changes = read_files(context);
    report_the_rest();
    const os::NotStarted failure = os::become(command_, changes);
    report(failure.error);
    return failure.is_missing ? 127 : 126;  // as env(1) and the shells have it
  }

 private:
  os::EnvironmentChanges read_files(const Context& context) {
    ops::Guard guard;
    options_.signers = demand_.load(context, guard);
    ops::Keyring keyring = keys_.load(guard);
    ops::Trees trees;
    meet_trees(context, trees, files_);
    os::EnvironmentChanges changes{{"CPABE_KEY", std::nullopt}};
    const auto read = [&](io::Source& file) {
      return ops::decrypt_variables(context, keyring, file, options_);
    };
    for (const std::string& path : files_) {
      for (ops::Variable& variable : ops::load(path, read)) {
        changes[variable.name] = std::move(variable.value);
      }
    }
    return changes;
  }

  KeyOptions keys_;
  DemandOptions demand_;
  Strings files_, command_;
  ops::VariableOptions options_;
};

}  // namespace

const CommandInfo exec_command = {
    .name = "exec",
    .summary = "run a command with the variables of encrypted files",
    .usage = "cpabe exec [OPTION]... FILE... -- COMMAND [ARGUMENT]...",
    .examples =
        "cpabe exec prod.env.cpabe -- ./server --port 8080\n"
        "cpabe exec common.env.cpabe prod.env.cpabe -- sh -c 'psql \"$DATABASE_URL\"'",
    .everyday_options = "--key --allow --signed-by --public-key",
    .make = make<Exec>,
};

}  // namespace cpabe::cli
