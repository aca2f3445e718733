#include "files/rewrap.hpp"

#include "cli/command.hpp"
#include "cli/commands/records.hpp"
#include "cli/options/file_options.hpp"
#include "cli/options/key_options.hpp"
#include "cli/options/recipient_options.hpp"
#include "cli/ui/file_report.hpp"
#include "platform/files.hpp"

namespace cpabe::cli {
namespace {

class Rewrap final : public Command {
 public:
  void declare(Options& options) override {
    options.operands(request_.files, "FILE");
    keys_.declare(options);
    recipients_.declare(options);
    recipients_.declare_rules(options);
    options.value("-o,--output", "FILE", request_.output,
                  "write to FILE, and leave the input as it is");
    options.flag("-c,--stdout", to_stdout_, "write to standard output");
    options.value("--from", "POLICY", from_, "rewrap only the files that now have this policy");
    options.flag("--rekey", request_.options.rekey,
                 "also encrypt the contents again, with a new file key");
    options.value("--context", "TEXT", request_.options.context,
                  "the context that the files are bound to");
    options.flag("-r,--recursive", request_.recursive,
                 "rewrap the encrypted files inside directories");
    records_.declare_for_rewrapping(options);
    declare_allowed(options, request_.options.allowed);
    options.flag("--allow-readmit", request_.options.allowed.readmit,
                 "accept that revoked or expired keys get back in");
    recipients_.declare_insecure(options);
    options.flag("-f,--force", request_.replace, "replace the file that -o names");
    options.flag("--dry-run", request_.dry_run,
                 "show each file's old and new access; change nothing");
    options.flag("--json", json_, "print one JSON object for each file");
    declare_threads(options);
  }

  int run(const Context& context) override {
    if (from_) request_.options.only_from = ops::PolicyText{*from_, "--from"};
    request_.options.insecure = recipients_.allows_insecure();
    ops::Guard guard;
    if (records_.is_chosen()) return records_.rewrap(context, guard, keys_, recipients_, request_);
    choose_output();
    if (request_.dry_run) ops::stop_remembering(context);
    ops::Keyring keyring = keys_.load(guard);
    ops::AudienceRequest wanted = recipients_.audience(guard);
    wanted.needs_policy = false;
    wanted.allow_wider = request_.options.allowed.wider;
    ops::Audience audience(context, guard, std::move(wanted));
    FileReport report({.verb = "rewrap",
                       .done = "rewrapped",
                       .json = json_,
                       .dry_run = request_.dry_run,
                       .totals = !request_.output || request_.dry_run});
    rewrap_files(context, guard, keyring, audience, request_, report);
    return report.end();
  }

 private:
  void choose_output() {
    Strings& files = request_.files;
    if (files.empty() && (request_.recursive || os::is_terminal(os::standard_input))) {
      throw usage_error("no file is named",
                        "name the files, a directory with -r, or '-' for standard input");
    }
    if (to_stdout_ && request_.output)
      throw usage_error("-o and -c exclude each other", "use one of them");
    request_.names_its_input = !files.empty();
    if (files.empty()) files = {"-"};
    if (to_stdout_ || (!request_.output && std::ranges::count(files, "-") != 0))
      request_.output = std::string("-");
    if (!request_.output) return;
    if (files.size() > 1 || request_.recursive) {
      throw usage_error("-o, -c and standard input take one file",
                        "leave them out to rewrap several files in place");
    }
    if (json_ && !request_.dry_run && is_standard_output(request_.output)) {
      throw usage_error("--json and the file cannot both go to standard output",
                        "name the output with -o");
    }
  }

  KeyOptions keys_;
  RecipientOptions recipients_;
  RecordOptions records_;
  MaybeString from_;
  ops::RewrapRequest request_;
  bool to_stdout_ = false, json_ = false;
};

}  // namespace

const CommandInfo rewrap_command = {
    .name = "rewrap",
    .summary = "change who can open encrypted files, in place",
    .usage =
        "cpabe rewrap -k KEY -P PUBLIC [-p POLICY] [OPTION]... FILE...\n"
        "cpabe rewrap [OPTION]... [-o FILE | -c] [-]",
    .examples =
        "cpabe rewrap -k acme/master.json -P acme/public.json -r archive\n"
        "cpabe rewrap -k ana.key -P acme/public.json -p 'legal or audit' plan.pdf.cpabe",
    .everyday_options = "--key --public-key --policy --recursive --rekey --allow-wider --dry-run",
    .make = make<Rewrap>,
};

}  // namespace cpabe::cli
