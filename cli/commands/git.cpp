#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/hints/hints.hpp"
#include "cli/options/key_options.hpp"
#include "cli/options/recipient_options.hpp"
#include "cli/options/signer_options.hpp"
#include "cli/ui/describe.hpp"
#include "files/diff_text.hpp"
#include "files/merge.hpp"
#include "io/text_file.hpp"
#include "platform/interrupts.hpp"
#include "platform/process.hpp"

namespace cpabe::cli {
namespace {

// Without -text, Git might convert line endings inside a binary file.
constexpr std::string_view git_attributes = "*.cpabe -text diff=cpabe merge=cpabe";

std::string run_git(Strings arguments) {
  const std::string command = "git " + arguments[0];
  arguments.insert(arguments.begin(), "git");
  std::string output;
  // Signals wait until Git ends: killing it could leave its lock file in the repository.
  const os::HoldInterrupts hold;
  if (os::run_child(arguments, &output) != 0) {
    throw Error(Reason::system, "'" + command + "' failed",
                "run this inside a Git repository that you may change");
  }
  return output.substr(0, output.size() - (output.ends_with('\n') ? 1 : 0));
}

// By name if that finds this program, which then survives being installed somewhere else.
std::string own_command() {
  const std::string self = os::own_program();
  const auto found = os::find_program("cpabe");
  const bool is_on_path = found && os::status_of(*found) && os::resolved(*found) == self;
  return is_on_path ? "cpabe" : quoted_for_shell(self);
}

// This file is no part of any commit, so it also holds for old commits and in every work tree.
std::string add_git_attributes() {
  std::string path = run_git({"rev-parse", "--git-path", "info/attributes"});
  const std::string line = std::string(git_attributes).append(1, '\n');
  if (!os::status_of(path)) {
    os::make_directories(os::directory_of(path));
    io::write_file(path, bytes_of(line), {});
    return path;
  }
  io::InputFile file(path);
  const auto before = io::read_all(file, 100 << 20);  // Git ignores a larger one
  if (!before) throw Error(Reason::system, "is too large for Git").about(printable(path));
  if (std::ranges::count(split(*before, '\n'), git_attributes) == 0) {
    const bool lacks_newline = !before->empty() && !before->ends_with('\n');
    io::replace_contents(file, bytes_of(*before + (lacks_newline ? "\n" : "") + line));
  }
  return path;
}

unsigned merge_with_git(const std::string& base, const std::string& ours,
                        const std::string& theirs) {
  const int code = os::run_child({"git", "merge-file", "--quiet", "-L", "ours", "-L", "base", "-L",
                                  "theirs", "--", ours, base, theirs});
  if (code < 128) return static_cast<unsigned>(code);
  throw Error(Reason::merge_refused,
              "both sides changed it, and Git cannot merge the contents, which may be binary");
}

class Git final : public Command {
 public:
  void declare(Options& options) override {
    options.operands(operands_, "FILE");
    keys_.declare(options);
    recipients_.declare_public_keys(options);
    recipients_.declare_fingerprints(options);
    recipients_.declare_rules(options);
    sender_.declare(options);
    options.flag("--json", json_, "print one JSON object, for setup and merge");
  }

  int run(const Context& context) override {
    const std::string action = operands_.empty() ? "" : operands_[0];
    const std::size_t count = operands_.size();
    if (action == "setup" && count == 1) return set_up();
    if (action == "diff" && count == 2) return diff(context);
    if (action == "merge" && (count == 4 || count == 5)) return merge(context);
    throw usage_error("give setup, diff FILE, or merge BASE OURS THEIRS [PATH]",
                      "run 'cpabe git setup' once in each clone; Git then calls the other two");
  }

 private:
  int set_up() const {
    if (keys_.names_keys() || sender_.is_given() || recipients_.named_rules()) {
      throw usage_error("git setup stores no key and no rules",
                        "import your key with 'cpabe import', and name the rules .cpabe.toml");
    }
    const std::string command = own_command();
    std::string for_driver;  // in which '%' begins a placeholder
    for (const char c : command) for_driver += c == '%' ? "%%" : std::string(1, c);
    // Git would keep a cached diff in the repository, as plaintext.
    const std::array<std::array<std::string, 2>, 5> settings = {
        {{"diff.cpabe.cachetextconv", "false"},
         {"diff.cpabe.binary", "true"},
         {"diff.cpabe.textconv", command + " git diff --"},
         {"merge.cpabe.name", "merge of files that cpabe has encrypted"},
         {"merge.cpabe.driver", for_driver + " git merge -- %O %A %B %P"}}};
    for (const auto& [name, value] : settings) {
      run_git({"config", "--local", "--replace-all", name, value});
    }
    const std::string attributes = add_git_attributes();
    if (json_) print_line({{"attributes", attributes}, {"command", command}});
    note("Git now shows and merges the contents of *.cpabe files in this clone");
    return 0;
  }

  int diff(const Context& context) {
    const auto load_keys = [&] {
      // 'git commit --verbose' saves its diff in .git. It exports the date in this form.
      if (os::from_environment("GIT_AUTHOR_DATE").value_or("").starts_with('@') &&
          os::from_environment("GIT_AUTHOR_NAME")) {
        throw Error(Reason::system, "Git would save it in .git, with the commit's message");
      }
      if (os::from_environment("GIT_PAGER_IN_USE")) {
        keys_.never_prompt("the key has a passphrase, which cannot be typed under Git's pager");
      }
      ops::Guard guard;
      return keys_.load(guard);
    };
    io::OutputFile out("-", {});
    try {
      ops::write_diff_text(context, load_keys, operands_[1], out);
    } catch (const os::BrokenPipe&) {
      throw ReaderGone();
    }
    return 0;
  }

  int merge(const Context& context) {
    const std::string& path = operands_[operands_.size() == 5 ? 4 : 2];
    const unsigned conflicts = concerning(printable(path), [&] {
      ops::Guard guard;
      ops::Keyring keyring = keys_.load(guard);
      // Git runs this at the top of the work tree, and the rules may lie further down.
      const MaybeString rules = recipients_.rules(os::directory_of(path));
      const ops::Audience audience =
          load_audience(context, guard, recipients_.request(guard, rules, false));
      return merge_files(context, keyring, audience,
                         {operands_[1], operands_[2], operands_[3], os::private_places(),
                          merge_with_git, sender_.load(guard, keys_.asker(guard))});
    });
    if (json_) print_line({{"file", path}, {"conflicts", conflicts}});
    if (conflicts == 0) return 0;
    throw Error(Reason::merge_conflict,
                "has " + counted(conflicts, "conflict") + ", marked inside the encrypted file")
        .about(printable(path))
        .with_values({path});
  }

  Strings operands_;
  KeyOptions keys_;
  RecipientOptions recipients_;
  SenderOption sender_;
  bool json_ = false;
};

}  // namespace

const CommandInfo git_command = {"git", "let Git show and merge the contents of encrypted files",
                                 "cpabe git setup\n"
                                 "cpabe git diff FILE\n"
                                 "cpabe git merge BASE OURS THEIRS [PATH]",
                                 "cpabe git setup\ngit diff\ngit merge topic", make<Git>};

}  // namespace cpabe::cli
