#include "ops/authority/revoke.hpp"

#include "base/text.hpp"
#include "format/stanza/stanza.hpp"

namespace cpabe::ops {
namespace {

using policy::RangeSet;

RangeSet serials_named(const authority::Authority& authority, const std::string& name) {
  RangeSet serials = authority.serials_of(name);
  if (!serials.empty()) return serials;
  Strings names;
  for (const format::Holder& key : authority.ledger().keys()) {
    if (key.name) names.push_back(*key.name);
  }
  const auto meant = policy::closest(name, names);
  throw Error(meant ? Reason::invalid : Reason::no_such_name,
              "the ledger has no key named " + in_quotes(name),
              meant ? "did you mean " + in_quotes(*meant) + "?" : "");
}

void warn_of_doubtful(const Context& context, const authority::Ledger& ledger,
                      const RangeSet& serials) {
  RangeSet known;
  for (const format::Holder& key : ledger.keys()) known.insert(key.credentials.serial);
  if (const RangeSet unknown = serials.without(known); !unknown.empty()) {
    context.warn(
        {Reason::doubtful_serial, "serial " + to_string(unknown) +
                                      " is not in the ledger; once revoked, it is never issued"});
  }
  if (const RangeSet shared = serials.without(serials.without(ledger.duplicate_serials()));
      !shared.empty()) {
    context.warn({Reason::doubtful_serial,
                  "serial " + to_string(shared) +
                      " was issued more than once, so every key with that serial is revoked"});
  }
}

}  // namespace

Revocation Revocation::of(const authority::Authority& authority, const RangeSet& asked,
                          const authority::Draft& draft) {
  const RangeSet &before = authority.state().revoked, &after = draft.state().revoked;
  const RangeSet joined = after.without(before).without(asked);
  RangeSet changed = after.without(before).without(joined);
  changed.insert(before.without(after));

  const format::Parameters& parameters = authority.master().parameters;
  const auto body_size = [&](const RangeSet& revoked) {
    const policy::Access access{policy::Node::of({policy::Kind::flag, "any"}), revoked};
    return format::body_size(*parameters.scheme, *parameters.curve, policy::Lsss(access.whole()));
  };
  const std::size_t bytes = body_size(after) - body_size({});
  return {asked, changed, joined, after.count(), policy::rows_for_revoking(after), bytes};
}

RevokeResult revoke_keys(const Context& context, Master& master, const RevokeRequest& request) {
  authority::Authority authority = master.open(context, {.dry_run = request.dry_run});
  RangeSet serials = request.serials;
  for (const std::string& name : request.names) serials.insert(serials_named(authority, name));
  const RangeSet standing = serials.without(authority.state().revoked);

  Revocation revocation{serials, {}, {}};
  if (request.undo ? standing != serials : !standing.empty()) {
    if (!request.undo) warn_of_doubtful(context, authority.ledger(), standing);
    authority::Draft draft =
        request.undo ? authority.draft_restoring(serials) : authority.draft_revoking(serials);
    revocation = Revocation::of(authority, serials, draft);
    if (!request.dry_run) authority.publish(std::move(draft));
  }
  if (!request.undo && !request.dry_run) authority.confirm_revocation(serials);
  return {revocation, Publication::of(authority)};
}

}  // namespace cpabe::ops
