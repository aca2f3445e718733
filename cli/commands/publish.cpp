#include "ops/authority/publish.hpp"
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
    options.value("--valid-for", "DAYS", valid_for_, "have encrypt refuse it after that many days");
    options.flag("-f,--force", request_.rebuild, "rebuild a lost or outdated public.json");
    options.flag("--trust-clock", request_.trust_clock,
                 "accept a date over a year past the last event");
    options.flag("--json", json_, "describe the public key on standard output");
  }

  int run(const Context& context) override {
    if (valid_for_) {
      const policy::Day today = policy::today(context.clock);
      request_.valid_until =
          today + read_number("--valid-for", *valid_for_, 0, policy::last_day - today);
    }
    ops::Guard guard;
    ops::Master master = authority_.load(guard);
    const ops::Publication publication = publish(context, master, request_);
    note("signed the public key, with " + counted(publication.after.revoked.count(), "serial") +
         " revoked" +
         (request_.valid_until ? ", valid until " + policy::format_date(*request_.valid_until)
                               : ""));
    note_publication(publication);
    if (json_) print_line(publication_json(publication));
    return 0;
  }

 private:
  AuthorityOptions authority_;
  MaybeString valid_for_;
  ops::PublishRequest request_;
  bool json_ = false;
};

}  // namespace

const CommandInfo publish_command = {"publish", "sign the public key anew",
                                     "cpabe publish -a DIR [--valid-for DAYS]",
                                     "cpabe publish -a acme --valid-for 30", make<Publish>};

}  // namespace cpabe::cli
