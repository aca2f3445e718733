#include "format/stanza/stanza.hpp"

#include <sodium/crypto_aead_chacha20poly1305.h>

#include "base/text.hpp"

namespace cpabe::format {

Stanza Stanza::blank(const Parameters& parameters, std::vector<Clause> clauses,
                     Container container) {
  std::sort(clauses.begin(), clauses.end(),
            [](const Clause& a, const Clause& b) { return a.authority < b.authority; });
  Stanza stanza{std::string(parameters.scheme->name()),
                std::string(parameters.curve->name),
                std::move(clauses),
                {},
                container};
  stanza.body.resize(body_size(stanza));
  return stanza;
}

std::size_t Stanza::version() const {
  const auto negates = [](const Clause& clause) { return has_negation(clause.access.policy); };
  return is_joint() || std::ranges::any_of(clauses, negates) ? 2 : 1;
}

std::vector<Digest> Stanza::authorities() const {
  if (!is_known()) return {unknown_authority};
  std::vector<Digest> all;
  for (const Clause& clause : clauses) all.push_back(clause.authority);
  return all;
}

const Clause* Stanza::clause_of(const Digest& authority) const {
  const auto found = std::ranges::find(clauses, authority, &Clause::authority);
  return found != clauses.end() ? &*found : nullptr;
}

policy::Alternative Stanza::alternative() const {
  policy::Alternative policies;
  for (const Clause& clause : clauses) policies.emplace(clause.label, clause.access.policy);
  return policies;
}

abe::Shape Stanza::capsule_shape() const {
  abe::Shape shape;
  for (const Clause& clause : clauses) {
    const abe::Shape own =
        abe::find_scheme(scheme)->capsule_shape(policy::Lsss(clause.access.whole()));
    shape.insert(shape.end(), own.begin(), own.end());
  }
  if (is_joint()) shape.push_back({abe::GroupName::g2, 1});  // E
  return shape;
}

std::string access_in_words(const Stanza& stanza) {
  const auto short_id = [](const Digest& id) {
    return "authority " + to_hex(ByteView(id).first(8));
  };
  if (!stanza.is_known()) return "unknown  (" + short_id(stanza.unknown_authority) + ")";
  std::string words = printable(to_string(stanza.policy())) + " ";
  for (const auto& [authority, label, revision, access] : stanza.clauses) {
    words += " (" + (label.empty() ? "" : label + ": ") + short_id(authority);
    if (!access.revoked.empty()) words += "; revoked " + to_string(access.revoked);
    if (access.date) words += "; dated " + policy::format_date(*access.date);
    words += ")";
  }
  return words;
}

std::size_t trailer_size(Container container) {
  return sizeof(Secret) + file_key_size(container) + crypto_aead_chacha20poly1305_ietf_ABYTES;
}

std::size_t body_size(const Stanza& stanza) {
  return abe::encoded_size(find_curve(stanza.curve)->engine(), stanza.capsule_shape()) +
         trailer_size(stanza.container);
}

}  // namespace cpabe::format
