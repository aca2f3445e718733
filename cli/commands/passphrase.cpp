#include "files/keys/passphrase.hpp"

#include "cli/command.hpp"
#include "cli/options/passphrases.hpp"
#include "cli/ui/describe.hpp"
#include "files/keys/sources.hpp"

namespace cpabe::cli {
namespace {

class ChangePassphrase final : public Command {
 public:
  void declare(Options& options) override {
    options.operands(operands_, "KEY");
    unlocker_.declare(options);
    new_passphrase_.declare(options, false);
    options.flag("--remove", remove_, "store the key without a passphrase");
    options.flag("--json", json_, "describe the result as JSON");
  }

  int run(const Context& /*context*/) override {
    if (operands_.size() != 1) {
      throw usage_error("name one key", "as in 'cpabe passphrase ana.key'");
    }
    if (remove_ && new_passphrase_.has_file()) {
      throw usage_error("both --remove and a new passphrase are given", "use one of them");
    }
    const std::string &path = operands_[0], shown = io::InputFile::shown(path);
    ops::Guard guard;
    const ops::AskPassphrase ask = unlocker_.asker(guard);
    const ops::ChoosePassphrase none = [] { return std::nullopt; };
    const auto [had_one, has_one] =
        ops::change_passphrase(path, ask, remove_ ? none : new_passphrase_.chooser(guard));
    if (has_one) {
      note((had_one ? "changed the passphrase of " : "added a passphrase to ") + shown);
      note("earlier copies of the file, as in backups, still open as they did");
    } else {
      note(had_one ? "removed the passphrase of " + shown
                   : shown + " has no passphrase, as before");
    }
    if (json_) print_line({{"file", path}, {"protected", has_one}});
    return 0;
  }

 private:
  Strings operands_;
  Unlocker unlocker_;
  NewPassphrase new_passphrase_;
  bool remove_ = false, json_ = false;
};

}  // namespace

const CommandInfo passphrase_command = {
    .name = "passphrase",
    .summary = "add, change or remove a key's passphrase",
    .usage = "cpabe passphrase [OPTION]... KEY",
    .examples =
        "cpabe passphrase ana.key\n"
        "cpabe passphrase --remove --passphrase-file old.txt ana.key",
    .everyday_options = "--remove --passphrase-file --new-passphrase-file",
    .make = make<ChangePassphrase>,
};

}  // namespace cpabe::cli
