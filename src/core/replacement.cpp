#include "core/replacement.hpp"

#include "base/text.hpp"
#include "format/stanza/identities.hpp"

namespace cpabe::ops {
namespace {

using Words = std::optional<std::string>;

std::string quoted(const policy::Node& tree) {
  constexpr std::size_t longest = 300;
  return in_quotes(to_string(tree), longest);
}

Words readmitted(const Replacement& both) {
  const format::AccessChange& change = both.change;
  if (!change.readmits()) return {};
  if (change.unrevoked.empty()) return "let expired keys back in";
  return "let revoked keys back in (serial " + to_string(change.unrevoked) + ")" +
         (change.expiry_undone ? ", and expired ones" : "");
}

Words wider_policy(const Replacement& both) {
  if (both.change.maybe_wider.empty()) return {};
  const auto& [before, after] = both.change.maybe_wider[0];
  return "perhaps widen its policy, from " + quoted(before) + " to " + quoted(after);
}

Words added_authority(const Replacement& both) {
  return both.change.added.empty() ? Words() : "add the authority " + to_hex(both.change.added[0]);
}

Words dropped_authority(const Replacement& both) {
  return both.change.dropped.empty() ? Words()
                                     : "drop the authority " + to_hex(both.change.dropped[0]);
}

Words dropped_signature(const Replacement& both) {
  return both.before.is_signed && !both.after.is_signed ? "drop its signature" : Words();
}

Words dropped_padding(const Replacement& both) {
  return both.before.padded && !both.after.padded ? "drop its padding" : Words();
}

Words dropped_context(const Replacement& both) {
  return both.before.has_context && !both.after.has_context ? "drop its context" : Words();
}

struct Change {
  Words (*found_in)(const Replacement&);
  bool Allowed::*allowed_by;
};

constexpr std::array changes = {
    Change{readmitted, &Allowed::readmit},      //
    Change{wider_policy, &Allowed::wider},      //
    Change{added_authority, &Allowed::wider},   //
    Change{dropped_authority, &Allowed::drop},  //
    Change{dropped_signature, &Allowed::drop},  //
    Change{dropped_padding, &Allowed::drop},    //
    Change{dropped_context, &Allowed::drop},
};

}  // namespace

Protection Protection::of(const format::Header& header) {
  return {join_identities(header.stanzas), header.payload.is_signed, header.payload.padded,
          header.payload.context_tag.has_value()};
}

Replacement::Replacement(Protection old_file, Protection new_file)
    : before(std::move(old_file)),
      after(std::move(new_file)),
      change(compare_access(before.access, after.access)) {}

void Replacement::check(const Allowed& allowed) const {
  std::vector<std::string> refused;
  Allowed needed;
  for (const auto& [found_in, allowed_by] : changes) {
    const Words words = allowed.*allowed_by ? Words() : found_in(*this);
    if (!words) continue;
    refused.push_back(*words);
    needed.*allowed_by = true;
  }
  if (refused.empty()) return;
  throw Error(needed.readmit                ? Reason::readmitting_refused
              : needed.wider && needed.drop ? Reason::widening_and_dropping_refused
              : needed.wider                ? Reason::widening_refused
                                            : Reason::dropping_refused,
              "is left as it is, because replacing it would " + joined(refused, ", and "));
}

bool Replacement::narrows() const {
  return change.revokes_more || change.expiry_added || excess_over(after.access, before.access);
}

bool Replacement::is_equivalent(bool by_dates) const {
  if (by_dates ? change.same : change.same_but_for_dates) return true;
  if (!change.added.empty() || !change.maybe_wider.empty() ||
      excess_over(after.access, before.access))
    return false;
  const auto has_match = [&](const format::Clause& old) {
    return std::ranges::all_of(after.access, [&](const format::Stanza& stanza) {
      const format::Clause* const now = stanza.clause_of(old.authority);
      return now == nullptr || (now->access.revoked == old.access.revoked &&
                                (by_dates ? now->access.date == old.access.date
                                          : !now->access.date == !old.access.date));
    });
  };
  return std::ranges::all_of(before.access, [&](const format::Stanza& stanza) {
    return std::ranges::all_of(stanza.clauses, has_match);
  });
}

std::optional<std::string> excess_over(std::span<const format::Stanza> bound,
                                       std::span<const format::Stanza> file) {
  const format::AccessChange change = compare_access(bound, file);
  if (!change.added.empty()) return "it opens for another authority, " + to_hex(change.added[0]);
  if (change.maybe_wider.empty()) return std::nullopt;
  return "the policy " + quoted(change.maybe_wider[0].after) + " may be wider than " +
         quoted(change.maybe_wider[0].before);
}

}  // namespace cpabe::ops
