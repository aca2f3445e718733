#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/options/authority_options.hpp"
#include "cli/ui/report.hpp"

namespace cpabe::cli {
namespace {

class Publish final : public Command {
 public:
  void declare(Options& options) override {
    authority_options_.declare(options);
    options.value("--valid-for", "DAYS", valid_for_, "have encrypt refuse it after that many days");
    options.flag("-f,--force", force_, "rebuild a lost or outdated public.json");
  }

  int run() override {
    std::optional<policy::Day> valid_until;
    if (valid_for_) {
      valid_until = policy::today() +
                    read_number("--valid-for", *valid_for_, 0, policy::last_day - policy::today());
    }
    authority::Authority authority = authority_options_.open(true, {.rebuild_public_key = force_});
    format::PublishedState next = authority.state();
    if (next.revision == 0) {
      warn(
          "there is neither a ledger nor a public key, so any revocations and declarations are "
          "lost");
    }
    if (next.valid_until && !valid_until) {
      warn("the public key had a last day, and without --valid-for it now has none");
    }
    next.valid_until = valid_until;
    authority.publish(next);
    note("signed the public key, with " + counted(next.revoked.count(), "serial") + " revoked" +
         (valid_until ? ", valid until " + policy::format_date(*valid_until) : ""));
    note_new_public_key(authority);
    return 0;
  }

 private:
  AuthorityOptions authority_options_;
  MaybeString valid_for_;
  bool force_ = false;
};

}  // namespace

const CommandInfo publish_command = {"publish", "sign the public key anew",
                                     "cpabe publish -a DIR [--valid-for DAYS]",
                                     "cpabe publish -a acme --valid-for 30", make<Publish>};

}  // namespace cpabe::cli
