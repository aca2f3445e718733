#include "cli/classic/habits.hpp"
#include "cli/options/passphrases.hpp"
#include "files/batch.hpp"
#include "format/keys/key_files.hpp"

namespace cpabe::cli {
namespace {

class ClassicDec final : public ClassicCommand {
  void declare_own(Options& options) override {
    files_.declare(options);
    unlocker_.declare(options);
  }

  void work(const Context& context) override {
    require_operands(3, 3, classic_dec_program);
    const std::string public_path = classic_path(operands_[0]), input = classic_path(operands_[2]);
    guard_.add_key(public_path);
    // Decryption does not need the public key. Loading it catches arguments in the wrong order.
    ops::load(public_path, format::require_new_or_old_public_key);
    ops::Keyring keyring(unlocker_.callback(guard_));
    add_named_key(keyring, classic_path(operands_[1]), guard_);
    const std::string_view suffix = ops::ciphertext_suffix;
    const bool has_suffix = input.ends_with(suffix) && os::name_of(input) != suffix;
    const std::string output = input.substr(0, input.size() - (has_suffix ? suffix.size() : 0));
    decrypt_in_place(context, guard_, keyring, files_.request(input, output));
  }

  InPlaceOptions files_;
  Unlocker unlocker_;
};

}  // namespace

const CommandInfo classic_dec_program = {
    .name = "cpabe-dec",
    .summary = "decrypt a file, and remove the encrypted one",
    .usage = "cpabe-dec [-k] [-o FILE] PUB_KEY PRIV_KEY FILE",
    .examples = "cpabe-dec pub_key sara_priv_key report.pdf.cpabe",
    .make = make<ClassicDec>,
    .manual = "cpabe-classic",
};

}  // namespace cpabe::cli
