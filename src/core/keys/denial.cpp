#include "core/keys/denial.hpp"

#include <set>

#include "base/text.hpp"
#include "core/policy_text.hpp"
#include "format/stanza/identities.hpp"
#include "policy/admission.hpp"
#include "policy/explain.hpp"

namespace cpabe::ops {
namespace {

constexpr std::size_t most_reasons = 8;

std::string prefix_for(const TriedKey& key) { return key.name.empty() ? "" : key.name + ": "; }

std::string another_authority(std::span<const format::Stanza> stanzas, const Digest& ours) {
  Strings theirs;
  for (const format::Stanza& stanza : stanzas) {
    Strings needed;
    for (const Digest& authority : stanza.authorities()) needed.push_back(to_hex(authority));
    const std::string way = joined(needed, " with ");
    if (theirs.size() < 4 && std::ranges::count(theirs, way) == 0) theirs.push_back(way);
  }
  return "the key is from another authority, " + to_hex(ours) + "; the file is for " +
         joined(theirs, " or ");
}

// Who holds a key that satisfies a clause.
struct Admitted {
  bool anybody = false;  // by the master key
  std::set<std::string> people;
};

Admitted judge_clause(const format::Clause& clause, std::span<const TriedKey> keys,
                      Strings& reasons) {
  Admitted admitted;
  Strings own;
  for (const TriedKey& key : keys) {
    if (key.authority != clause.authority) continue;
    if (key.holder == nullptr) return {true, {}};
    if (const auto reason = reason_to_deny(clause.access, key.holder->credentials)) {
      if (own.size() < most_reasons)
        own.push_back(prefix_for(key) + "for " + clause.label + ", " + *reason);
    } else {
      admitted.people.insert(key.holder->person);
    }
  }
  if (!admitted.people.empty()) return admitted;
  if (own.empty()) {
    own.push_back("needs a key from " + clause.label + " too (authority " +
                  to_hex(ByteView(clause.authority).first(8)) + "), with " +
                  in_quotes(to_string(clause.access.policy), 200));
  }
  reasons.insert(reasons.end(), own.begin(), own.end());
  return admitted;
}

// What is in the way of the key that comes nearest. One that is merely out of date comes less near
// than a valid one that lacks an attribute, since people keep their old keys.
Reason nearest_obstacle(std::span<const format::Stanza> stanzas, std::span<const TriedKey> keys) {
  constexpr std::array obstacles = {Reason::key_falls_short, Reason::key_has_expired,
                                    Reason::key_is_revoked, Reason::key_of_other_authority};
  const auto obstacle_in = [&](const format::Clause& clause) {
    std::size_t nearest = obstacles.size() - 1;
    for (const TriedKey& key : keys) {
      if (key.authority != clause.authority) continue;
      if (key.holder == nullptr) return std::size_t{0};
      const auto verdict = policy::Admission(clause.access).judge(key.holder->credentials);
      nearest = std::min<std::size_t>(nearest, verdict.is_revoked    ? 2
                                               : verdict.has_expired ? 1
                                                                     : 0);
    }
    return nearest;
  };
  std::size_t nearest = obstacles.size() - 1;
  for (const format::Stanza& stanza : stanzas) {
    std::size_t worst = 0;
    for (const format::Clause& clause : stanza.clauses)
      worst = std::max(worst, obstacle_in(clause));
    if (stanza.is_known()) nearest = std::min(nearest, worst);
  }
  return obstacles.at(nearest);
}

}  // namespace

std::optional<std::string> reason_to_deny(const policy::Access& access,
                                          const policy::Credentials& credentials) {
  const policy::Admission::Verdict verdict = policy::Admission(access).judge(credentials);
  Strings reasons;
  if (verdict.is_revoked) {
    reasons.push_back("the key (serial " + std::to_string(credentials.serial) + ") is revoked");
  }
  if (verdict.has_expired) {
    reasons.push_back("the key expired after " + policy::format_date(credentials.expires) +
                      ", and the file is dated " + policy::format_date(access.date.value()));
  }
  if (verdict.lacks_attributes) {
    reasons.push_back(
        policy::Holdings(credentials.attributes, credentials.lacks).shortfall(access.policy));
  }
  return reasons.empty() ? std::nullopt : std::optional(joined(reasons, "; "));
}

std::optional<std::string> reason_to_deny_together(const format::Stanza& stanza,
                                                   std::span<const TriedKey> keys) {
  Strings reasons, owners;
  std::optional<std::set<std::string>> common;
  for (const format::Clause& clause : stanza.clauses) {
    const Admitted admitted = judge_clause(clause, keys, reasons);
    if (admitted.anybody || admitted.people.empty()) continue;
    owners.push_back(in_quotes(*admitted.people.begin()) + " at " + clause.label);
    if (!common) common = admitted.people;
    std::erase_if(*common,
                  [&](const std::string& person) { return !admitted.people.contains(person); });
  }
  if (reasons.size() > most_reasons) reasons.resize(most_reasons);
  if (!reasons.empty()) return joined(reasons, "; ");
  if (!common || !common->empty()) return std::nullopt;
  return std::string(owners.size() == 2 ? "the two keys" : "the keys") +
         " are different people's: " + joined(owners, " and ");
}

Error explain_denial(std::span<const format::Stanza> stanzas, std::span<const TriedKey> keys) {
  const auto unknown = std::ranges::find_if_not(stanzas, &format::Stanza::is_known);
  const std::string skipped = unknown == stanzas.end()
                                  ? ""
                                  : "a stanza uses the scheme " + in_quotes(unknown->scheme) +
                                        " on the curve " + in_quotes(unknown->curve) +
                                        ", which this cpabe does not know";
  if (std::ranges::none_of(stanzas, &format::Stanza::is_known)) {
    const bool for_its_curve = unknown != stanzas.end() && find_curve(unknown->curve) == nullptr;
    return {for_its_curve ? Reason::curve_unknown : Reason::damaged, skipped,
            "install a newer cpabe"};
  }

  // Keys of the file's own authority say most, so the others are named only if there is none.
  constexpr const char* unexplained = "the key does not satisfy the policy";
  Strings reasons, strangers;
  const std::vector<format::Stanza> whole = join_identities(stanzas);
  for (const TriedKey& key : keys) {
    if (strangers.size() < most_reasons)
      strangers.push_back(prefix_for(key) + another_authority(stanzas, key.authority));
    for (const format::Stanza& stanza : whole) {
      const format::Clause* const clause = stanza.only_clause_of(key.authority);
      if (clause == nullptr || key.holder == nullptr || reasons.size() == most_reasons) continue;
      reasons.push_back(
          prefix_for(key) +
          reason_to_deny(clause->access, key.holder->credentials).value_or(unexplained));
    }
  }
  for (const format::Stanza& stanza : whole) {
    const auto has_clause = [&](const TriedKey& key) {
      return stanza.clause_of(key.authority) != nullptr;
    };
    if (stanza.clauses.size() < 2 || reasons.size() == most_reasons ||
        std::ranges::none_of(keys, has_clause))
      continue;
    const std::string reason = reason_to_deny_together(stanza, keys).value_or(unexplained);
    if (std::ranges::count(reasons, reason) == 0) reasons.push_back(reason);
  }
  const bool all_strangers = reasons.empty();
  if (all_strangers) reasons = strangers;
  if (!skipped.empty()) reasons.push_back(skipped);
  return {nearest_obstacle(whole, keys), "access denied: " + joined(reasons, "; "),
          all_strangers ? "use a key from the file's authority" : ""};
}

}  // namespace cpabe::ops
