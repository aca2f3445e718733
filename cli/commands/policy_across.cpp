#include "cli/commands/policy_across.hpp"

#include "base/text.hpp"
#include "cli/hints/hints.hpp"
#include "cli/options/options.hpp"
#include "cli/ui/describe.hpp"
#include "cli/ui/policy_view.hpp"
#include "cli/ui/report.hpp"
#include "core/inspect.hpp"
#include "core/keys/denial.hpp"
#include "core/recipients.hpp"
#include "files/io/input_file.hpp"
#include "format/stanza/stored_stanza.hpp"

namespace cpabe::cli {
namespace {

policy::Node parse_quietly(const Context& context, const ops::PolicyText& text,
                           const policy::AuthorityLabels& labels) {
  const policy::Reading reading{policy::Case::folded, policy::DateOrder::unknown, &context.clock,
                                &labels};
  return concerning(text.origin,
                    [&] { return policy::parse(text.text, reading, text.comments).tree; });
}

class AcrossExplanation {
 public:
  AcrossExplanation(const Context& context, const AcrossRequest& request)
      : context_(context), request_(request) {
    for (const auto& [name, key] : request.authorities)
      recipients_.add(context, key, name, std::nullopt);
    header_.stanzas = recipients_.with_policies(context, {&request.text, 1}).plan(context);
    for (std::size_t i = 0; i < request.keys.size(); ++i) {
      const format::SecretKey& key = request.keys[i];
      keys_.push_back({io::InputFile::shown(request.key_paths[i]), key.parameters.id(),
                       key.holder ? &holders_.emplace_back(*key.holder) : nullptr});
    }
    add_supposed_attributes();
  }

  int show() const {
    const policy::Node tree = parse_quietly(context_, request_.text, recipients_.labels());
    const std::size_t size = header_.checked_size();
    Json facts = {{"policy", to_string(tree)},
                  {"rows", header_.rows()},
                  {"header_bytes", size},
                  {"tree", ops::tree_json(tree, nullptr)}};
    std::string lines = printable(to_string(tree)) + "\n";
    Strings reasons;
    for (const format::Stanza& stanza : header_.stanzas) {
      Json own = {{"policy", to_string(stanza.policy())}};
      lines += "\none person with keys from " + joined(labels_in(stanza), " and ") + ":\n";
      for (const format::Clause& clause : stanza.clauses)
        own["clauses"].push_back(describe(clause, lines));
      facts["stanzas"].push_back(std::move(own));
      if (const auto reason = ops::reason_to_deny_together(stanza, keys_))
        reasons.push_back(*reason);
    }
    lines += "\n" + counted(header_.stanzas.size(), "stanza") + " and " +
             counted(header_.rows(), "row") + "; the header takes " + counted(size, "byte") + "\n";
    const bool is_satisfied = reasons.size() < header_.stanzas.size();
    if (!keys_.empty()) {
      const std::string reason = joined(reasons, "; or ");
      facts.update({{"satisfied", is_satisfied}, {"reason", is_satisfied ? Json() : Json(reason)}});
      lines += is_satisfied ? "satisfied\n" : "not satisfied: " + reason + "\n";
    }
    facts.update(request_.more_facts);
    request_.json ? print_line(facts) : print(lines);
    return is_satisfied || keys_.empty() ? 0 : exit_denied;
  }

 private:
  static Strings labels_in(const format::Stanza& stanza) {
    Strings labels;
    for (const format::Clause& clause : stanza.clauses) labels.push_back(clause.label);
    return labels;
  }

  // An authority of which no key is given gets one, for each person whose keys are.
  void add_supposed_attributes() {
    std::map<std::string, Strings> texts;
    for (const std::string& text : request_.has) {
      const std::size_t sign = text.find("::");
      const std::string label = ascii_lower(trimmed(std::string_view(text).substr(0, sign)));
      if (sign == text.npos || !recipients_.labels().contains(label)) {
        throw usage_error(
            in_quotes(text) + " does not begin with the label of one of the authorities",
            "write it as in --has " + recipients_.labels().begin()->first + "::NAME");
      }
      texts[label].push_back(text.substr(sign + 2));
    }
    std::set<std::string> people;
    for (const format::Holder& holder : holders_) people.insert(holder.person);
    if (people.empty()) people.insert("");
    for (const ops::Recipient& recipient : recipients_.all()) {
      const auto& [parameters, state, mark] = recipient.key();
      const auto own = texts.extract(parameters.label);
      if (!own) continue;
      if (std::ranges::count(keys_, recipient.id(), &ops::TriedKey::authority) == 0) {
        for (const std::string& person : people) {
          keys_.push_back(
              {"", recipient.id(), &holders_.emplace_back(format::Holder{{}, {}, 0, person})});
        }
      }
      const auto added = supposed_attributes(context_, own.mapped(), recipient.key());
      for (format::Holder& holder : holders_) {
        if (std::ranges::find(keys_, &holder, &ops::TriedKey::holder)->authority ==
            recipient.id()) {
          add_attributes(holder.credentials, added, state.declared);
        }
      }
    }
  }

  // Of a key that is let in, if there is one.
  std::optional<policy::Holdings> holdings_for(const format::Clause& clause) const {
    const policy::Credentials* shown = nullptr;
    for (const ops::TriedKey& key : keys_) {
      if (key.authority != clause.authority || key.holder == nullptr) continue;
      if (shown == nullptr || !ops::reason_to_deny(clause.access, key.holder->credentials))
        shown = &key.holder->credentials;
    }
    if (shown == nullptr) return std::nullopt;
    return policy::Holdings(shown->attributes, shown->lacks);
  }

  Json describe(const format::Clause& clause, std::string& lines) const {
    const std::optional<policy::Holdings> holdings = holdings_for(clause);
    const policy::Holdings* const marks = holdings ? &*holdings : nullptr;
    const policy::Lsss lsss(clause.access.whole());
    lines += clause.label + ": " + draw(clause.access.policy, marks);
    if (request_.matrix && !request_.json) lines += matrix_in_words(lsss);
    Json facts = {{"label", clause.label},
                  {"policy", to_string(clause.access.policy)},
                  {"rows", lsss.rows()},
                  {"columns", lsss.columns()},
                  {"tree", ops::tree_json(clause.access.policy, marks)}};
    if (request_.matrix && request_.json) facts["matrix"] = matrix_json(lsss);
    return facts;
  }

  const Context& context_;
  const AcrossRequest& request_;
  ops::Recipients recipients_;
  format::Header header_;
  std::deque<format::Holder> holders_;
  std::vector<ops::TriedKey> keys_;
};

}  // namespace

bool names_authorities(const Context& context, const ops::PolicyText& text,
                       std::span<const NamedPublicKey> authorities) {
  policy::AuthorityLabels labels;
  for (const auto& [name, key] : authorities) {
    if (key.parameters.scheme->is_joint())
      labels.emplace(key.parameters.label, key.parameters.letter_case);
  }
  return !labels.empty() && has_labels(parse_quietly(context, text, labels));
}

void refuse_if_each_suffices(const Context& context, std::span<const ops::PolicyText> texts,
                             std::span<const NamedPublicKey> authorities) {
  const auto is_joint = [](const NamedPublicKey& one) {
    return one.key.parameters.scheme->is_joint();
  };
  if (std::ranges::count_if(authorities, is_joint) < 2) return;
  ops::Recipients recipients;
  for (const auto& [name, key] : authorities) recipients.add_as_it_is(key, name, std::nullopt);
  recipients.with_policies(context, texts);
}

std::vector<policy::Attribute> supposed_attributes(const Context& context,
                                                   const ops::Strings& texts,
                                                   const format::PublicKey& authority) {
  const policy::Reading reading{authority.parameters.letter_case, policy::DateOrder::unknown,
                                &context.clock};
  auto attributes = ops::read_attributes(texts, reading);
  ops::refuse_doubtful_attributes(texts, reading, authority.state.declared);
  return attributes;
}

void add_attributes(policy::Credentials& key, std::span<const policy::Attribute> added,
                    const format::Declarations& declared) {
  key.attributes.insert(key.attributes.end(), added.begin(), added.end());
  if (key.serial == 0) key.lacks = negative_parts(declared, key.attributes);
  std::erase_if(key.lacks, [&](const policy::Attribute& part) {
    return std::ranges::count(added, part) != 0;
  });
}

int explain_across(const Context& context, const AcrossRequest& request) {
  return AcrossExplanation(context, request).show();
}

}  // namespace cpabe::cli
