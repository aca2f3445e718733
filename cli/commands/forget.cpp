#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/ui/describe.hpp"
#include "files/pins.hpp"
#include "format/stored_values.hpp"

namespace cpabe::cli {
namespace {

class Forget final : public Command {
 public:
  void declare(Options& options) override {
    options.operands(operands_, "PUBLIC");
    options.flag("--dry-run", dry_run_, "show what is remembered, and change nothing");
    options.flag("--json", json_, "print one JSON object");
  }

  int run(const Context& context) override {
    if (operands_.size() != 1) {
      throw usage_error("name one public key, or give one fingerprint",
                        "as in: cpabe forget acme/public.json");
    }
    const ops::Forgotten gone = ops::forget(context, operands_[0], dry_run_);
    const ops::ShutOut shut_out = gone.shut_out.value_or(ops::ShutOut());
    if (json_) {
      print_line({{"fingerprint", gone.fingerprint},
                  {"remembered", gone.anything},
                  {"revision", gone.shut_out ? Json(std::to_string(shut_out.revision())) : Json()},
                  {"revoked", format::to_json(shut_out.readers())},
                  {"revoked_signers", format::to_json(shut_out.signers())},
                  {"date", format::date_to_json(shut_out.date())},
                  {"places", gone.places},
                  {"dry_run", dry_run_}});
      return 0;
    }
    std::string lines = (!gone.anything ? "nothing is remembered of "
                         : dry_run_     ? "would forget "
                                        : "forgot ") +
                        gone.fingerprint + "\n";
    const auto add = [&](const std::string& label, const std::string& value) {
      lines += "  " + label + ": " + value + "\n";
    };
    if (gone.shut_out) add("revision", std::to_string(shut_out.revision()));
    if (!shut_out.readers().empty()) add("revoked", to_string(shut_out.readers()));
    if (!shut_out.signers().empty()) add("revoked signers", to_string(shut_out.signers()));
    if (const auto date = shut_out.date()) add("expiry as of", policy::format_date(*date));
    for (const std::string& place : gone.places) add("used at", printable(place));
    print(lines);
    return 0;
  }

 private:
  Strings operands_;
  bool dry_run_ = false, json_ = false;
};

}  // namespace

const CommandInfo forget_command = {
    .name = "forget",
    .summary = "drop what you remember of an authority",
    .usage = "cpabe forget [OPTION]... (PUBLIC | FINGERPRINT)",
    .examples =
        "cpabe forget --dry-run acme/public.json\n"
        "cpabe forget acme/public.json",
    .everyday_options = "--dry-run --json",
    .make = make<Forget>,
};

}  // namespace cpabe::cli
