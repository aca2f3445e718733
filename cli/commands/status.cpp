#include "files/tree/status.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/hints/hints.hpp"
#include "cli/options/key_options.hpp"
#include "cli/options/recipient_options.hpp"
#include "cli/ui/describe.hpp"

namespace cpabe::cli {
namespace {

using Problem = ops::FileStatus::Problem;

struct ProblemWording {
  const char *name, *words, *remedy;
};

ProblemWording wording_of(Problem problem) {
  constexpr const char *encrypt = "'cpabe encrypt -ufr .' encrypts what is new or has changed",
                       *rewrap = "'cpabe rewrap -r .' gives each file the access of its rule",
                       *decrypt = "'cpabe decrypt -ufr .' updates each plaintext that has no edits",
                       *compare =
                           "where both may have changed, 'cpabe decrypt -u FILE' says how to go on";
  switch (problem) {
    case Problem::no_rule:
      return {"no-rule", "", "add a rule for each file, with a policy or with skip = true"};
    case Problem::not_encrypted:
      return {"not-encrypted", "has no encrypted copy", encrypt};
    case Problem::encrypted_copy_gone:
      return {"encrypted-copy-gone", "its encrypted copy has been moved or removed",
              "remove a plaintext that is left behind, or encrypt it again by naming it"};
    case Problem::outdated:
      return {"outdated", "its plaintext has been touched since it was encrypted", encrypt};
    case Problem::encrypted_is_newer:
      return {"encrypted-is-newer",
              "has been edited, merged or checked out since it agreed with its plaintext", decrypt};
    case Problem::both_changed:
      return {"encrypted-is-newer",
              "has changed since it agreed with its plaintext, and so has that", compare};
    case Problem::secret_key:
      return {"secret-key", "is one of cpabe's own secrets, and is not encrypted",
              "move each secret key out of the tree, or give it a rule with skip = true"};
    case Problem::left_behind:
      return {"left-behind", "", "remove an encrypted file whose plaintext has moved"};
    case Problem::origin_unknown:
      return {"origin-unknown", "nothing shows that it was made from its plaintext", compare};
    case Problem::plaintext_in_output:
      return {"plaintext-in-output-dir", "lies in the output directory, and is not encrypted",
              "move plaintext out of the output directory"};
    case Problem::plaintext_tracked:
      return {"plaintext-tracked", "its plaintext is tracked by Git, and so is committed",
              "'git rm --cached FILE' takes a plaintext out of the next commit, but not out of "
              "earlier ones"};
    case Problem::unreadable:
      return {"unreadable", "", "'cpabe inspect FILE' says more about a damaged file"};
    case Problem::policy_differs:
      return {"policy-differs", "its policy is not that of its rule", rewrap};
    case Problem::authority_differs:
      return {"authority-differs", "its authorities are not those of the rules", rewrap};
    case Problem::not_padded:
      return {"not-padded", "is not padded, although its rule says so", rewrap};
    case Problem::lags_revocation:
      return {"lags-revocation", "still opens for revoked keys", rewrap};
    case Problem::lags_expiry:
      return {"lags-expiry", "opens for expired keys", rewrap};
    case Problem::authority_unknown:
      return {"authority-unknown",
              "has a part for an authority whose revocations are not known here",
              "name rules that have its public key, with --rules"};
    case Problem::superseded_parts:
      return {"superseded-parts", "still has superseded parts",
              "'cpabe vault put' and 'cpabe rewrap' remove a vault's superseded parts, and "
              "'cpabe vault check' names any that they leave"};
    case Problem::revokes_more:
      break;
  }
  return {"revokes-more", "shuts out keys that the public key lets in",
          "get the newest public key; after an undo, 'cpabe rewrap -r .' lets the keys back in"};
}

Strings policies_in(const std::vector<format::Stanza>& stanzas) {
  Strings policies;
  for (const format::Stanza& stanza : stanzas) {
    policies.push_back(stanza.is_known() ? to_string(stanza.policy()) : "unknown");
  }
  return policies;
}

Json status_json(const ops::FileStatus& status) {
  const auto or_null = [](const std::string& path) { return path.empty() ? Json() : Json(path); };
  Json problems = Json::array();
  for (const Problem problem : status.problems) problems.push_back(wording_of(problem).name);
  Json object = {{"file", status.encrypted.empty() ? status.plaintext : status.encrypted},
                 {"plaintext", or_null(status.plaintext)},
                 {"encrypted", or_null(status.encrypted)},
                 {"rule_line", status.rule != nullptr ? Json(status.rule->line) : Json()},
                 {"ok", status.problems.empty()},
                 {"problems", std::move(problems)}};
  if (status.error) object.update(failure_in_json(*status.error));
  return object;
}

std::string status_in_words(const ops::FileStatus& status) {
  const std::string name =
      printable(status.encrypted.empty() ? status.plaintext : status.encrypted);
  std::string lines;
  for (const Problem problem : status.problems) {
    const std::string_view words = wording_of(problem).words;
    const Error error =
        words.empty() ? status.error.value() : Error(Reason::system, std::string(words));
    lines += error.about(name).subject() + ": " + error.what() + "\n";
    if (problem != Problem::policy_differs) continue;
    lines += "  file: " + printable(joined(policies_in(status.access), "; ")) + "\n" +
             "  rule: " + printable(joined(policies_in(*status.wanted), "; ")) + "\n";
  }
  return lines;
}

class ShowStatus final : public Command {
 public:
  void declare(Options& options) override {
    options.operands(paths_, "FILE");
    recipients_.declare_rules(options);
    recipients_.declare_fingerprints(options);
    options.flag("--json", json_, "print one JSON object for each file, also if it is in order");
  }

  int run(const Context& context) override {
    ops::Guard guard;
    ops::AudienceRequest wanted = recipients_.audience(guard);
    wanted.recipients.public_keys.clear();
    wanted.is_default_key = false;
    ops::Audience audience(context, guard, std::move(wanted));
    std::uint64_t all = 0, faulty = 0;
    Strings remedies;
    check_status(context, audience, paths_, keys_at_hand(), [&](const ops::FileStatus& status) {
      ++all;
      faulty += status.problems.empty() ? 0 : 1;
      if (json_) print_line(status_json(status));
      if (!json_ && !status.problems.empty()) print(status_in_words(status));
      for (const Problem problem : status.problems) {
        const char* const remedy = wording_of(problem).remedy;
        if (std::ranges::count(remedies, remedy) == 0) remedies.emplace_back(remedy);
      }
    });
    report_the_rest();
    note(counted(all - faulty, "file") + " in order" +
         (faulty == 0 ? "" : "; " + with_commas(faulty) + " not"));
    for (const std::string& remedy : remedies) note(remedy);
    return faulty == 0 ? 0 : exit_failed;
  }

 private:
  Strings paths_;
  RecipientOptions recipients_;
  bool json_ = false;
};

}  // namespace

const CommandInfo status_command = {
    .name = "status",
    .summary = "check a tree's files against its rules, with no key",
    .usage = "cpabe status [--json] [PATH]...",
    .examples =
        "cpabe status\n"
        "cpabe status --json | jq -r 'select(.ok | not) | .file'",
    .everyday_options = "--rules --json",
    .make = make<ShowStatus>,
};

}  // namespace cpabe::cli
