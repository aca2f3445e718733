#include "base/text.hpp"
#include "cli/options/conversion.hpp"
#include "cli/options/recipient_options.hpp"
#include "format/file_kind.hpp"
#include "format/payload/frames.hpp"
#include "ops/rewrap.hpp"

namespace cpabe::cli {
namespace {

class Encrypt final : public Conversion {
 public:
  void declare(Options& options) override {
    recipient_options_.declare(options);
    options.flag_or_value("--compress", "LEVEL", std::to_string(format::default_compression_level),
                          compression_, "compress with zstd first, at level 1 to 19");
    options.flag("--armor", armor_, "write text, for e-mail and terminals");
    declare_file_options(options);
  }

  int run() override {
    check_file_options();
    if (concatenates()) {
      throw usage_error("several encrypted files cannot share standard output",
                        "pipe them through tar, or use --output-dir");
    }
    if (compression_) {
      level_ = static_cast<int>(
          read_number("--compress", *compression_, 1, format::max_compression_level));
    }
    if (compression_ && !operands().empty() && is_digits(operands()[0]) &&
        !io::status_of(operands()[0])) {
      throw usage_error("there is no file " + in_quotes(operands()[0]),
                        "a level is written as --compress=" + operands()[0]);
    }
    loaded_ = recipient_options_.load(guard_, true);
    plan().checked_size();
    return convert_all();
  }

 private:
  // Made for each file, since a long run may pass midnight.
  format::Header plan() const {
    format::Header header{format::PayloadFormat::fresh(compression_.has_value()), {}};
    for (std::size_t i = 0; i < loaded_.recipients.size(); ++i) {
      loaded_.recipients[i].plan(loaded_.policies[i], header.stanzas);
    }
    return header;
  }

  bool takes(const Input& input) const override {
    // A file that merely begins like one, such as a saved first line, must not be left in the
    // clear.
    if (!is_ciphertext(format::identify_file(input.path))) return true;
    return !input.path.ends_with(ciphertext_suffix) && !format::peek_header(input.path);
  }

  std::string output_name(const Input& /*input*/, const std::string& path) const override {
    return path + std::string(ciphertext_suffix);
  }

  // An output under another policy, or from before a revocation, is not current.
  bool is_current(const Input& input, const std::string& output,
                  const io::Status& /*output_status*/) const override {
    const auto stored = format::peek_header(output);
    if (!stored) return false;
    const format::Header planned = plan();
    for (const format::Stanza& before : stored->header.stanzas) {
      check_replacement(before, planned, output);
    }
    return stored->written >= io::last_change(input.status.value()) && stored->armored == armor_ &&
           stored->header.payload.compressed == planned.payload.compressed &&
           same_access(stored->header.stanzas, planned.stanzas, false);
  }

  // A nightly job with an old public key must not undo a revocation.
  static void check_replacement(const format::Stanza& before, const format::Header& planned,
                                const std::string& output) {
    const auto after = std::find_if(
        planned.stanzas.begin(), planned.stanzas.end(),
        [&](const format::Stanza& stanza) { return stanza.authority == before.authority; });
    if (after == planned.stanzas.end() || !before.access) {
      return warn(printable(output) + ": is also for the authority " + to_hex(before.authority) +
                  ", which an update drops");
    }
    if (after->revision >= before.revision ||
        before.access->revoked.without(after->access.value().revoked).empty()) {
      return;
    }
    throw Error(Failure::system,
                "is from a newer public key, and an update would let revoked keys back in",
                "use the authority's newest public.json")
        .about(printable(output));
  }

  std::optional<Error> convert(io::InputFile& in, Destination& destination) override {
    io::OutputFile& out = destination.open({});
    if (out.is_terminal() && !armor_) {
      throw usage_error("binary data is not written to a terminal",
                        "name a file with -o, redirect the output, or add --armor");
    }
    const format::Header header = plan();
    const Secret file_key = random_secret();
    // What is typed is not to be mixed with the armor on the screen.
    io::Lookahead source(in);
    if (out.is_terminal()) source.peek(format::frame_size);
    format::CiphertextWriter writer(out, armor_);
    writer.write(seal_header(header, loaded_.recipients, file_key));
    format::Payload(header.payload, file_key).encrypt(source, writer, level_);
    writer.finish();
    return std::nullopt;
  }

  RecipientOptions recipient_options_;
  MaybeString compression_;
  bool armor_ = false;
  int level_ = 0;
  RecipientOptions::Loaded loaded_;
};

}  // namespace

const CommandInfo encrypt_command = {
    "encrypt", "encrypt files to a policy",
    "cpabe encrypt -P PUBLIC (-p POLICY | --policy-file FILE) [OPTION]... [FILE]...",
    "cpabe encrypt -P acme/public.json -p 'dept = legal and level >= 3' plan.pdf\n"
    "tar c records | cpabe encrypt -P acme/public.json -p audit --compress > records.tar.cpabe",
    make<Encrypt>};

}  // namespace cpabe::cli
