#include "base/json.hpp"
#include "base/text.hpp"
#include "cli/classic/replacement.hpp"
#include "cli/options/inputs.hpp"
#include "cli/options/recipient_options.hpp"
#include "format/keys/key_files.hpp"
#include "policy/classic.hpp"

namespace cpabe::cli {
namespace {

class ClassicEnc final : public Replacement {
  void work() override {
    require_operands(2, 3, classic_enc_program);
    const std::string public_path = classic_path(operands_[0]), input = classic_path(operands_[1]);
    guard_.add_key(public_path);
    const format::PublicKey key = format::load_public_key(public_path);
    concerning(printable(public_path), [&] { refuse_if_stale(key); });
    if (operands_.size() == 2) {
      guard_.add_key("-");
      io::InputFile{input == "/dev/stdin" ? "/dev/null" : input};  // before anyone types a policy
    }
    PolicyText text = operands_.size() == 3 ? PolicyText{operands_[2]} : PolicyText::from_file("-");
    text.text = policy::from_classic(text.text);
    const policy::Node tree = text.parse(key.parameters.letter_case);
    require_declared(key.state.declared, tree);

    recipient_.emplace(key).plan(tree, header_.stanzas);
    header_.checked_size();
    replace(input, input + std::string(ciphertext_suffix), false);
  }

  void convert(io::Source& in, io::Sink& out, io::Sink& plain) override {
    out.write(seal_header(header_, {&recipient_.value(), 1}, file_key_));
    io::TeeSource source(in, plain);
    format::Payload(header_.payload, file_key_).encrypt(source, out, 0);
  }

  // No user's key is at hand, but the file key shows every byte to be as it was made.
  void read_back(io::Source& output, io::Sink& plain) override {
    io::Lookahead source(output);
    format::CiphertextReader reader(source);
    if (!reader.header().has_mac_of(file_key_)) throw malformed("its header does not verify");
    format::Payload(reader.header().contents().payload, file_key_).decrypt(reader.payload(), plain);
  }

  std::optional<format::Recipient> recipient_;
  format::Header header_{format::PayloadFormat::fresh(false), {}};
  Secret file_key_ = random_secret();
};

}  // namespace

const CommandInfo classic_enc_program = {
    "cpabe-enc",
    "encrypt a file to a policy, and remove it",
    "cpabe-enc [-k] [-o FILE] PUB_KEY FILE [POLICY]",
    "cpabe-enc pub_key report.pdf 'sysadmin or (business_staff and level >= 5)'",
    make<ClassicEnc>,
    "cpabe-classic"};

}  // namespace cpabe::cli
