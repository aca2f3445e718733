// The next states of a public key, and the checks on them.
#include "authority/authority.hpp"
#include "base/text.hpp"
#include "format/stanza/identities.hpp"
#include "policy/limits.hpp"

namespace cpabe::authority {

using format::PublishedState;
using policy::RangeSet;

Draft Authority::checked(PublishedState next) const {
  next.date = next_date_;
  next.retire(next.lifetime ? ledger_.expired_before(next.date, next.revoked)
                            : policy::RetiredSerials());

  constexpr std::size_t room_for_a_policy = 100;
  const std::size_t rows = policy::rows_for_revoking(next.listed());
  if (rows > policy::max_rows - room_for_a_policy) {
    throw Error(Reason::invalid,
                "these revocations would add " + counted(rows, "row") +
                    " to every file, and a file has at most " + with_commas(policy::max_rows),
                "renew all keys and revoke those that this supersedes, which leaves a few "
                "ranges; see cpabe-admin(7)");
  }
  if (next.revoked != state_.revoked && rows > policy::max_rows / 10) {
    context_.warn({Reason::revocations_costly,
                   "revocations take " + with_commas(rows) + " of the " +
                       with_commas(policy::max_rows) +
                       " rows that a file may have; plan a move to short-lived keys, as "
                       "cpabe-admin(7) describes"});
  }
  if (next.is_stale(context_.clock)) {
    context_.warn(
        {Reason::signed_while_stale, "the public key is stale, so nobody can encrypt to it"});
  }
  if (const policy::Day today = policy::today(context_.clock); today != next.date) {
    context_.note("the public key keeps the date " + policy::format_date(next.date) +
                  ", since the clock's " + policy::format_date(today) + " may be wrong");
  }
  return Draft(std::move(next));
}

Draft Authority::draft_unchanged() const { return checked(state_); }

Draft Authority::draft_restoring(const RangeSet& serials, const RangeSet& signers) const {
  PublishedState next = state_;
  next.revoked_signers = next.revoked_signers.without(signers);
  // A signing key's serial was listed only to join two ranges.
  const RangeSet left = next.revoked.without(serials), fillers = ledger_.signing_serials();
  next.revoked = {};
  for (const policy::Range& range : left.ranges()) {
    if (serials.empty() || !fillers.contains(range)) next.revoked.insert(range);
  }
  return checked(std::move(next));
}

Draft Authority::draft_declaring(format::Declarations declared) const {
  if (has_negatable(declared))
    format::require_attribute_based(*master_.parameters.scheme, "negation");
  PublishedState next = state_;
  next.declared = std::move(declared);
  return checked(std::move(next));
}

Draft Authority::draft_settings(std::optional<policy::Day> valid_until,
                                std::optional<policy::Day> lifetime) const {
  if (lifetime) format::require_attribute_based(*master_.parameters.scheme, "expiry");
  PublishedState next = state_;
  next.valid_until = valid_until;
  next.lifetime = lifetime;
  next.expiry = next.expiry || lifetime.has_value();
  return checked(std::move(next));
}

Draft Authority::draft_revoking(const RangeSet& serials) const {
  format::require_attribute_based(*master_.parameters.scheme, "revocation");
  PublishedState next = state_;
  next.revoked.insert(serials);

  RangeSet known = ledger_.issued_serials();
  known.insert(ledger_.signers().serials());
  const auto is_spent = [&](const LedgerKey& key) { return next.expiry && has_lapsed(key); };
  const RangeSet standing = next.revoked.complement();
  RangeSet swept;
  for (const policy::Range& gap : standing.ranges()) {
    if (known.contains(gap) && ledger_.all_keys_in(gap, is_spent)) swept.insert(gap);
  }
  next.revoked.insert(swept);

  Draft draft = checked(std::move(next));
  draft.swept_ = std::move(swept);
  return draft;
}

}  // namespace cpabe::authority
