#include "admin/revoke.hpp"

#include "authority/last_dismissal.hpp"
#include "authority/negation.hpp"
#include "base/text.hpp"
#include "format/stanza/identities.hpp"

namespace cpabe::ops {
namespace {

using policy::RangeSet;

// A mistyped serial would leave the real one valid.
void require_issued(const authority::Authority& authority, const RevokeRequest& request) {
  const authority::Ledger& ledger = authority.ledger();
  RangeSet unknown = request.serials.without(ledger.signers().serials());
  unknown = request.signing
                ? unknown.without(authority.state().revoked_signers)
                : unknown.without(ledger.issued_serials()).without(authority.state().revoked);
  if (unknown.empty()) return;
  if (!request.signing) authority.draft_revoking({});  // throws if the scheme has no revocation
  throw Error(Reason::serial_unissued, std::string("the ledger has no ") +
                                           (request.signing ? "signing " : "") +
                                           "key with serial " + to_string(unknown));
}

void warn_of_duplicates(const Context& context, const authority::Ledger& ledger,
                        const RangeSet& serials) {
  if (const RangeSet shared = serials.common_with(ledger.duplicate_serials()); !shared.empty()) {
    context.warn({Reason::duplicates_revoked,
                  "serial " + to_string(shared) +
                      " was issued more than once, so every key with that serial is revoked"});
  }
}

void revoke_now(const Context& context, authority::Authority& authority, const RangeSet& serials,
                const RevokeRequest& request, RevokeResult& result) {
  const RangeSet standing = serials.without(authority.state().revoked);
  std::optional<authority::Draft> draft;
  if (!standing.empty() || !result.signers.empty()) {
    warn_of_duplicates(context, authority.ledger(), standing);
    authority::Draft& next = draft.emplace(standing.empty() ? authority.draft_unchanged()
                                                            : authority.draft_revoking(serials));
    next.revoke_signers(result.signers);
    result.revocation = Revocation::of(authority, serials, next);
  }
  if (request.dry_run) return;
  if (!request.superseded && authority.confirm_revocation(serials) && !draft)
    draft = authority.draft_unchanged();
  if (draft) authority.publish(std::move(*draft), request.superseded);
}

// A key whose successor has not been written is all that its holder has.
RangeSet superseded_serials(const authority::Authority& authority, RevokeResult& result) {
  const authority::Ledger& ledger = authority.ledger();
  RangeSet serials;
  for (const authority::LedgerKey& key : ledger.keys()) {
    const auto successor = ledger.successor_of(key.serial);
    if (!successor || authority.state().revoked.contains(key.serial)) continue;
    const bool is_needless =
        ledger.is_confirmed(*successor) || ledger.stopped().contains(*successor);
    (is_needless ? serials : result.waiting).insert(key.serial);
  }
  return serials;
}

// Returns the latest of their last days.
policy::Day check_that_they_expire(const authority::Authority& authority, const RangeSet& serials) {
  const authority::Ledger& ledger = authority.ledger();
  if (const RangeSet unknown = serials.without(ledger.issued_serials()); !unknown.empty()) {
    throw Error(Reason::key_never_expires, "serial " + to_string(unknown) +
                                               " is not in the ledger, so its last day is unknown");
  }
  policy::Day last_day = 0;
  for (const authority::LedgerKey& key : ledger.keys()) {
    if (!serials.contains(key.serial)) continue;
    if (!key.ever_expires() || authority.outlives_lifetime(key.expires)) {
      throw Error(Reason::key_never_expires,
                  "serial " + std::to_string(key.serial) +
                      (key.ever_expires() ? " would stay valid for longer than a lifetime"
                                          : " has no last day, so it never expires"));
    }
    last_day = std::max(last_day, key.expires);
  }
  return last_day;
}

void stop_at_expiry(authority::Authority& authority, const RangeSet& serials,
                    const RevokeRequest& request, RevokeResult& result) {
  if (!serials.empty()) {
    format::require_attribute_based(*authority.master().parameters.scheme, "expiry");
  }
  const RangeSet standing = serials.without(authority.state().revoked);
  result.last_day = check_that_they_expire(authority, standing);
  result.stops = standing.without(authority.ledger().stopped());
  authority::Draft draft = authority.draft_unchanged();
  draft.revoke_signers(result.signers);
  if (request.dry_run) return;
  // Keys that a roster has revoked are stopped too, or a later roster could issue new ones.
  authority.stop(serials.common_with(authority.ledger().issued_serials()));
  if (authority.ledger().awaits_publication() || !result.signers.empty()) {
    authority.publish(std::move(draft));
  }
}

void undo(authority::Authority& authority, const RangeSet& serials, const RevokeRequest& request,
          RevokeResult& result) {
  const RangeSet revoked =
      request.at_expiry ? RangeSet() : serials.common_with(authority.state().revoked);
  result.stops = authority.ledger()
                     .with_relatives(serials, authority::Ledger::Entries::signed_only)
                     .common_with(authority.ledger().stopped());
  if (revoked.empty() && result.stops.empty() && result.signers.empty() &&
      !authority.ledger().awaits_publication()) {
    return;
  }
  authority::Negations(authority).check_undo(revoked, result.stops);
  authority::Draft draft = authority.draft_restoring(revoked, result.signers);
  result.revocation = Revocation::of(authority, serials, draft);
  if (request.dry_run) return;
  authority.resume(result.stops);
  authority.publish(std::move(draft));
}

// The serials that a request means, of each kind, whether they are revoked or not.
struct Targets {
  RangeSet readers, signers;
};

Targets keys_named(const authority::Authority& authority, const std::string& name, bool signing) {
  Targets keys{serials_named(authority, name), authority.ledger().signers().serials_of(name)};
  if (!signing) return keys;
  if (keys.signers.empty()) {
    throw Error(Reason::no_such_name, "the ledger has no signing key named " + in_quotes(name));
  }
  return {{}, keys.signers};
}

// An inserted entry could give the name anybody's serial.
void require_signed_entries(const authority::Ledger& ledger, const std::string& name,
                            RangeSet serials) {
  serials = serials.without(ledger.signers().serials_of(name, true));
  for (const authority::LedgerKey* key : ledger.keys_of(name)) {
    if (key->is_signed) serials = serials.without(RangeSet::of({{key->serial, key->serial}}));
  }
  if (serials.empty()) return;
  throw Error(Reason::ledger_unsigned, "only an unsigned line gives serial " + to_string(serials) +
                                           " to " + in_quotes(name));
}

Targets targets_of_undo(const authority::Authority& authority, const RevokeRequest& request,
                        RevokeResult& result) {
  const authority::Ledger& ledger = authority.ledger();
  Targets targets{request.signing ? RangeSet() : request.serials, request.serials};
  for (const std::string& name : request.names) {
    const auto [own, signers] = keys_named(authority, name, request.signing);
    const RangeSet readers = with_same_person(ledger, own, authority::Ledger::Entries::signed_only);
    const RangeSet last = last_dismissal_among(
        authority, request.at_expiry ? authority::Dismissals{{}, readers, {}}
                                     : authority::Dismissals{readers, readers, signers});
    require_signed_entries(ledger, name, own);
    require_signed_entries(ledger, name, signers);
    targets.readers.insert(readers.common_with(last));
    targets.signers.insert(signers.common_with(last));
    result.left_out.insert(readers.common_with(ledger.stopped()));
    result.left_out.insert(readers.common_with(authority.state().revoked));
    result.left_out.insert(signers.common_with(authority.state().revoked_signers));
  }
  result.left_out = result.left_out.without(targets.readers).without(targets.signers);
  return targets;
}

Targets targets_of_revocation(const authority::Authority& authority, const RevokeRequest& request,
                              RevokeResult& result) {
  const authority::Ledger& ledger = authority.ledger();
  if (request.superseded) return {superseded_serials(authority, result), {}};
  if (!request.allow_unissued && !request.at_expiry) require_issued(authority, request);
  Targets targets;
  for (const std::string& name : request.names) {
    const Targets keys = keys_named(authority, name, request.signing);
    targets.readers.insert(keys.readers);
    targets.signers.insert(keys.signers);
  }
  if (request.signing) {
    targets.signers.insert(request.serials);
    return targets;
  }
  result.same_person = with_same_person(ledger, targets.readers).without(targets.readers);
  targets.readers.insert(result.same_person);
  targets.readers.insert(request.serials);
  targets.signers.insert(request.serials.common_with(ledger.signers().serials()));
  result.relatives = ledger.with_relatives(targets.readers).without(targets.readers);
  targets.readers.insert(result.relatives);
  return targets;
}

RangeSet signers_of_holders(const authority::Ledger& ledger, const RangeSet& serials) {
  RangeSet signers;
  for (const authority::Signers::Entry& signer : ledger.signers().all()) {
    for (const authority::LedgerKey* key : ledger.keys_of(signer.holder.name.value())) {
      if (serials.contains(key->serial)) signers.insert(signer.holder.credentials.serial);
    }
  }
  return signers;
}

}  // namespace

RangeSet with_same_person(const authority::Ledger& ledger, RangeSet serials,
                          authority::Ledger::Entries entries) {
  const auto counts = [&](const authority::LedgerKey* key) {
    return key->is_signed || entries == authority::Ledger::Entries::all;
  };
  std::set<std::string_view> people;
  for (const authority::LedgerKey* key : ledger.keys_with_ids()) {
    if (counts(key) && serials.contains(key->serial)) people.insert(key->person);
  }
  for (const authority::LedgerKey* key : ledger.keys_with_ids()) {
    if (counts(key) && people.contains(key->person)) serials.insert(key->serial);
  }
  return serials;
}

std::string likely_name(const authority::Ledger& ledger, const std::string& name) {
  Strings names;
  for (const authority::LedgerKey& key : ledger.keys()) {
    if (key.name && key.name != name) names.push_back(key.name.value());
  }
  const auto meant = policy::closest(name, names);
  return meant ? "did you mean " + in_quotes(*meant) + "?" : "";
}

RangeSet serials_named(const authority::Authority& authority, const std::string& name) {
  RangeSet serials = authority.serials_of(name);
  if (!serials.empty() || !authority.ledger().signers().serials_of(name).empty()) return serials;
  throw Error(Reason::no_such_name, "the ledger has no key named " + in_quotes(name),
              likely_name(authority.ledger(), name));
}

Revocation Revocation::of(const authority::Authority& authority, const RangeSet& asked,
                          const authority::Draft& draft) {
  const RangeSet &before = authority.state().revoked, &after = draft.state().revoked;
  const RangeSet signing = authority.ledger().signing_serials();
  const RangeSet joined = after.without(before).without(asked).without(signing);
  RangeSet changed = after.without(before).common_with(asked);
  changed.insert(before.without(after).without(signing));

  const format::Parameters& parameters = authority.master().parameters;
  const auto body_size = [&](const RangeSet& revoked) {
    const policy::Access access{policy::Node::of({policy::Kind::flag, "any"}), revoked};
    return abe::encoded_size(parameters.engine(),
                             parameters.scheme->capsule_shape(policy::Lsss(access.whole())));
  };
  const RangeSet listed = draft.state().listed();
  const std::size_t bytes = body_size(listed) - body_size({});
  return {asked, changed, joined, after.without(signing).count(), policy::rows_for_revoking(listed),
          bytes};
}

RevokeResult revoke_keys(const Context& context, Master& master, const RevokeRequest& request) {
  authority::Authority authority = master.open(context, {.dry_run = request.dry_run});
  RevokeResult result;
  const auto [readers, signers] = request.undo ? targets_of_undo(authority, request, result)
                                               : targets_of_revocation(authority, request, result);
  const RangeSet serials = readers.without(authority.ledger().signing_serials()),
                 &revoked_signers = authority.state().revoked_signers;
  // Undoing a stop undoes no revocation.
  result.signers = !request.undo       ? signers.without(revoked_signers)
                   : request.at_expiry ? RangeSet()
                                       : signers.common_with(revoked_signers);
  const RangeSet left =
      signers_of_holders(authority.ledger(), serials).without(revoked_signers).without(signers);
  if (!request.undo && !request.superseded && !left.empty()) {
    context.note("signing key " + to_string(left) +
                 " of the same name stays valid; revoking the name ends it too");
  }
  if (request.undo) {
    undo(authority, serials, request, result);
  } else if (request.at_expiry) {
    stop_at_expiry(authority, serials, request, result);
  } else {
    revoke_now(context, authority, serials, request, result);
  }
  result.revocation.asked = serials;
  result.revocation.asked.insert(signers);
  result.publication = Publication::of(authority);
  return result;
}

}  // namespace cpabe::ops
