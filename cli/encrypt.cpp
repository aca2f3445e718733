#include "cli/conversion.hpp"
#include "cli/recipient_options.hpp"
#include "envelope/file_kind.hpp"
#include "envelope/frames.hpp"
#include "envelope/rewrap.hpp"

namespace cpabe::cli {
namespace {

class Encrypt final : public Conversion {
 public:
  void declare(Options& options) override {
    recipient_options_.declare(options);
    options.flag_or_value("--compress", "LEVEL",
                          std::to_string(envelope::default_compression_level), compression_,
                          "compress with zstd first, at level 1 to 19");
    options.flag("--armor", armor_, "write text, for e-mail and terminals");
    declare_file_options(options);
  }

  int run() override {
    check_file_options();
    if (concatenates()) {
      throw usage_error("several encrypted files cannot share standard output",
                        "pipe them through tar, or use --output-dir");
    }
    if (compression_)
      level_ = static_cast<int>(
          read_number("--compress", *compression_, 1, envelope::max_compression_level));
    loaded_ = recipient_options_.load(guard_, true);
    plan().checked_size();
    return convert_all();
  }

 private:
  // Made for each file, since a long run may pass midnight.
  envelope::Header plan() const {
    envelope::Header header{envelope::PayloadFormat::fresh(compression_.has_value()), {}};
    for (std::size_t i = 0; i < loaded_.recipients.size(); ++i) {
      header.stanzas.push_back(loaded_.recipients[i].plan(loaded_.policies[i]));
    }
    return header;
  }

  bool takes(const Input& input) const override {
    return !is_ciphertext(envelope::identify_file(input.path));
  }

  std::string output_name(const Input& /*input*/, const std::string& path) const override {
    return path + std::string(ciphertext_suffix);
  }

  // An output under another policy, or from before a revocation, is not current.
  bool is_current(const std::string& output) const override {
    try {
      io::InputFile file(output);
      io::Lookahead source(file);
      const envelope::CiphertextReader reader(source);
      const envelope::Header &stored = reader.header().contents(), planned = plan();
      return reader.is_armored() == armor_ &&
             stored.payload.compressed == planned.payload.compressed &&
             same_access(stored.stanzas, planned.stanzas, false);
    } catch (const Error&) {
      return false;
    }
  }

  std::optional<Error> convert(io::InputFile& in, Destination& destination) override {
    io::OutputFile& out = destination.open({});
    if (out.is_terminal() && !armor_) {
      throw usage_error("binary data is not written to a terminal",
                        "name a file with -o, redirect the output, or add --armor");
    }
    const envelope::Header header = plan();
    const Secret file_key = random_secret();
    // What is typed is not to be mixed with the armor on the screen.
    io::Lookahead source(in);
    if (out.is_terminal()) source.peek(envelope::frame_size);
    envelope::CiphertextWriter writer(out, armor_);
    writer.write(seal_header(header, loaded_.recipients, file_key));
    envelope::Payload(header.payload, file_key).encrypt(source, writer, level_, threads());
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
