#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/options/recipient_options.hpp"
#include "files/age/export.hpp"
#include "files/public_keys.hpp"

namespace cpabe::cli {
namespace {

class AgeRecipient final : public Command {
 public:
  void declare(Options& options) override {
    recipients_.declare(options);
    recipients_.declare_insecure(options);
    options.flag("--follow", follow_, "read the public key's file again at each encryption");
    options.explain_absence({"--sign", "--pad"},
                            "age writes the contents itself, so a plugin cannot sign or pad them; "
                            "use 'cpabe encrypt'");
  }

  int run(const Context& context) override {
    ops::Guard guard;
    const ops::RecipientRequest request = recipients_.request(guard);
    if (request.policies.empty()) throw Error(Reason::no_policy, "no policy is given");
    const ops::Recipients recipients = ops::load_recipients(context, guard, request);
    if (!recipients_.allows_insecure()) recipients.require_secure();
    const Strings followed = follow_ ? request.public_keys : Strings();
    print(joined(make_age_recipients(context, recipients, followed), "\n") + "\n");
    if (!follow_) {
      note(
          "this recipient learns of later revocations only on machines that have seen them; make a "
          "new one from each new public "
          "key, or add --follow");
    }
    return 0;
  }

 private:
  RecipientOptions recipients_;
  bool follow_ = false;
};

}  // namespace

const CommandInfo age_recipient_command = {
    .name = "age-recipient",
    .summary = "turn a policy into a recipient for age, rage or sops",
    .usage = "cpabe age-recipient -P PUBLIC (-p POLICY | --policy-file FILE) [OPTION]...",
    .examples =
        "cpabe age-recipient -P acme/public.json -p 'dept = legal' > legal.txt\n"
        "age -R legal.txt -o plan.pdf.age plan.pdf\n"
        "cpabe age-recipient -P acme/public.json -p 'dept = legal' --follow",
    .everyday_options = "--public-key --policy --follow",
    .make = make<AgeRecipient>,
};

}  // namespace cpabe::cli
