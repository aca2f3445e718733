#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/options/passphrases.hpp"
#include "cli/ui/report.hpp"
#include "format/keys/key_files.hpp"
#include "io/output_file.hpp"

namespace cpabe::cli {
namespace {

class ChangePassphrase final : public Command {
 public:
  void declare(Options& options) override {
    options.operands(operands_, "KEY");
    unlocker_.declare(options);
    new_passphrase_.declare(options, false);
    options.flag("--remove", remove_, "store the key with no passphrase");
  }

  int run() override {
    if (operands_.size() != 1) {
      throw usage_error("name one key", "as in 'cpabe passphrase ana.key'");
    }
    if (remove_ && new_passphrase_.has_file()) {
      throw usage_error("both --remove and a new passphrase are given", "use one of them");
    }
    const std::string &path = operands_[0], shown = io::InputFile::shown(path);
    if (io::OutputFile::is_direct(path)) {
      throw usage_error("is not a regular file, so it cannot be replaced", "name the key's file")
          .about(shown);
    }
    Guard guard;
    unlocker_.add_to(guard);
    new_passphrase_.add_to(guard);

    const io::InputFile original(path);
    format::SecretKey key = format::load_secret_key(path);
    const bool had_one = key.protection.has_value();
    unlocker_.unseal(key, shown);
    if (const auto passphrase = remove_ ? std::nullopt : new_passphrase_.get(true)) {
      key.seal(*passphrase);
    }
    if (!had_one && !key.protection) {
      note(shown + " has no passphrase, as before");
      return 0;
    }
    if (original.has_changed()) {
      throw Error(Failure::system, "changed meanwhile, so it was left as it is", "run this again")
          .about(shown);
    }
    io::replace_contents(path, write_secret_key(key));
    note((!key.protection ? "removed the passphrase of "
          : had_one       ? "changed the passphrase of "
                          : "added a passphrase to ") +
         shown);
    if (key.protection) note("earlier copies of the file, as in backups, still open as they did");
    return 0;
  }

 private:
  Strings operands_;
  Unlocker unlocker_;
  NewPassphrase new_passphrase_;
  bool remove_ = false;
};

}  // namespace

const CommandInfo passphrase_command = {
    "passphrase", "add, change or remove a key's passphrase", "cpabe passphrase [OPTION]... KEY",
    "cpabe passphrase ana.key\ncpabe passphrase --remove --passphrase-file old.txt ana.key",
    make<ChangePassphrase>};

}  // namespace cpabe::cli
