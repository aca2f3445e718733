#include "ops/files/rewrap.hpp"
#include "cli/command.hpp"
#include "cli/options/key_options.hpp"
#include "cli/options/recipient_options.hpp"
#include "cli/ui/file_report.hpp"

namespace cpabe::cli {
namespace {

class Rewrap final : public Command {
 public:
  void declare(Options& options) override {
    options.operands(request_.files, "FILE");
    keys_.declare(options);
    recipients_.declare(options);
    options.value("--from", "POLICY", from_, "rewrap only the files that now have this policy");
    options.flag("--rekey", request_.rekey, "also encrypt the contents again, with a new file key");
    options.flag("-r,--recursive", request_.recursive,
                 "rewrap the encrypted files inside directories");
    options.flag("--allow-wider", request_.allow_wider,
                 "do not warn about a wider policy or an added authority");
    options.flag("-f,--force", request_.force,
                 "allow dropping an authority, a revocation or expiry");
    options.flag("--dry-run", request_.dry_run,
                 "show each file's old and new access; change nothing");
    options.flag("--json", json_, "print one JSON object for each file");
    declare_threads(options);
  }

  int run(const Context& context) override {
    const Strings& files = request_.files;
    if (files.empty() || std::count(files.begin(), files.end(), "-") != 0) {
      throw usage_error("rewrap works in place, so it needs named files",
                        "name the files, or a directory with -r");
    }
    if (from_) request_.only_from = ops::PolicyText{*from_, "--from"};
    ops::Guard guard;
    ops::Keyring keyring = keys_.load(guard);
    const ops::Recipients recipients = recipients_.load(context, guard, false);
    FileReport report({.verb = "rewrap",
                       .done = "rewrapped",
                       .json = json_,
                       .dry_run = request_.dry_run,
                       .totals = true,
                       .forced = request_.force});
    rewrap_files(context, keyring, recipients, request_, report);
    return report.end();
  }

 private:
  KeyOptions keys_;
  RecipientOptions recipients_;
  MaybeString from_;
  ops::RewrapRequest request_;
  bool json_ = false;
};

}  // namespace

const CommandInfo rewrap_command = {
    "rewrap", "change who can open encrypted files, in place",
    "cpabe rewrap -k KEY -P PUBLIC [-p POLICY] [OPTION]... FILE...",
    "cpabe rewrap -k acme/master.json -P acme/public.json -r archive\n"
    "cpabe rewrap -k ana.key -P acme/public.json -p 'legal or audit' plan.pdf.cpabe",
    make<Rewrap>};

}  // namespace cpabe::cli
