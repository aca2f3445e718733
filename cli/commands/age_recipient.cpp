#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/options/recipient_options.hpp"
#include "ops/age/export.hpp"

namespace cpabe::cli {
namespace {

class AgeRecipient final : public Command {
 public:
  void declare(Options& options) override { recipients_.declare(options); }

  int run(const Context& context) override {
    ops::Guard guard;
    print(joined(make_age_recipients(context, recipients_.load(context, guard, true)), "\n") +
          "\n");
    note("a recipient does not learn of later revocations; make it anew from each new public key");
    return 0;
  }

 private:
  RecipientOptions recipients_;
};

}  // namespace

const CommandInfo age_recipient_command = {
    "age-recipient", "print a recipient with which age encrypts to a policy",
    "cpabe age-recipient -P PUBLIC (-p POLICY | --policy-file FILE) [OPTION]...",
    "cpabe age-recipient -P acme/public.json -p 'dept = legal' > legal.txt\n"
    "age -R legal.txt -o plan.pdf.age plan.pdf",
    make<AgeRecipient>};

}  // namespace cpabe::cli
