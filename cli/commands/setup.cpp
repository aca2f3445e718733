#include "authority/authority.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/options/passphrases.hpp"
#include "cli/ui/describe.hpp"
#include "cli/ui/report.hpp"
#include "format/keys/key_files.hpp"
#include "format/keys/key_making.hpp"
#include "format/stanza/identities.hpp"

namespace cpabe::cli {
namespace {

class Setup final : public Command {
 public:
  void declare(Options& options) override {
    options.operands(operands_, "DIR");
    declare_scheme_and_curve(options, scheme_, curve_);
    options.flag("--expiry", expiry_, "have files shut out expired keys from the start");
    options.flag("--case-sensitive", case_sensitive_, "tell 'Legal' from 'legal'");
    new_passphrase_.declare(options);
  }

  int run() override {
    if (operands_.size() != 1 || operands_[0].empty()) {
      throw usage_error("name one directory for the authority", "as in 'cpabe setup acme'");
    }
    const authority::Directory directory = authority::Directory::at(operands_[0]);
    const CurveInfo& curve = choose_curve(curve_);
    format::SecretKey master =
        format::make_master_key(choose_scheme(scheme_), curve,
                                case_sensitive_ ? policy::Case::sensitive : policy::Case::folded);
    if (expiry_) format::require_attribute_based(*master.parameters.scheme, "expiry");
    const bool finishing = check_before_creating(directory);
    if (curve.security_bits < 112) {  // the least that NIST SP 800-131A accepts
      warn(std::string(curve.name) + " is weak: about " + std::to_string(curve.security_bits) +
           " bits of security; it is here to reproduce the papers");
    }
    const auto passphrase = new_passphrase_.get_if_wanted();
    if (finishing) master = left_behind(directory, master.parameters, passphrase);
    create(directory, master, expiry_, passphrase);

    note("founded the authority " + master.parameters.fingerprint());
    note("hand out " + printable(directory.public_key) + "; keep " +
         printable(directory.master_key) + " secret, and back it up: it opens every file");
    return 0;
  }

 private:
  // A master key is never replaced. One from an interrupted run is taken up, if it is what is asked
  // for.
  static format::SecretKey left_behind(const authority::Directory& directory,
                                       const format::Parameters& wanted,
                                       const std::optional<format::Passphrase>& passphrase) {
    format::SecretKey master = format::load_master_key(directory.master_key);
    const format::Parameters& found = master.parameters;
    if (found.scheme != wanted.scheme || found.curve != wanted.curve ||
        found.letter_case != wanted.letter_case ||
        master.protection.has_value() != passphrase.has_value() ||
        (passphrase && !master.unseal(*passphrase))) {
      throw Error(Failure::system, "already exists, with other settings, and is never overwritten",
                  "choose another directory")
          .about(printable(directory.master_key));
    }
    note("finishing an authority whose setup was interrupted");
    return master;
  }

  Strings operands_;
  MaybeString scheme_, curve_;
  bool expiry_ = false, case_sensitive_ = false;
  NewPassphrase new_passphrase_;
};

}  // namespace

const CommandInfo setup_command = {
    "setup", "found an authority, which issues keys", "cpabe setup DIR [OPTION]...",
    "cpabe setup acme\ncpabe setup --protect --expiry acme", make<Setup>};

}  // namespace cpabe::cli
