#include "base/text.hpp"
#include "cli/classic/replacement.hpp"
#include "cli/options/inputs.hpp"
#include "cli/options/passphrases.hpp"
#include "format/container/ciphertext.hpp"
#include "format/keys/key_files.hpp"
#include "ops/keyring.hpp"

namespace cpabe::cli {
namespace {

class ClassicDec final : public Replacement {
  void declare_own(Options& options) override {
    Replacement::declare_own(options);
    unlocker_.declare(options);
  }

  void work() override {
    require_operands(3, 3, classic_dec_program);
    const std::string public_path = classic_path(operands_[0]),
                      key_path = classic_path(operands_[1]), input = classic_path(operands_[2]);
    format::load_public_key(public_path);  // a key holds all that it needs, but a mix-up shows
    keyring_.add(format::load_secret_key(key_path), printable(key_path));
    for (const std::string& used : {public_path, key_path}) guard_.add_key(used);
    unlocker_.add_to(guard_);
    const bool has_suffix =
        input.ends_with(ciphertext_suffix) && io::name_of(input) != ciphertext_suffix;
    replace(input, input.substr(0, input.size() - (has_suffix ? ciphertext_suffix.size() : 0)),
            true);
  }

  void convert(io::Source& in, io::Sink& out, io::Sink& plain) override {
    io::Lookahead source(in);
    format::CiphertextReader reader(source);
    io::TeeSink both(out, plain);
    format::Payload(reader.header().contents().payload, keyring_.open(reader.header()).file_key)
        .decrypt(reader.payload(), both);
  }

  void read_back(io::Source& output, io::Sink& plain) override { io::copy(output, plain); }

  Unlocker unlocker_;
  format::Keyring keyring_{
      [this](format::SecretKey& key, const std::string& name) { unlocker_.unseal(key, name); }};
};

}  // namespace

const CommandInfo classic_dec_program = {"cpabe-dec",
                                         "decrypt a file, and remove the encrypted one",
                                         "cpabe-dec [-k] [-o FILE] PUB_KEY PRIV_KEY FILE",
                                         "cpabe-dec pub_key sara_priv_key report.pdf.cpabe",
                                         make<ClassicDec>,
                                         "cpabe-classic"};

}  // namespace cpabe::cli
