#include "authority/negation.hpp"

#include "base/text.hpp"

namespace cpabe::authority {
namespace {

// One of the attributes that `key` has the negative part for.
std::optional<policy::Attribute> denied_by(const LedgerKey& key,
                                           const std::vector<policy::Attribute>& attributes) {
  const auto found = std::ranges::find_if(attributes, [&](const policy::Attribute& one) {
    return std::ranges::binary_search(key.lacks, one);
  });
  return found != attributes.end() ? std::optional(*found) : std::nullopt;
}

}  // namespace

// Parts outlive their declaration, so the ledger is asked too.
Negations::Negations(const Authority& authority) : authority_(authority) {
  if (has_negatable(authority.state().declared) || authority.ledger().has_negative_parts()) {
    by_person_.emplace(authority.ledger());
  }
}

// A stop that is not signed can be taken out of the ledger again, and the key then renewed.
bool Negations::stands(const LedgerKey& key, const policy::RangeSet& restored,
                       const policy::RangeSet& resumed) const {
  const std::uint64_t serial = key.serial;
  if (authority_.state().revoked.contains(serial) && !restored.contains(serial)) return false;
  const Ledger& ledger = authority_.ledger();
  const bool may_return = resumed.contains(serial) ||
                          (ledger.stopped().contains(serial) && !ledger.is_dismissed(serial));
  return !authority_.has_lapsed(key) || (may_return && key.end >= authority_.trusted_day());
}

std::vector<const LedgerKey*> Negations::keys_of(const format::Holder& holder) const {
  return by_person_ ? by_person_->of(holder) : std::vector<const LedgerKey*>();
}

std::vector<policy::Attribute> Negations::parts_for(const format::Holder& holder,
                                                    const KeyTest& is_leaving) const {
  std::vector<policy::Attribute> others;
  for (const LedgerKey* const key : keys_of(holder)) {
    if (!stands(*key) || (is_leaving && is_leaving(*key))) continue;
    std::ranges::move(key->attributes(), std::back_inserter(others));
  }
  return negative_parts(authority_.state().declared, holder.credentials.attributes, others);
}

std::vector<Negations::Contradiction> Negations::contradictions_of(
    const format::Holder& holder) const {
  std::vector<Contradiction> found;
  for (const LedgerKey* const key : keys_of(holder)) {
    const auto attribute = denied_by(*key, holder.credentials.attributes);
    if (attribute && stands(*key)) found.push_back({key, *attribute});
  }
  return found;
}

Error Negations::refusal(const Contradiction& contradiction) {
  const auto& [key, attribute] = contradiction;
  return {Reason::keys_contradict, in_quotes(key->name.value_or(key->person)) + " would gain " +
                                       in_quotes(to_string(attribute)) + ", but key " +
                                       std::to_string(key->serial) +
                                       " of the same person would still open what needs " +
                                       in_quotes(negation_to_string(attribute))};
}

void Negations::complete(const Context& context, format::Holder& holder,
                         const policy::RangeSet& being_revoked) const {
  const auto is_leaving = [&](const LedgerKey& key) { return being_revoked.contains(key.serial); };
  for (const Contradiction& contradiction : contradictions_of(holder)) {
    if (!is_leaving(*contradiction.key)) throw refusal(contradiction);
  }
  holder.credentials.lacks = parts_for(holder, is_leaving);
  for (const policy::Attribute& part :
       negative_parts(authority_.state().declared, holder.credentials.attributes)) {
    if (std::ranges::binary_search(holder.credentials.lacks, part)) continue;
    context.warn({Reason::negation_withheld,
                  "the key will not open what needs " + in_quotes(negation_to_string(part)) +
                      ", because of what another key of the same person holds",
                  "if that key is out of date, revoke it with this one"});
  }
}

void Negations::check_undo(const policy::RangeSet& restored,
                           const policy::RangeSet& resumed) const {
  if (!by_person_) return;
  const auto will_stand = [&](const LedgerKey& key) { return stands(key, restored, resumed); };
  for (const LedgerKey& revived : authority_.ledger().keys()) {
    if (stands(revived) || !will_stand(revived)) continue;
    for (const LedgerKey* const other : keys_of(revived.holder())) {
      if (!will_stand(*other)) continue;
      for (const auto& [lacking, holding] :
           {std::pair(&revived, other), std::pair(other, &revived)}) {
        const auto attribute = denied_by(*lacking, holding->attributes());
        if (!attribute) continue;
        throw Error(Reason::undo_contradicts,
                    "key " + std::to_string(lacking->serial) + " would open what needs " +
                        in_quotes(negation_to_string(*attribute)) + ", although key " +
                        std::to_string(holding->serial) + " of the same person has " +
                        in_quotes(to_string(*attribute)));
      }
    }
  }
}

}  // namespace cpabe::authority
