#include "cli/commands/records.hpp"

#include "cli/options/file_options.hpp"
#include "cli/options/key_options.hpp"
#include "cli/ui/hints.hpp"
#include "cli/ui/report.hpp"
#include "ops/records/json_lines.hpp"

namespace cpabe::cli {
namespace {

class RecordReport final : public ops::RecordListener {
 public:
  void write(ByteView lines) override { print(text_of(lines)); }
  int code_of(const Error& error) const override { return exit_code_for(error); }

  void failed(const Error& error) override {
    const int own = report(error);
    if (code_ == 0) code_ = own;
  }

  int code() const { return code_; }

 private:
  int code_ = 0;
};

const std::string& input_of_records(ops::Guard& guard, const ops::FileRequest& request) {
  if (request.inputs.size() > 1 || request.output.value_or("-") != "-" ||
      request.output_directory || request.recursive || request.replace || request.update ||
      request.remove || request.dry_run) {
    throw usage_error("--records reads one input, and writes to standard output",
                      "leave out -o, --output-dir, -r, -f, -u, --rm and --dry-run");
  }
  const std::string& path = request.inputs[0];
  guard.add_input(path, path == "-" ? io::status_of(0) : io::status_of(path));
  guard.check_output("-", false);
  return path;
}

class EncryptRecords final : public Command {
 public:
  void declare(Options& options) override {
    options.flag("--records", records_, "read and write JSON Lines");
    recipients_.declare(options);
    options.flag("--compress", compress_, "compress with zstd first");
    files_.declare(options);
    declare_threads(options);
  }

  int run(const Context& context) override {
    ops::Guard guard;
    return encrypt_records(context, guard, recipients_,
                           {compress_ ? std::optional(3) : std::nullopt}, files_.request());
  }

 private:
  RecipientOptions recipients_;
  FileOptions files_;
  bool records_ = false, compress_ = false;
};

class DecryptRecords final : public Command {
 public:
  void declare(Options& options) override {
    options.flag("--records", records_, "read and write JSON Lines");
    keys_.declare(options);
    files_.declare(options);
    declare_threads(options);
  }

  int run(const Context& context) override {
    ops::Guard guard;
    return decrypt_records(context, guard, keys_.load(guard), {}, files_.request());
  }

 private:
  KeyOptions keys_;
  FileOptions files_;
  bool records_ = false;
};

}  // namespace

CommandInfo with_records(CommandInfo info, const Strings& arguments) {
  if (std::ranges::count(arguments, "--records") == 0) return info;
  if (info.name == "encrypt") info.make = make<EncryptRecords>;
  if (info.name == "decrypt") info.make = make<DecryptRecords>;
  return info;
}

int encrypt_records(const Context& context, ops::Guard& guard, const RecipientOptions& recipients,
                    const ops::EncryptOptions& options, const ops::FileRequest& request) {
  if (recipients.named_rules() || options.armor || options.allow_wider) {
    throw usage_error("--rules, --armor and --allow-wider are for files, and not for --records",
                      "leave them out");
  }
  ops::RecipientRequest wanted = recipients.request(guard, std::nullopt, false).recipients;
  for (const std::string& path : wanted.public_keys) guard.add_key(path);
  io::InputFile input(input_of_records(guard, request));
  ops::WatchedPublicKeys keys;
  for (const std::string& path : wanted.public_keys) {
    keys.push_back(ops::WatchedPublicKey::load(path, wanted.fingerprints));
  }
  ops::Encryptor encryptor(context, std::move(keys), std::move(wanted.policies), options);
  RecordReport report;
  encrypt_lines(context, encryptor, input, report);
  return report.code();
}

int decrypt_records(const Context& context, ops::Guard& guard, ops::Keyring keys,
                    const ops::DecryptOptions& options, const ops::FileRequest& request) {
  if (!options.extent.is_everything() || options.salvage || options.test || options.mode) {
    throw usage_error(
        "--offset, --length, --salvage, --test and --mode are for files, and not for --records",
        "leave them out");
  }
  io::InputFile input(input_of_records(guard, request));
  ops::Decryptor decryptor(std::move(keys), ops::max_record_contents);
  RecordReport report;
  decrypt_lines(context, decryptor, input, report);
  return report.code();
}

}  // namespace cpabe::cli
