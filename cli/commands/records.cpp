#include "cli/commands/records.hpp"

#include "cli/hints/hints.hpp"
#include "cli/ui/report.hpp"
#include "core/records/json_lines.hpp"
#include "files/public_keys.hpp"

namespace cpabe::cli {
namespace {

class RecordReport final : public ops::RecordListener {
 public:
  void write(ByteView lines) override { print(text_of(lines)); }
  int code_of(const Error& error) const override { return exit_code_for(error); }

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

}  // namespace

int encrypt_records(const Context& context, ops::Guard& guard, const RecipientOptions& recipients,
                    const ops::EncryptOptions& options, const ops::FileRequest& request) {
  if (recipients.named_rules() || options.armor) {
    throw usage_error("--rules and --armor are for files, and not for --records", "leave them out");
  }
  const ops::RecipientRequest wanted = recipients.request(guard);
  ops::Encryptor encryptor(context, watch_public_keys(context, guard, wanted), wanted.policies,
                           options);
  io::InputFile input(input_of_records(guard, request));
  RecordReport report;
  encrypt_lines(context, encryptor, input, report);
  return report.code();
}

int decrypt_records(const Context& context, ops::Guard& guard, ops::Keyring keys,
                    const DemandOptions& demand, const ops::DecryptOptions& options,
                    const ops::FileRequest& request) {
  if (!options.extent.is_everything() || options.salvage || options.test || options.mode) {
    throw usage_error(
        "--offset, --length, --salvage, --test and --mode are for files, and not for --records",
        "leave them out");
  }
  ops::Decryptor decryptor(std::move(keys), demand.load_live(context, guard),
                           ops::max_record_contents);
  io::InputFile input(input_of_records(guard, request));
  RecordReport report;
  decrypt_lines(context, decryptor, input, report);
  return report.code();
}

}  // namespace cpabe::cli
