#include "ops/rewrap.hpp"

#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/options/inputs.hpp"
#include "cli/options/key_options.hpp"
#include "cli/options/recipient_options.hpp"

namespace cpabe::cli {
namespace {

using Verdict = format::Rewrapping::Verdict;

class Rewrap final : public Command {
 public:
  void declare(Options& options) override {
    options.operands(operands_, "FILE");
    key_options_.declare(options);
    recipient_options_.declare(options);
    options.value("--from", "POLICY", request_.only_from,
                  "take only the files that have this policy");
    options.flag("--rekey", request_.rekey, "replace the file key too");
    options.flag("-r,--recursive", recursive_, "take the encrypted files inside directories");
    options.flag("-f,--force", request_.force, "allow dropping an authority or a revocation");
    options.value("-j,--threads", "N", threads_, "use at most N threads");
  }

  int run() override {
    if (operands_.empty() || std::count(operands_.begin(), operands_.end(), "-") != 0) {
      throw usage_error("rewrap works in place, so it needs named files",
                        "name the files, or a directory with -r");
    }
    if (request_.only_from) PolicyText{*request_.only_from, "--from"}.parse(policy::Case::folded);
    limit_threads(threads_);
    Guard guard;
    format::Keyring keyring = key_options_.load(guard);
    RecipientOptions::Loaded loaded = recipient_options_.load(guard, false);
    request_.recipients = loaded.recipients;
    request_.policies = loaded.policies;

    std::vector<Input> inputs = gather(operands_, recursive_);
    std::erase_if(inputs, [](const Input& input) {
      return input.found_by_walk && !input.claims_to_be_ciphertext();
    });
    const int code = for_each_input(inputs, true, false, [&](const Input& input, const auto& open) {
      if (!S_ISREG(input.status.value().st_mode)) {
        throw usage_error("is a special file", "name a regular file");
      }
      return rewrap(input.path, open(), keyring);
    });
    note("rewrapped " + counted(counts_[Verdict::needed], "file") + "; " +
         with_commas(counts_[Verdict::up_to_date]) + " up to date" +
         (request_.only_from
              ? "; " + with_commas(counts_[Verdict::other_policy]) + " with another policy"
              : ""));
    return code;
  }

 private:
  Finish rewrap(const std::string& path, io::InputFile& file, format::Keyring& keyring) {
    const std::string target = io::resolved(path);
    io::OutputFile::check(target, true);
    io::Lookahead source(file);
    format::CiphertextReader reader(source);
    format::Rewrapping rewrapping(reader, keyring, request_);
    const Verdict verdict = rewrapping.verdict();
    if (verdict != Verdict::needed) return [this, verdict] { ++counts_[verdict]; };

    const auto out = std::make_shared<io::OutputFile>(
        target, io::OutputOptions{.secret = true, .replace = true});
    rewrapping.write(*out, io::modification_time(file.status()));
    out->take_metadata_from(file);
    out->settle();  // first, so that the look at the file is as late as it can be
    return [this, out, &path, &file] {
      if (file.has_changed()) {
        throw Error(Failure::system, "changed while it was read, so it was left as it is",
                    "run this again");
      }
      out->commit();
      if (file.status().st_nlink > 1) {
        warn(printable(path) + ": another hard link still has the old header");
      }
      ++counts_[Verdict::needed];
    };
  }

  Strings operands_;
  KeyOptions key_options_;
  RecipientOptions recipient_options_;
  bool recursive_ = false;
  MaybeString threads_;
  format::RewrapRequest request_;
  std::map<Verdict, std::uint64_t> counts_;
};

}  // namespace

const CommandInfo rewrap_command = {
    "rewrap", "change who can open encrypted files, in place",
    "cpabe rewrap -k KEY -P PUBLIC [-p POLICY] [OPTION]... FILE...",
    "cpabe rewrap -k acme/master.json -P acme/public.json -r archive\n"
    "cpabe rewrap -k ana.key -P acme/public.json -p 'legal or audit' plan.pdf.cpabe",
    make<Rewrap>};

}  // namespace cpabe::cli
