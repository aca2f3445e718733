#include "cli/commands/records.hpp"

#include "cli/ui/report.hpp"
#include "core/records/json_lines.hpp"
#include "files/data_key_directory.hpp"
#include "files/public_keys.hpp"

namespace cpabe::cli {
namespace {

class RecordReport final : public ops::RecordListener {
 public:
  void write(ByteView lines) override { print(text_of(lines)); }
  void failed(const Error& error) override { report(error, code_); }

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
  guard.add_input(path, os::status_of_input(path));
  guard.check_output("-", false);
  return path;
}

ops::RecipientRequest recipients_of_records(ops::Guard& guard, const RecipientOptions& recipients) {
  if (!recipients.named_rules()) return recipients.request(guard);
  throw usage_error("--rules is for files, and not for --records", "leave it out");
}

}  // namespace

void RecordOptions::declare_for_encrypting(Options& options) {
  options.flag("--records", is_chosen_, "encrypt JSON Lines; see cpabe-records(7)");
  options.value("--data-keys", "DIR", data_keys_, "let records share keys, which are kept in DIR");
  options.value("--data-key-seconds", "N", seconds_, "use each for N seconds (default: 3600)");
}

void RecordOptions::declare_for_decrypting(Options& options) {
  options.flag("--records", is_chosen_, "decrypt JSON Lines; see cpabe-records(7)");
  options.value("--data-keys", "DIR", data_keys_, "find the records' data keys in DIR");
  options.flag("--base64", base64_, "give each record's contents as base64, never as text");
}

void RecordOptions::declare_for_rewrapping(Options& options) {
  options.flag("--records", is_chosen_, "rewrap JSON Lines; see cpabe-records(7)");
}

bool RecordOptions::is_chosen() const {
  if (seconds_ && !data_keys_) {
    throw usage_error("--data-key-seconds goes with --data-keys", "add --data-keys DIR");
  }
  if (is_chosen_ || (!data_keys_ && !base64_)) return is_chosen_;
  throw usage_error(std::string(data_keys_ ? "--data-keys" : "--base64") + " goes with --records",
                    "add --records, and give JSON Lines as in cpabe-records(7)");
}

int RecordOptions::encrypt(const Context& context, ops::Guard& guard,
                           const RecipientOptions& recipients, const ops::EncryptOptions& options,
                           const ops::FileRequest& request) const {
  if (options.armor)
    throw usage_error("--armor is for files, and not for --records", "leave it out");
  const ops::RecipientRequest wanted = recipients_of_records(guard, recipients);
  const auto directory =
      data_keys_ ? std::make_shared<ops::DataKeyDirectory>(*data_keys_) : nullptr;
  ops::DataKeyOptions data_keys{directory};
  if (seconds_) {
    data_keys.lifetime = std::chrono::seconds(
        read_number("--data-key-seconds", *seconds_, 1, ops::max_data_key_seconds));
  }
  ops::Encryptor encryptor(context, watch_public_keys(context, guard, wanted), wanted.policies,
                           options, data_keys);
  io::InputFile input(input_of_records(guard, request));
  if (directory) directory->create();
  RecordReport report;
  encrypt_lines(context, encryptor, {options.binding.context}, input, report);
  return report.code();
}

int RecordOptions::decrypt(const Context& context, ops::Guard& guard, KeyOptions& keys,
                           const DemandOptions& demand, const ops::DecryptOptions& options,
                           const ops::FileRequest& request) const {
  if (!options.extent.is_everything() || options.salvage || options.test || options.mode) {
    throw usage_error(
        "--offset, --length, --salvage, --test and --mode are for files, and not for --records",
        "leave them out");
  }
  auto live_keys = keys.load_live(guard);
  ops::Decryptor decryptor(
      std::move(live_keys), demand.load_live(context, guard), ops::max_record_contents,
      data_keys_ ? std::make_shared<ops::DataKeyDirectory>(*data_keys_) : nullptr);
  io::InputFile input(input_of_records(guard, request));
  RecordReport report;
  decrypt_lines(context, decryptor, {options.binding.context, base64_}, input, report);
  return report.code();
}

int RecordOptions::rewrap(const Context& context, ops::Guard& guard, KeyOptions& keys,
                          const RecipientOptions& recipients,
                          const ops::RewrapRequest& request) const {
  ops::FileRequest files;
  files.inputs = request.files.empty() ? Strings{"-"} : request.files;
  files.output = request.output;
  files.recursive = request.recursive;
  files.replace = request.replace;
  files.dry_run = request.dry_run;
  const ops::RecipientRequest wanted = recipients_of_records(guard, recipients);
  const auto live_keys = keys.load_live(guard);
  ops::LiveRecipients live(context, watch_public_keys(context, guard, wanted), wanted.policies);
  io::InputFile input(input_of_records(guard, files));
  RecordReport report;
  rewrap_lines(context, {*live_keys, live, request.options}, {request.options.context}, input,
               report);
  return report.code();
}

}  // namespace cpabe::cli
