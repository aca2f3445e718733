#include "base/text.hpp"
#include "cli/options/conversion.hpp"
#include "cli/options/key_options.hpp"
#include "format/container/ciphertext.hpp"
#include "format/file_kind.hpp"
#include "io/terminal.hpp"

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

mode_t read_mode(const std::string& text) {
  if (!text.empty() && text.size() <= 4 && text.find_first_not_of("01234567") == text.npos) {
    const auto mode = static_cast<mode_t>(std::stoul(text, nullptr, 8));
    if (mode <= 0777) return mode;
  }
  throw usage_error("--mode cannot be " + in_quotes(text),
                    "give permissions in octal, such as 640");
}

Error list_of(const std::vector<Extent>& gaps, bool written) {
  std::string lines;
  for (const auto& [offset, length] : gaps) {
    lines +=
        length == 0
            ? "  lost: nothing, but surplus bytes follow the end\n"
            : "  lost: bytes " + std::to_string(offset) + " to " +
                  (length == Extent::to_the_end ? "the end" : std::to_string(offset + length - 1)) +
                  "\n";
  }
  return Error(Failure::damaged, "damaged: its contents have " + counted(gaps.size(), "gap"),
               written ? "all the rest is written in its place, with zeros in a gap before it; a "
                         "backup may have more"
                       : "restore it from a backup; without --test, all the rest is written")
      .with_detail(lines);
}

class Decrypt final : public Conversion {
 public:
  void declare(Options& options) override {
    key_options_.declare(options);
    options.flag("--test", test_, "check that the files open, and write nothing");
    options.value("--offset", "N", offset_, "start at byte N of the contents");
    options.value("--length", "N", length_, "write at most N bytes");
    options.flag("--salvage", salvage_, "go on past damage, and list the gaps");
    options.value("--mode", "OCTAL", mode_text_, "give the outputs this mode instead of 600");
    declare_file_options(options);
  }

  int run() override {
    check_file_options();
    if (offset_) extent_.offset = read_size("--offset", *offset_);
    if (length_) extent_.length = read_size("--length", *length_);
    if (mode_text_) mode_ = read_mode(*mode_text_);
    if (test_ && has_output_options()) {
      throw usage_error("--test writes and removes nothing",
                        "leave out -o, -c, --output-dir, --update and --rm");
    }
    if ((offset_ || length_ || salvage_) && removes_or_updates()) {
      throw usage_error("--rm and --update need whole files",
                        "leave them out with --offset, --length and --salvage");
    }
    keyring_.emplace(key_options_.load(guard_));
    return convert_all();
  }

 private:
  bool takes(const Input& input) const override { return input.claims_to_be_ciphertext(); }
  bool writes_output() const override { return !test_; }

  bool is_current(const Input& input, const std::string& /*output*/,
                  const io::Status& output_status) const override {
    const auto stored =
        S_ISREG(input.status.value().st_mode) ? format::peek_header(input.path) : std::nullopt;
    return stored && io::modification_time(output_status) >= stored->written;
  }

  std::string output_name(const Input& input, const std::string& path) const override {
    const std::string name = io::name_of(path);
    if (name.size() > ciphertext_suffix.size() && ascii_lower(name).ends_with(ciphertext_suffix)) {
      return path.substr(0, path.size() - ciphertext_suffix.size());
    }
    // If it is no ciphertext at all, that is the thing to say.
    io::InputFile file(input.path);
    io::Lookahead source(file);
    const format::CiphertextReader reader(source);
    throw usage_error("its name does not end in .cpabe, so its output has no name",
                      "name one with -o, or use -c");
  }

  std::optional<Error> convert(io::InputFile& in, Destination& destination) override {
    if (salvage_) in.tolerate_bad_sectors();
    io::Lookahead source(in);
    format::CiphertextReader reader(source, salvage_);
    const format::Payload payload(reader.header().contents().payload,
                                  keyring_.value().open(reader.header()).file_key);

    std::vector<Extent> gaps;
    const auto write_to = [&](io::Sink& out) {
      if (extent_.is_everything() && !salvage_) {
        return payload.decrypt(reader.payload(), out);
      }
      const std::uint64_t size =
          payload.extract(reader.payload(), out, extent_, salvage_ ? &gaps : nullptr);
      if (size == 0 && extent_.offset != 0 && extent_.length != 0 && gaps.empty()) {
        warn("--offset is at or past the end of the contents");
      }
    };
    if (test_) {
      io::NullSink nowhere;
      write_to(nowhere);
    } else if (io::OutputFile& out = destination.open({.secret = true, .final_mode = mode_});
               out.is_terminal()) {
      io::TextOnlySink text(out);
      write_to(text);
      text.finish();
    } else {
      write_to(out);
    }
    return gaps.empty() ? std::nullopt : std::optional(list_of(gaps, !test_));
  }

  KeyOptions key_options_;
  bool test_ = false, salvage_ = false;
  MaybeString offset_, length_, mode_text_;
  Extent extent_;
  std::optional<mode_t> mode_;
  std::optional<format::Keyring> keyring_;
};

}  // namespace

const CommandInfo decrypt_command = {"decrypt", "open encrypted files with a key",
                                     "cpabe decrypt -k KEY [OPTION]... [FILE]...",
                                     "cpabe decrypt -k ana.key plan.pdf.cpabe\n"
                                     "cpabe decrypt -k ana.key < records.tar.cpabe | tar x",
                                     make<Decrypt>};

}  // namespace cpabe::cli
