#include "files/git.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/options/key_options.hpp"
#include "cli/options/recipient_options.hpp"
#include "cli/options/signer_options.hpp"
#include "cli/ui/describe.hpp"
#include "files/diff_text.hpp"
#include "files/merge.hpp"
#include "files/tree/authorities.hpp"

namespace cpabe::cli {
namespace {

class Git final : public Command {
 public:
  void declare(Options& options) override {
    options.operands(operands_, "FILE");
    keys_.declare(options);
    recipients_.declare_public_keys(options);
    recipients_.declare_fingerprints(options);
    recipients_.declare_rules(options);
    sender_.declare(options);
    declare_allowed(options, allowed_);
    options.flag("--json", json_, "print one JSON object, for setup and merge");
  }

  int run(const Context& context) override {
    const std::string action = operands_.empty() ? "" : operands_[0];
    const std::size_t count = operands_.size();
    if (action == "setup" && count == 1) return set_up(context);
    if (action == "diff" && count == 2) return diff(context);
    if (action == "merge" && (count == 4 || count == 5)) return merge(context);
    throw usage_error("give setup, diff FILE, or merge BASE OURS THEIRS [PATH]",
                      "run 'cpabe git setup' once in each clone; Git then calls the other two");
  }

 private:
  int set_up(const Context& context) const {
    if (keys_.names_keys() || sender_.is_given() || recipients_.named_rules()) {
      throw usage_error("git setup stores no key and no rules",
                        "import your key with 'cpabe import', and name the rules .cpabe.toml");
    }
    const auto [attributes, command] = ops::set_up_git();
    ops::Trees trees;
    meet_trees(context, trees, {"."});
    if (json_) print_line({{"attributes", attributes}, {"command", command}});
    note("Git now shows and merges the contents of *.cpabe files in this clone");
    return 0;
  }

  int diff(const Context& context) {
    const auto load_keys = [&] {
      ops::require_diff_for_user(os::from_environment("GIT_EXEC_PATH").has_value());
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
      ops::AudienceRequest wanted = recipients_.audience(guard);
      wanted.needs_policy = false;
      wanted.allow_wider = allowed_.wider;
      ops::Audience audience(context, guard, std::move(wanted));
      return merge_files(context, guard, keyring, audience,
                         {operands_[1], operands_[2], operands_[3], path, os::private_places(),
                          ops::merge_with_git, sender_.load(guard, keys_.asker(guard)), allowed_});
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
  ops::Allowed allowed_;
  bool json_ = false;
};

}  // namespace

const CommandInfo git_command = {
    .name = "git",
    .summary = "let Git show and merge the contents of encrypted files",
    .usage =
        "cpabe git setup\n"
        "cpabe git diff FILE\n"
        "cpabe git merge BASE OURS THEIRS [PATH]",
    .examples =
        "cpabe git setup\n"
        "git diff\n"
        "git merge topic",
    .everyday_options = "--key --public-key",
    .make = make<Git>,
};

}  // namespace cpabe::cli
