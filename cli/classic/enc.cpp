#include "cli/classic/habits.hpp"
#include "files/batch.hpp"
#include "files/loading.hpp"
#include "files/public_keys.hpp"

namespace cpabe::cli {
namespace {

class ClassicEnc final : public ClassicCommand {
  void declare_own(Options& options) override {
    files_.declare(options);
    options.flag("--insecure", insecure_, "accept an authority on an insecure curve");
  }

  void work(const Context& context) override {
    require_operands(2, 3, classic_enc_program);
    const std::string input = classic_path(operands_[1]);
    const ops::PolicyText text =
        operands_.size() == 3 ? ops::PolicyText{operands_[2]} : typed_policy(input);
    ops::Audience audience(context, guard_,
                           {{{classic_path(operands_[0])}, {text.as_classic()}, {}, false}});
    ops::InPlaceRequest request =
        files_.request(input, input + std::string(ops::ciphertext_suffix));
    request.insecure = insecure_;
    encrypt_in_place(context, guard_, audience, request);
  }

  // A mistyped name is reported before anyone types a policy.
  ops::PolicyText typed_policy(const std::string& input) {
    for (const std::string& path : {classic_path(operands_[0]), input}) {
      if (!os::status_of(path)) throw os::system_failure("open", path);
    }
    guard_.add_key("-");
    return ops::load_policy("-");
  }

  InPlaceOptions files_;
  bool insecure_ = false;
};

}  // namespace

const CommandInfo classic_enc_program = {
    .name = "cpabe-enc",
    .summary = "encrypt a file to a policy, and remove the original",
    .usage = "cpabe-enc [-k] [-o FILE] PUB_KEY FILE [POLICY]",
    .examples = "cpabe-enc pub_key report.pdf 'sysadmin or (business_staff and level >= 5)'",
    .make = make<ClassicEnc>,
    .manual = "cpabe-classic",
};

}  // namespace cpabe::cli
