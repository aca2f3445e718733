#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/options/recipient_options.hpp"
#include "cli/ui/report.hpp"
#include "format/age/forms.hpp"

namespace cpabe::cli {
namespace {

class AgeRecipient final : public Command {
 public:
  void declare(Options& options) override { recipient_options_.declare(options); }

  int run() override {
    Guard guard;
    const RecipientOptions::Loaded loaded = recipient_options_.load(guard, true);
    format::Header whole;
    std::string lines;
    for (std::size_t i = 0; i < loaded.recipients.size(); ++i) {
      loaded.recipients[i].plan(loaded.policies[i], whole.stanzas);
      lines +=
          checked(format::write_age_recipient({loaded.recipients[i].key(), loaded.policies[i]}));
    }
    whole.checked_size();
    print(lines);
    warn("a recipient does not learn of later revocations; make it anew from each new public key");
    return 0;
  }

 private:
  static std::string checked(const std::string& recipient) {
    constexpr std::size_t longest_in_a_file = 8192;    // age's limit
    constexpr std::size_t longest_argument = 131'071;  // Linux's
    const std::string size = "the recipient has " + counted(recipient.size(), "character");
    if (recipient.size() > longest_argument) {
      throw usage_error(size + ", and age can be given at most " + with_commas(longest_argument),
                        "shorten the policy, or use 'cpabe encrypt'");
    }
    if (recipient.size() > longest_in_a_file) {
      warn(size + ", so give it with 'age -r': a file for 'age -R' takes at most " +
           with_commas(longest_in_a_file));
    }
    return recipient + "\n";
  }

  RecipientOptions recipient_options_;
};

}  // namespace

const CommandInfo age_recipient_command = {
    "age-recipient", "print a recipient with which age encrypts to a policy",
    "cpabe age-recipient -P PUBLIC (-p POLICY | --policy-file FILE) [OPTION]...",
    "cpabe age-recipient -P acme/public.json -p 'dept = legal' > legal.txt\n"
    "age -R legal.txt -o plan.pdf.age plan.pdf",
    make<AgeRecipient>};

}  // namespace cpabe::cli
