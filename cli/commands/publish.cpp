#include "admin/publish.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/options/authority_options.hpp"
#include "cli/ui/describe.hpp"

namespace cpabe::cli {
namespace {

class Publish final : public Command {
 public:
  void declare(Options& options) override {
    authority_.declare(options);
    options.value("--valid-for", "DAYS", valid_for_,
                  "make encrypt refuse this public key after DAYS days, or 'ever'");
    options.value("--lifetime", "DAYS", lifetime_,
                  "from now on, issue no key for longer; 0 removes the limit");
    options.flag("-f,--force", request_.overwrite,
                 "replace an outdated or damaged public.json, from the ledger");
    options.flag("--allow-missing", request_.without_ledger, "go on although the ledger is lost");
    options.flag("--trust-clock", request_.trust_clock,
                 "confirm a date that is earlier, or over a year later");
    options.flag("--json", json_, "describe the new public key as JSON");
  }

  int run(const Context& context) override {
    request_.valid_for_ever = valid_for_ == "ever";
    if (valid_for_ && !request_.valid_for_ever) {
      const policy::Day today = policy::today(context.clock);
      request_.valid_for = read_number("--valid-for", *valid_for_, 0, policy::last_day - today);
    }
    if (lifetime_) request_.lifetime = read_number("--lifetime", *lifetime_, 0, policy::last_day);
    ops::Guard guard;
    ops::Master master = authority_.load(guard);
    const auto [publication, outliving] = publish(context, master, request_);
    const auto last_day = publication.after.valid_until;
    note("signed the public key, with " + counted(publication.after.revoked.count(), "serial") +
         " revoked" + (last_day ? ", valid until " + policy::format_date(*last_day) : ""));
    if (lifetime_) {
      const auto days = publication.after.lifetime;
      note(days ? "keys are now issued for at most " + counted(*days, "day")
                : "keys are now issued with no limit on their lifetime");
    }
    if (outliving > 0) {
      note("the lifetime is outlasted by " + counted(outliving, "key") +
           "; replace such keys with 'cpabe renew', and then 'cpabe revoke --superseded'");
    }
    note_publication(publication);
    if (json_) print_line(publication_json(publication));
    return 0;
  }

 private:
  AuthorityOptions authority_;
  MaybeString valid_for_, lifetime_;
  ops::PublishRequest request_;
  bool json_ = false;
};

}  // namespace

const CommandInfo publish_command = {
    .name = "publish",
    .summary = "sign the public key again, or rebuild it",
    .usage = "cpabe publish -a DIR [--valid-for DAYS] [OPTION]...",
    .examples = "cpabe publish -a acme --valid-for 30",
    .everyday_options = "--authority --valid-for --lifetime",
    .make = make<Publish>,
};

}  // namespace cpabe::cli
