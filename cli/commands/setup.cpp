#include "admin/create.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/options/authority_options.hpp"
#include "cli/options/share_options.hpp"
#include "cli/ui/describe.hpp"

namespace cpabe::cli {
namespace {

class Setup final : public Command {
 public:
  void declare(Options& options) override {
    options.operands(operands_, "DIR");
    declare_scheme_and_curve(options, scheme_, curve_);
    options.flag("--insecure", insecure_, "allow a curve of 80 bits, for experiments");
    options.value("--label", "LABEL", label_, "with --scheme joint, its name in policies");
    options.flag("--expiry", expiry_, "make files exclude expired keys from the start");
    options.value("--lifetime", "DAYS", lifetime_, "issue no key for longer than DAYS days");
    options.flag("--case-sensitive", case_sensitive_,
                 "treat 'Legal' and 'legal' as different attributes");
    new_passphrase_.declare(options);
    split_options_.declare(options);
    options.flag("--json", json_, "print the fingerprint and the paths as JSON");
  }

  int run(const Context& context) override {
    if (operands_.size() != 1 || operands_[0].empty()) {
      throw usage_error("name one directory for the authority", "as in 'cpabe setup acme'");
    }
    std::optional<ops::SplitRequest> split;
    if (split_options_.is_wanted()) split = split_options_.request(operands_[0]);
    if (split && new_passphrase_.is_wanted()) {
      throw usage_error("shares cannot have one passphrase for all",
                        "each holder can protect their own with 'cpabe passphrase'");
    }
    authority::FirstSettings settings{expiry_};
    if (lifetime_) settings.lifetime = read_number("--lifetime", *lifetime_, 1, policy::last_day);
    ops::Guard guard;
    const ops::Created created = ops::create_authority(
        context, {operands_[0], choose_scheme(scheme_), choose_curve(curve_),
                  case_sensitive_ ? policy::Case::sensitive : policy::Case::folded, settings,
                  new_passphrase_.chooser(guard), split, label_, insecure_});
    if (created.was_interrupted) note("finishing an authority whose setup was interrupted");
    note("created the authority " + created.fingerprint);
    Json object = {{"fingerprint", created.fingerprint},
                   {"public_key", created.public_key},
                   {"master_key", split ? Json() : Json(created.master_key)}};
    if (split) {
      note("hand out " + printable(created.public_key));
      note_shares(*split, created.shares.value());
      object.update(shares_json(*split, created.shares.value()));
    } else {
      note("hand out " + printable(created.public_key) + "; keep " + printable(created.master_key) +
           " secret, and back it up: it opens every file");
    }
    if (json_) print_line(object);
    return 0;
  }

 private:
  Strings operands_;
  MaybeString scheme_, curve_, lifetime_, label_;
  bool expiry_ = false, case_sensitive_ = false, insecure_ = false, json_ = false;
  NewPassphrase new_passphrase_;
  SplitOptions split_options_;
};

}  // namespace

const CommandInfo setup_command = {
    .name = "setup",
    .summary = "create an authority, which issues keys",
    .usage = "cpabe setup DIR [OPTION]...",
    .examples =
        "cpabe setup acme\n"
        "cpabe setup --protect --expiry acme",
    .everyday_options = "--protect --expiry --lifetime --json",
    .make = make<Setup>,
};

}  // namespace cpabe::cli
