#include "files/decrypt.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/commands/records.hpp"
#include "cli/options/file_options.hpp"
#include "cli/options/key_options.hpp"
#include "cli/options/signer_options.hpp"

namespace cpabe::cli {
namespace {

using format::Extent;

// Bytes, or with K, M, G or T for powers of 1,024.
std::uint64_t read_size(const std::string& option, const std::string& text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const std::string suffix = ascii_lower(text.substr(digits));
  const std::size_t power = suffix.empty() ? 0 : std::string_view("kmgt").find(suffix[0]) + 1;
  const auto number = parse_decimal(text.substr(0, digits));
  const bool known =
      suffix.empty() || (power != 0 && (suffix.size() == 1 || suffix.substr(1) == "ib"));
  if (number && known && *number <= Extent::to_the_end >> 10 * power) return *number << 10 * power;
  throw usage_error(option + " cannot be " + in_quotes(text),
                    "give a number of bytes, such as 4096 or 64M");
}

unsigned read_mode(const std::string& text) {
  if (!text.empty() && text.size() <= 4 && text.find_first_not_of("01234567") == text.npos) {
    const auto mode = static_cast<unsigned>(std::stoul(text, nullptr, 8));
    if (mode <= 0777) return mode;
  }
  throw usage_error("--mode cannot be " + in_quotes(text),
                    "give permissions in octal, such as 640");
}

class Decrypt final : public Command {
 public:
  void declare(Options& options) override {
    keys_.declare(options);
    demand_.declare(options);
    options.value("--context", "TEXT", options_.binding.context,
                  "the context that the files are bound to");
    options.flag("--test", options_.test, "check that the files open, and write nothing");
    options.value("--offset", "N", offset_, "start at byte N of the contents");
    options.value("--length", "N", length_, "write at most N bytes");
    options.flag("--salvage", options_.salvage, "recover what is intact from a damaged file");
    options.value("--mode", "OCTAL", mode_, "set the outputs' permissions (default: 600)");
    records_.declare_for_decrypting(options);
    files_.declare(options);
    options.value("--rules", "FILE", rules_, "use these rules, and not the nearest .cpabe.toml");
    options.flag("--skip-denied", skip_denied_,
                 "count the files that your keys do not open, and go on");
    declare_threads(options);
  }

  int run(const Context& context) override {
    const ops::FileRequest request = files_.request(!options_.test);
    if (offset_) options_.extent.offset = read_size("--offset", *offset_);
    if (length_) options_.extent.length = read_size("--length", *length_);
    if (mode_) options_.mode = read_mode(*mode_);
    if (options_.test && files_.has_output_options()) {
      throw usage_error("--test writes and removes nothing",
                        "leave out -o, -c, --output-dir, --update and --rm");
    }
    ops::Guard guard;
    if (records_.is_chosen()) {
      if (skip_denied_) {
        throw usage_error("--skip-denied is for files, and not for --records",
                          "leave it out; a record that is denied does not stop the others");
      }
      return records_.decrypt(context, guard, keys_, demand_, options_, request);
    }
    options_.signers = demand_.load(context, guard);
    ops::Keyring keyring = keys_.load(guard);
    FileReport::Style style =
        options_.test ? files_.style("test", "verified") : files_.style("decrypt", "decrypted");
    style.skip_denied = skip_denied_;
    style.totals = style.totals || skip_denied_;
    FileReport report(style);
    if (request.dry_run) ops::stop_remembering(context);
    ops::Trees trees(rules_);
    decrypt_files(context, guard, keyring, trees, options_, request, report);
    return report.end();
  }

 private:
  KeyOptions keys_;
  DemandOptions demand_;
  FileOptions files_;
  MaybeString offset_, length_, mode_, rules_;
  ops::DecryptOptions options_;
  RecordOptions records_;
  bool skip_denied_ = false;
};

}  // namespace

const CommandInfo decrypt_command = {
    .name = "decrypt",
    .summary = "decrypt files with a key",
    .usage = "cpabe decrypt -k KEY [OPTION]... [FILE]...",
    .examples =
        "cpabe decrypt -k ana.key plan.pdf.cpabe\n"
        "cpabe decrypt -k ana.key < records.tar.cpabe | tar x",
    .everyday_options = "--key --output --stdout --recursive --force --update --rm --test",
    .make = make<Decrypt>,
};

}  // namespace cpabe::cli
