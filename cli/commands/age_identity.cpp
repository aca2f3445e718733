#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/options/key_options.hpp"
#include "format/age/forms.hpp"
#include "format/keys/key_files.hpp"
#include "io/input_file.hpp"

namespace cpabe::cli {
namespace {

class AgeIdentity final : public Command {
 public:
  void declare(Options& options) override {
    options.value("-k,--key", "KEY", key_, "a key, or master.json");
    options.flag("--by-path", by_path_, "name the key's file, in place of holding the key");
    options.value("-o,--output", "FILE", output_, "write to FILE");
    options.flag("-f,--force", force_, "replace a file that exists");
  }

  int run() override {
    const std::string source = key_paths(key_ ? Strings{*key_} : Strings{})[0];
    const std::string path = output_.value_or("-");
    Guard guard;
    guard.add_key(source);
    guard.check_output(path, force_);
    const auto status = source == "-" ? std::nullopt : io::status_of(source);
    const format::SecretKey key = format::load_secret_key(source);
    if (by_path_ && !(status && S_ISREG(status->st_mode))) {
      throw usage_error("--by-path needs a key in a regular file", "leave it out, or name one");
    }
    SecretBytes identity = by_path_ ? format::write_age_identity(bytes_of(io::resolved(source)))
                                    : format::write_age_identity(write_secret_key(key));
    constexpr std::size_t longest = 65'534;  // age and sops read lines of 64 KiB, with CRLF
    if (identity.size() > longest) {
      throw usage_error("the identity would have " + counted(identity.size(), "character") +
                            ", and age reads at most " + with_commas(longest),
                        "add --by-path, or delegate a key with fewer attributes");
    }
    identity.push_back('\n');
    io::write_file(path, identity,
                   by_path_ ? io::OutputOptions{.replace = force_} : secret_output(path, force_));
    return 0;
  }

 private:
  MaybeString key_, output_;
  bool by_path_ = false, force_ = false;
};

}  // namespace

const CommandInfo age_identity_command = {
    "age-identity", "print a key as an identity, with which age decrypts",
    "cpabe age-identity -k KEY [--by-path] [-o FILE]",
    "cpabe age-identity -k ana.key -o ana.txt\nage -d -i ana.txt -o plan.pdf plan.pdf.age",
    make<AgeIdentity>};

}  // namespace cpabe::cli
