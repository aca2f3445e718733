#include "files/encrypt.hpp"

#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/commands/records.hpp"
#include "cli/options/file_options.hpp"
#include "cli/options/key_options.hpp"
#include "cli/options/passphrases.hpp"
#include "cli/options/recipient_options.hpp"
#include "cli/options/signer_options.hpp"
#include "format/payload/frames.hpp"

namespace cpabe::cli {
namespace {

class Encrypt final : public Command {
 public:
  void declare(Options& options) override {
    recipients_.declare(options);
    recipients_.declare_rules(options);
    options.flag_or_value("--compress", "LEVEL", std::to_string(format::default_compression_level),
                          compression_, "compress with zstd first, at level 1 to 19");
    options.flag("--armor", options_.armor, "write base64 text instead of binary");
    options.flag("--pad", options_.pad, "hide the exact size, for at most 12% more");
    options.value("--context", "TEXT", options_.binding.context,
                  "bind the contents to TEXT, which readers must give too");
    sender_.declare(options);
    unlocker_.declare(options);
    records_.declare_for_encrypting(options);
    files_.declare(options);
    declare_allowed(options, allowed_);
    recipients_.declare_insecure(options);
    declare_threads(options);
  }

  int run(const Context& context) override {
    const ops::FileRequest request = files_.request();
    if (files_.concatenates()) {
      throw usage_error("several encrypted files cannot share standard output",
                        "pipe them through tar, or use --output-dir");
    }
    if (compression_) {
      options_.compression_level =
          read_number("--compress", *compression_, 1, format::max_compression_level);
      const std::string& first = request.inputs[0];
      if (is_digits(first) && !os::status_of(first)) {
        throw usage_error("there is no file " + in_quotes(first),
                          "a level is written as --compress=" + first);
      }
    }
    if (unlocker_.has_file() && !sender_.is_given()) {
      throw usage_error("--passphrase-file goes with --sign", "only a signing key needs one here");
    }
    ops::Guard guard;
    options_.insecure = recipients_.allows_insecure();
    if (records_.is_chosen()) {
      if (allowed_.wider || allowed_.drop)
        throw usage_error("--allow-wider and --allow-drop are for files, and not for --records",
                          "leave them out");
      options_.sender = sender_.load(guard, unlocker_.asker(guard));
      return records_.encrypt(context, guard, recipients_, options_, request);
    }
    if (request.dry_run) ops::stop_remembering(context);
    ops::AudienceRequest wanted = recipients_.audience(guard);
    wanted.allow_wider = allowed_.wider;
    ops::Audience audience(context, guard, std::move(wanted));
    options_.sender = sender_.load(guard, unlocker_.asker(guard));
    FileReport report(files_.style("encrypt", "encrypted"));
    encrypt_files(context, guard, audience, {request, options_, allowed_, keys_at_hand()}, report);
    return report.end();
  }

 private:
  RecipientOptions recipients_;
  SenderOption sender_;
  Unlocker unlocker_;
  FileOptions files_;
  MaybeString compression_;
  ops::EncryptOptions options_;
  ops::Allowed allowed_;
  RecordOptions records_;
};

}  // namespace

const CommandInfo encrypt_command = {
    .name = "encrypt",
    .summary = "encrypt files to a policy",
    .usage = "cpabe encrypt -P PUBLIC -p POLICY [OPTION]... [FILE]...",
    .examples =
        "cpabe encrypt -P acme/public.json -p 'dept = legal and level >= 3' plan.pdf\n"
        "tar c records | cpabe encrypt -P acme/public.json -p audit > records.tar.cpabe",
    .everyday_options =
        "--public-key --policy --output --stdout --recursive --force --update --rm --compress "
        "--armor",
    .make = make<Encrypt>,
};

}  // namespace cpabe::cli
