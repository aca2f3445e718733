#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/commands/policy_across.hpp"
#include "cli/hints/hints.hpp"
#include "cli/options/authority_options.hpp"
#include "cli/options/recipient_options.hpp"
#include "cli/ui/describe.hpp"
#include "cli/ui/policy_view.hpp"
#include "core/inspect.hpp"
#include "core/keys/denial.hpp"
#include "core/memory.hpp"
#include "core/policy_text.hpp"
#include "files/keys/key_directory.hpp"
#include "files/loading.hpp"
#include "format/container/header.hpp"
#include "format/keys/key_files.hpp"
#include "format/stanza/planning.hpp"
#include "policy/explain.hpp"

namespace cpabe::cli {
namespace {

// A key, or attributes alone, and why it would be refused.
struct Trial {
  std::string name;
  std::optional<policy::Holdings> holdings;  // none for a master key
  MaybeString refusal;
};

// With no public key to ask, whatever the policy negates is taken to be negatable.
format::Declarations as_if_declared(const policy::Node& tree,
                                    std::span<const policy::Attribute> held) {
  format::Declarations declared;
  for_each_leaf(tree, [&](const policy::Leaf& leaf) {
    if (leaf.negated) declared.insert({leaf.attribute(), false, true});
  });
  for (const policy::Attribute& one : held) declared.insert({one, false, true});
  return declared;
}

class ExplainPolicy final : public Command {
 public:
  void declare(Options& options) override {
    options.operands(operands_);
    options.value("--policy-file", "FILE", file_, "take the policy from FILE");
    options.value("--encoding", "NAME", encoding_, "that file's encoding, such as cp1251");
    options.value("--path", "FILE", path_, "take the policy from the rule that this path gets");
    rules_.declare_rules(options);
    options.values("-k,--key", "KEY", key_paths_, "try this key; may be repeated");
    options.values("--has", "ATTRIBUTE", has_, "try with this attribute; may be repeated");
    options.values("-P,--public-key", "PUBLIC", public_paths_,
                   "count that authority's revocations; may be repeated");
    options.flag("--case-sensitive", case_sensitive_, "read it as such an authority would");
    options.flag("--matrix", matrix_, "show the secret-sharing matrix");
    options.flag("--json", json_, "print one JSON object");
  }

  int run(const Context& context) override {
    if (operands_.size() + (file_ ? 1 : 0) + (path_ ? 1 : 0) != 1) {
      throw usage_error("give one policy, or --policy-file, or --path",
                        "put the policy in single quotes, as in: cpabe policy 'legal or finance'");
    }
    if (rules_.named_rules() && !path_)
      throw usage_error("--rules goes with --path", "name a path");
    for (std::string& path : public_paths_) path = ops::public_key_at(path);
    check_policy_encoding(encoding_, file_.has_value());
    key_paths_ = ops::key_files_in(key_paths_);
    for (const std::string& path : key_paths_) keys_.push_back(ops::load_secret_key(path));
    if (path_) return explain_rule(context);
    const ops::PolicyText text =
        file_ ? ops::load_policy(*file_, encoding_) : ops::PolicyText{operands_[0]};
    return public_paths_.empty() ? explain(context, text, stand_in())
                                 : explain_under_each(context, {&text, 1});
  }

 private:
  int explain_rule(const Context& context) {
    if (!public_paths_.empty()) throw usage_error("the rules name the public keys", "leave out -P");
    ops::Trees trees(rules_.named_rules());
    const auto status = os::status_of(path_.value());
    const bool is_directory = path_.value().ends_with('/') || (status && status->is_directory());
    const ops::Input file{is_directory ? os::join(path_.value(), "FILE") : path_.value()};
    const auto side =
        file.path.ends_with(ops::ciphertext_suffix) ? ops::Side::encrypted : ops::Side::plaintext;
    const ops::Place place = concerning(io::InputFile::shown(file.path), [&] {
      const auto found = trees.place_of(file, side);
      if (found && found->rule() == nullptr) found->require_policy();
      if (found) return *found;
      if (trees.working() == nullptr) throw ops::no_rules_here();
      throw Error(Reason::outside_rules,
                  "lies outside the directory of " + printable(trees.working()->rules_path()));
    });
    const ops::Tree& tree = *place.tree;
    if (const auto& distrust = tree.distrust()) throw Error(*distrust);
    const ops::Rule& rule = *place.rule();
    Strings paths;
    for (const ops::Glob& glob : rule.paths) paths.push_back(glob.text());
    rule_facts_ = {{"rules", tree.rules_path()},
                   {"rule_line", rule.line},
                   {"rule_paths", paths},
                   {"skip", rule.skip},
                   {"encrypted", rule.skip ? Json() : Json(tree.encrypted_path(place.relative))}};
    if (!json_) {
      print(printable(place.relative + " gets the rule on line " + std::to_string(rule.line) +
                      " of " + tree.rules_path() + " (" + joined(paths, ", ") + ")") +
            (rule.skip ? ", which skips it\n" : ":\n"));
    }
    if (rule.skip && json_) print_line(rule_facts_);
    if (rule.skip) return 0;
    public_paths_ = tree.public_keys();
    return explain_under_each(context, rule.policies);
  }

  // Once for each public key, unless the policy names them. A key is let in if any of them admits
  // it.
  int explain_under_each(const Context& context, std::span<const ops::PolicyText> texts) {
    std::vector<NamedPublicKey> authorities;
    for (const std::string& path : public_paths_) {
      authorities.push_back({io::InputFile::shown(path), ops::load_public_key(path)});
      auto& [name, key] = authorities.back();
      ops::tighten_by_memory(context, ops::remember(context, key), key, name);
    }
    refuse_if_each_suffices(context, texts, authorities);
    int code = exit_denied;
    for (std::size_t i = 0; i < authorities.size(); ++i) {
      const ops::PolicyText& text = texts[texts.size() == 1 ? 0 : i];
      if (names_authorities(context, text, authorities)) {
        rule_facts_.erase("public_key");
        code = std::min(code, explain_across(context, {text, authorities, keys_, key_paths_, has_,
                                                       matrix_, json_, rule_facts_}));
        if (texts.size() == 1) break;
        continue;
      }
      if (path_ || authorities.size() > 1) rule_facts_["public_key"] = public_paths_[i];
      if (!json_ && authorities.size() > 1) print("\nunder " + printable(public_paths_[i]) + ":\n");
      code = std::min(code, explain(context, text, authorities[i].key));
    }
    return code;
  }

  int explain(const Context& context, const ops::PolicyText& text,
              const format::PublicKey& authority) const {
    const policy::Access access = authority.state.access_for(
        text.parse(context, authority.parameters.letter_case, authority.state.declared),
        context.clock);
    if (!public_paths_.empty()) require_declared(authority.state.declared, access.policy);
    const policy::Lsss lsss(access.whole());
    format::Header header;
    header.stanzas = plan_stanzas(authority, access.policy, context.clock);
    const std::size_t header_size = header.checked_size();

    // Keys cannot be pooled, so each is tried alone. One that is let in is the one to show.
    const std::vector<Trial> trials = try_all(context, authority, access);
    const auto admitted = std::find_if(trials.begin(), trials.end(),
                                       [](const Trial& trial) { return !trial.refusal; });
    const Trial* const shown = trials.empty()             ? nullptr
                               : admitted != trials.end() ? &*admitted
                                                          : trials.data();
    const policy::Holdings* const holdings =
        shown != nullptr && shown->holdings ? &*shown->holdings : nullptr;

    if (json_) {
      Json facts = {{"policy", to_string(access.policy)},
                    {"rows", lsss.rows()},
                    {"columns", lsss.columns()},
                    {"header_bytes", header_size},
                    {"tree", ops::tree_json(access.policy, holdings)}};
      if (shown != nullptr) add_verdict(facts, *shown, access.policy);
      if (matrix_) facts["matrix"] = matrix_json(lsss);
      facts.update(rule_facts_);
      print_line(facts);
    } else {
      std::string lines = printable(to_string(access.policy)) + "\n\n" +
                          draw(access.policy, holdings) + "\n" + counted(lsss.rows(), "row") +
                          "; the header takes " + counted(header_size, "byte") + "\n";
      if (matrix_) lines += matrix_in_words(lsss);
      for (const Trial& trial : trials) {
        lines += (trials.size() > 1 ? trial.name + ": " : "") +
                 (trial.refusal ? "not satisfied: " + *trial.refusal : "satisfied") + "\n";
      }
      print(lines);
    }
    return shown != nullptr && shown->refusal ? exit_denied : 0;
  }

  // With no public key: the first key's authority or a default one, with nobody revoked.
  format::PublicKey stand_in() const {
    format::PublicKey key;
    key.parameters.scheme = &choose_scheme({});
    key.parameters.curve = &choose_curve({});
    if (case_sensitive_) key.parameters.letter_case = policy::Case::sensitive;
    if (!keys_.empty()) key.parameters = keys_[0].parameters;
    key.state.revision = 1;
    return key;
  }

  std::vector<Trial> try_all(const Context& context, const format::PublicKey& authority,
                             const policy::Access& access) const {
    const format::Parameters& parameters = authority.parameters;
    const auto added = supposed_attributes(context, has_, authority);
    const auto trial_of = [&](const std::string& name, policy::Credentials credentials) {
      add_attributes(
          credentials, added,
          public_paths_.empty() ? as_if_declared(access.policy, added) : authority.state.declared);
      return Trial{name, policy::Holdings(credentials.attributes, credentials.lacks),
                   ops::reason_to_deny(access, credentials)};
    };
    std::vector<Trial> trials;
    if (keys_.empty() && !added.empty()) trials.push_back(trial_of("", {}));
    for (std::size_t i = 0; i < keys_.size(); ++i) {
      const format::SecretKey& key = keys_[i];
      const std::string name = io::InputFile::shown(key_paths_[i]);
      trials.push_back(key.holder ? trial_of(name, key.holder->credentials) : Trial{name, {}, {}});
      if (!public_paths_.empty() && key.parameters.id() != parameters.id()) {
        trials.back().refusal =
            "the key is from another authority, " + key.parameters.fingerprint();
      }
    }
    return trials;
  }

  static void add_verdict(Json& facts, const Trial& trial, const policy::Node& tree) {
    Strings missing;
    for (const policy::Leaf& leaf :
         trial.holdings ? trial.holdings->missing(tree) : std::vector<policy::Leaf>()) {
      missing.push_back(to_string(leaf));
    }
    facts.update({{"satisfied", !trial.refusal},
                  {"missing", missing},
                  {"reason", trial.refusal ? Json(*trial.refusal) : Json()}});
  }

  Strings operands_, key_paths_, has_, public_paths_;
  MaybeString file_, encoding_, path_;
  RecipientOptions rules_;
  Json rule_facts_ = Json::object();
  bool case_sensitive_ = false, matrix_ = false, json_ = false;
  std::vector<format::SecretKey> keys_;
};

}  // namespace

const CommandInfo policy_command = {
    .name = "policy",
    .summary = "show how a policy is read, and whether a key satisfies it",
    .usage =
        "cpabe policy POLICY [-k KEY | --has ATTRIBUTE]... [OPTION]...\n"
        "cpabe policy --path FILE [OPTION]...",
    .examples =
        "cpabe policy 'dept = legal and 2 of (manager, level >= 3, auditor)' -k ana.key\n"
        "cpabe policy 'level in 3..7' --has 'level = 5' --matrix",
    .everyday_options = "--key --has --public-key --path --policy-file --json",
    .make = make<ExplainPolicy>,
};

}  // namespace cpabe::cli
