#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/options/authority_options.hpp"
#include "cli/options/recipient_options.hpp"
#include "cli/ui/describe.hpp"
#include "cli/ui/hints.hpp"
#include "format/keys/key_files.hpp"
#include "format/stanza/identities.hpp"
#include "ops/keys/key_directory.hpp"
#include "ops/keys/keyring.hpp"
#include "ops/policy_text.hpp"
#include "policy/explain.hpp"

namespace cpabe::cli {
namespace {

using policy::Gate;
using policy::MatrixEntry;

// In decimal while every tool reads it exactly, and beyond that as a power.
Json entry_json(const MatrixEntry& entry) {
  std::int64_t value = 1;
  for (std::size_t i = 0; i < entry.power && entry.base != 1; ++i) {
    if (std::abs(value) > (std::int64_t{1} << 53) / std::abs(entry.base)) {
      return std::to_string(entry.base) + "^" + std::to_string(entry.power);
    }
    value *= entry.base;
  }
  return value;
}

// The list of each row's entries. It has a zero for every gap, or pairs of a column and an entry.
std::vector<Json> matrix_rows(const policy::Lsss& lsss, bool dense) {
  constexpr std::size_t most_entries = 1'000'000;
  std::vector<Json> rows;
  std::size_t count = 0;
  lsss.for_each_row([&](std::size_t /*row*/, std::span<const MatrixEntry> entries) {
    if ((count += entries.size()) > most_entries) {
      throw usage_error(
          "the matrix has more than " + with_commas(most_entries) + " entries to show",
          "leave out --matrix");
    }
    Json& row = rows.emplace_back(Json::array_t(dense ? lsss.columns() : 0, 0));
    for (const MatrixEntry& entry : entries) {
      if (dense) row[entry.column] = entry_json(entry);
      if (!dense) row.push_back(Json::array({entry.column, entry_json(entry)}));
    }
  });
  return rows;
}

std::string matrix_in_words(const policy::Lsss& lsss) {
  constexpr std::size_t widest_dense = 32;
  const bool dense = lsss.columns() <= widest_dense;
  const auto word = [](const Json& value) {
    return value.is_string() ? value.get<std::string>() : value.dump();
  };
  std::vector<Strings> cells;
  std::size_t width = 0;
  for (const Json& row : matrix_rows(lsss, dense)) {
    cells.emplace_back();
    for (const Json& entry : row) {
      cells.back().push_back(dense ? word(entry) : word(entry[0]) + ":" + word(entry[1]));
      if (dense) width = std::max(width, cells.back().back().size());
    }
  }
  std::string text = "matrix, " + std::to_string(lsss.rows()) + " by " +
                     std::to_string(lsss.columns()) +
                     (dense ? ":\n" : ", as column:entry without the zeros:\n");
  for (std::size_t i = 0; i < cells.size(); ++i) {
    for (const std::string& cell : cells[i]) {
      text += std::string(std::max(width, cell.size()) - cell.size() + 1, ' ') + cell;
    }
    text += "  " + printable(policy::describe_label(lsss.labels()[i])) + "\n";
  }
  return text;
}

// Flat, in prefix order, so that no depth of policy is too deep for a JSON reader.
void list_nodes(const policy::Node& node, const policy::Holdings* holdings, std::size_t depth,
                Json& list) {
  Json item = {{"depth", depth}};
  if (node.gate == Gate::none) {
    item.update({{"condition", to_string(node.leaf)}, {"rows", node.leaf.rows()}});
  } else {
    item.update({{"gate", node.gate == Gate::all   ? "and"
                          : node.gate == Gate::any ? "or"
                                                   : "of"},
                 {"threshold", node.threshold},
                 {"children", node.children.size()}});
  }
  if (holdings != nullptr) item["met"] = holdings->satisfies(node);
  list.push_back(std::move(item));
  for (const policy::Node& child : node.children) list_nodes(child, holdings, depth + 1, list);
}

// A key, or attributes alone, and why it would be refused.
struct Trial {
  std::string name;
  std::optional<policy::Holdings> holdings;  // none for a master key
  MaybeString refusal;
};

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
    options.value("-P,--public-key", "PUBLIC", public_path_,
                  "count that authority's revocations and expiry");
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
    check_policy_encoding(encoding_, file_.has_value());
    key_paths_ = ops::key_files_in(key_paths_);
    for (const std::string& path : key_paths_) keys_.push_back(format::load_secret_key(path));
    if (path_) return explain_rule(context);
    return explain(context, file_ ? ops::PolicyText::from_file(*file_, encoding_)
                                  : ops::PolicyText{operands_[0]});
  }

 private:
  // Once for each public key. A key is let in if any of them admits it.
  int explain_rule(const Context& context) {
    if (public_path_) throw usage_error("the rules name the public keys", "leave out -P");
    const ops::Tree tree(rules_.required_rules());
    const auto status = io::status_of(path_.value());
    const bool is_directory = path_.value().ends_with('/') || (status && S_ISDIR(status->st_mode));
    const ops::Input file{is_directory ? io::join(path_.value(), "FILE") : path_.value()};
    const auto side = file.path.ends_with(ops::ciphertext_suffix) ? ops::Tree::Side::encrypted
                                                                  : ops::Tree::Side::plaintext;
    const ops::Tree::Place place = concerning(io::InputFile::shown(file.path), [&] {
      const auto found = tree.place_of(file, side);
      return found && found->rule != nullptr ? *found : tree.require_policy(file, side);
    });
    const ops::Rule& rule = *place.rule;
    Strings paths;
    for (const ops::Glob& glob : rule.paths) paths.push_back(glob.text());
    rule_facts_ = {{"rules", tree.rules_path()},
                   {"rule_line", rule.line},
                   {"rule_paths", paths},
                   {"skip", rule.skip},
                   {"encrypted", rule.skip ? Json() : Json(tree.encrypted_path(place))}};
    if (!json_) {
      print(printable(place.relative + " gets the rule on line " + std::to_string(rule.line) +
                      " of " + tree.rules_path() + " (" + joined(paths, ", ") + ")") +
            (rule.skip ? ", which skips it\n" : ":\n"));
    }
    if (rule.skip && json_) print_line(rule_facts_);
    if (rule.skip) return 0;
    const Strings public_keys = tree.public_keys();
    int code = exit_denied;
    for (std::size_t i = 0; i < public_keys.size(); ++i) {
      rule_facts_["public_key"] = *(public_path_ = public_keys[i]);
      if (!json_ && public_keys.size() > 1) print("\nunder " + printable(public_keys[i]) + ":\n");
      code = std::min(code, explain(context, rule.policies[rule.policies.size() == 1 ? 0 : i]));
    }
    return code;
  }

  int explain(const Context& context, const ops::PolicyText& text) const {
    const format::PublicKey authority =
        public_path_ ? format::load_public_key(*public_path_) : stand_in();
    const format::Parameters& parameters = authority.parameters;
    const policy::Access access = authority.state.access_for(
        text.parse(context, parameters.letter_case, authority.state.declared), context.clock);
    require_declared(authority.state.declared, access.policy);
    const policy::Lsss lsss(access.whole());
    format::Header header;
    header.stanzas = plan_stanzas(authority, access.policy, context.clock);
    const std::size_t header_size = header.checked_size();

    // Keys cannot be pooled, so each is tried alone. One that is let in is the one to show.
    const std::vector<Trial> trials = try_all(context, parameters, access);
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
                    {"tree", Json::array()}};
      list_nodes(access.policy, holdings, 0, facts["tree"]);
      if (shown != nullptr) add_verdict(facts, *shown, access.policy);
      if (matrix_) add_matrix(facts, lsss);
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

  std::vector<Trial> try_all(const Context& context, const format::Parameters& parameters,
                             const policy::Access& access) const {
    const auto added = ops::read_attributes(
        has_, {parameters.letter_case, policy::DateOrder::unknown, &context.clock});
    const auto trial_of = [&](const std::string& name, policy::Credentials credentials) {
      credentials.attributes.insert(credentials.attributes.end(), added.begin(), added.end());
      return Trial{name, policy::Holdings(credentials.attributes),
                   ops::reason_to_deny(access, credentials)};
    };
    std::vector<Trial> trials;
    if (keys_.empty() && !added.empty()) trials.push_back(trial_of("", {}));
    for (std::size_t i = 0; i < keys_.size(); ++i) {
      const format::SecretKey& key = keys_[i];
      const std::string name = io::InputFile::shown(key_paths_[i]);
      trials.push_back(key.holder ? trial_of(name, key.holder->credentials) : Trial{name, {}, {}});
      if (public_path_ && key.parameters.id() != parameters.id()) {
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

  static void add_matrix(Json& facts, const policy::Lsss& lsss) {
    Json& list = facts["matrix"] = Json::array();
    for (Json& entries : matrix_rows(lsss, false)) {
      list.push_back({{"attribute", policy::describe_label(lsss.labels()[list.size()])},
                      {"entries", std::move(entries)}});
    }
  }

  Strings operands_, key_paths_, has_;
  MaybeString file_, encoding_, public_path_, path_;
  RecipientOptions rules_;
  Json rule_facts_ = Json::object();
  bool case_sensitive_ = false, matrix_ = false, json_ = false;
  std::vector<format::SecretKey> keys_;
};

}  // namespace

const CommandInfo policy_command = {
    "policy", "show how a policy is read, and whether a key satisfies it",
    "cpabe policy (POLICY | --policy-file FILE | --path FILE) [-k KEY | --has ATTRIBUTE]... "
    "[OPTION]...",
    "cpabe policy 'dept = legal and 2 of (manager, level >= 3, auditor)' -k ana.key\n"
    "cpabe policy 'level in 3..7' --has 'level = 5' --matrix",
    make<ExplainPolicy>};

}  // namespace cpabe::cli
