#include "admin/revoke.hpp"

#include "authority/negation.hpp"
#include "base/text.hpp"
#include "format/stanza/identities.hpp"

namespace cpabe::ops {
namespace {

using policy::RangeSet;

void warn_of_doubtful(const Context& context, const authority::Ledger& ledger,
                      const RangeSet& serials) {
  if (const RangeSet unknown = serials.without(ledger.issued_serials()); !unknown.empty()) {
    context.warn(
        {Reason::doubtful_serial, "serial " + to_string(unknown) +
                                      " is not in the ledger; once revoked, it is never issued"});
  }
  if (const RangeSet shared = serials.common_with(ledger.duplicate_serials()); !shared.empty()) {
    context.warn({Reason::doubtful_serial,
                  "serial " + to_string(shared) +
                      " was issued more than once, so every key with that serial is revoked"});
  }
}

void revoke_now(const Context& context, authority::Authority& authority, const RangeSet& serials,
                const RevokeRequest& request, RevokeResult& result) {
  const RangeSet standing = serials.without(authority.state().revoked);
  std::optional<authority::Draft> draft;
  if (!standing.empty() || !result.signers.empty()) {
    warn_of_doubtful(context, authority.ledger(), standing);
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
    const auto successor = ledger.successor_of(key.serial());
    if (!successor || authority.state().revoked.contains(key.serial())) continue;
    const bool is_needless =
        ledger.is_confirmed(*successor) || ledger.stopped().contains(*successor);
    (is_needless ? serials : result.waiting).insert(key.serial());
  }
  return serials;
}

// Returns the last day of those that end within the lifetime.
policy::Day check_that_they_expire(const Context& context, const authority::Authority& authority,
                                   const RangeSet& serials) {
  const authority::Ledger& ledger = authority.ledger();
  if (const RangeSet unknown = serials.without(ledger.issued_serials()); !unknown.empty()) {
    throw Error(Reason::key_never_expires, "serial " + to_string(unknown) +
                                               " is not in the ledger, so its last day is unknown");
  }
  policy::Day last_day = 0;
  RangeSet lasting;
  for (const authority::LedgerKey& key : ledger.keys()) {
    if (!serials.contains(key.serial())) continue;
    if (!key.expires() && !ledger.successor_of(key.serial())) {
      throw Error(Reason::key_never_expires, "serial " + std::to_string(key.serial()) +
                                                 " has no last day, so it never expires");
    }
    if (!key.expires() || authority.outlives_lifetime(key)) {
      lasting.insert(key.serial());
    } else {
      last_day = std::max(last_day, key.credentials.expires);
    }
  }
  if (!lasting.empty()) {
    context.warn({Reason::key_outlives_lifetime,
                  "serial " + to_string(lasting) + " will stay valid for longer than a lifetime"});
  }
  return last_day;
}

void stop_at_expiry(const Context& context, authority::Authority& authority,
                    const RangeSet& serials, const RevokeRequest& request, RevokeResult& result) {
  if (!serials.empty()) {
    format::require_attribute_based(*authority.master().parameters.scheme, "expiry");
  }
  const RangeSet standing = serials.without(authority.state().revoked);
  result.last_day = check_that_they_expire(context, authority, standing);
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

// Those that the request means, whether they are revoked or not.
RangeSet signers_meant(const Context& context, const authority::Authority& authority,
                       const RevokeRequest& request) {
  const authority::Signers& known = authority.ledger().signers();
  RangeSet signers = request.serials;
  if (request.signing && !request.undo) {
    if (const RangeSet unknown = signers.without(known.serials()); !unknown.empty()) {
      context.warn({Reason::doubtful_serial,
                    "the ledger has no signing key with serial " + to_string(unknown)});
    }
  } else if (!request.undo) {
    signers = signers.common_with(known.serials());
  }
  for (const std::string& name : request.names) {
    // An inserted entry could add anybody's serial to an undo.
    const RangeSet own = known.serials_of(name, request.undo);
    if (request.signing && own.empty()) {
      throw Error(Reason::no_such_name, "the ledger has no signing key named " + in_quotes(name));
    }
    signers.insert(own);
  }
  return signers;
}

RangeSet signers_of_holders(const authority::Ledger& ledger, const RangeSet& serials) {
  RangeSet signers;
  for (const authority::Signers::Entry& signer : ledger.signers().all()) {
    for (const authority::LedgerKey* key : ledger.keys_of(signer.holder.name.value())) {
      if (serials.contains(key->serial())) signers.insert(signer.holder.credentials.serial);
    }
  }
  return signers;
}

}  // namespace

void warn_of_same_person(const Context& context, const authority::Authority& authority,
                         const RangeSet& serials) {
  if (!authority.master().parameters.scheme->is_joint()) return;
  std::set<std::string_view> people;
  for (const authority::LedgerKey& key : authority.ledger().keys()) {
    if (serials.contains(key.serial())) people.insert(key.person);
  }
  RangeSet left;
  for (const authority::LedgerKey& key : authority.ledger().keys()) {
    if (people.contains(key.person) && !authority.has_lapsed(key)) left.insert(key.serial());
  }
  left = left.without(serials).without(authority.state().revoked);
  if (left.empty()) return;
  context.warn({Reason::doubtful_serial,
                "serial " + to_string(left) +
                    " has the same person's id under another name or none, and stays valid"});
}

RangeSet serials_named(const authority::Authority& authority, const std::string& name) {
  RangeSet serials = authority.serials_of(name);
  if (!serials.empty() || !authority.ledger().signers().serials_of(name).empty()) return serials;
  Strings names;
  for (const format::Holder& key : authority.ledger().keys()) {
    if (key.name) names.push_back(*key.name);
  }
  const auto meant = policy::closest(name, names);
  throw Error(meant ? Reason::invalid : Reason::no_such_name,
              "the ledger has no key named " + in_quotes(name),
              meant ? "did you mean " + in_quotes(*meant) + "?" : "");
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
  RangeSet serials = request.serials;
  for (const std::string& name : request.names) {
    const RangeSet named = serials_named(authority, name);
    const RangeSet taken = request.undo ? authority.trusted_serials_of(name) : named;
    if (taken != named) {
      context.warn({Reason::ledger_unsigned,
                    "serial " + to_string(named.without(taken)) +
                        " is left as it is, because only an unsigned line gives it to " +
                        in_quotes(name)});
    }
    serials.insert(taken);
  }
  RevokeResult result;
  const RangeSet signers = signers_meant(context, authority, request),
                 &revoked_signers = authority.state().revoked_signers;
  // Undoing a stop undoes no revocation.
  result.signers = !request.undo       ? signers.without(revoked_signers)
                   : request.at_expiry ? RangeSet()
                                       : signers.common_with(revoked_signers);
  serials = request.signing ? RangeSet() : serials.without(authority.ledger().signing_serials());
  const RangeSet left =
      signers_of_holders(authority.ledger(), serials).without(revoked_signers).without(signers);
  if (!request.undo && !left.empty()) {
    context.warn(
        {Reason::signer_left, "signing key " + to_string(left) + " of the same name stays valid"});
  }
  if (request.superseded) {
    serials = superseded_serials(authority, result);
  } else if (!request.undo) {
    result.relatives = authority.ledger().with_relatives(serials).without(serials);
    serials.insert(result.relatives);
  }
  if (!request.undo && !request.names.empty()) warn_of_same_person(context, authority, serials);
  if (request.undo) {
    undo(authority, serials, request, result);
  } else if (request.at_expiry) {
    stop_at_expiry(context, authority, serials, request, result);
  } else {
    revoke_now(context, authority, serials, request, result);
  }
  result.revocation.asked = serials;
  result.revocation.asked.insert(signers);
  result.publication = Publication::of(authority);
  return result;
}

}  // namespace cpabe::ops
