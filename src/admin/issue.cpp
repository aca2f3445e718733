#include "admin/issue.hpp"

#include "authority/negation.hpp"
#include "base/text.hpp"
#include "files/output.hpp"

namespace cpabe::ops {
namespace {

using authority::LedgerKey;
using policy::RangeSet;

// The keys that the ledger has under the holder's name or id, but for signing keys.
RangeSet serials_of_person(const authority::Authority& authority, const format::Holder& holder) {
  RangeSet serials = authority.serials_of(holder.name.value());
  for (const LedgerKey* key : authority.ledger().keys_with_ids()) {
    if (key->person == holder.person) serials.insert(key->serial);
  }
  return with_same_person(authority.ledger(), std::move(serials));
}

// A replacement is for the same person, on the same terms: it gets the end of the newest key. An
// unsigned entry can only make that earlier.
void take_over_terms(const authority::Ledger& ledger, const RangeSet& replaced,
                     const IssueRequest& request, format::Holder& holder) {
  std::map<std::uint64_t, std::pair<policy::Day, bool>> ends;  // and whether each is signed
  const LedgerKey* newest = nullptr;
  for (const LedgerKey& key : ledger.keys()) {
    if (!replaced.contains(key.serial)) continue;
    ends.emplace(key.serial, std::pair(key.end, key.is_signed));
    if (newest == nullptr || key.serial > newest->serial) newest = &key;
  }
  for (const auto& [signer, name, is_signed] : ledger.signers().all()) {
    if (!replaced.contains(signer.credentials.serial)) continue;
    ends.emplace(signer.credentials.serial, std::pair(signer.credentials.expires, is_signed));
  }
  if (newest != nullptr && newest->person != holder.person && !request.assurances.same_person) {
    throw Error(Reason::another_persons,
                "the key that is replaced has another id, " + in_quotes(newest->person));
  }
  if (request.expires) return;
  policy::Day& end = holder.credentials.expires;
  for (const auto& [serial, one] : ends) end = one.second ? one.first : std::min(end, one.first);
}

}  // namespace

format::Holder holder_for(const Context& context, const format::Parameters& parameters,
                          const IssueRequest& request) {
  if (!request.signing) {
    format::require_person_if_joint(*parameters.scheme, request.person.has_value());
  } else if (request.person) {
    throw Error(Reason::person_not_wanted,
                "a signing key has a name, and is bound to no person's id");
  }
  format::Holder holder;
  if (request.person) holder.person = format::read_person_id(*request.person);
  if (request.name) holder.name = format::read_key_name(*request.name);
  holder.credentials.attributes = read_attributes(
      request.attributes, {parameters.letter_case, request.date_order, &context.clock});
  holder.credentials.expires = request.expires.value_or(policy::last_day);
  holder.issued = policy::today(context.clock);
  return holder;
}

void check_holder(const format::PublishedState& state, const format::Holder& holder) {
  for (const policy::Attribute& attribute : holder.credentials.attributes) {
    require_declared(state.declared, policy::Leaf::of(attribute));
  }
  if (holder.credentials.expires < holder.issued) {
    throw Error(Reason::last_day_passed, "the key's last day, " +
                                             policy::format_date(holder.credentials.expires) +
                                             ", is in the past, so it would open no new file");
  }
}

Issued issue_key(const Context& context, Guard& guard, Master& master,
                 const IssueRequest& request) {
  const UseThreads use(context.threads);
  if (request.signing && !request.name) {
    throw Error(Reason::invalid, "a signing key needs a name", "name its holder");
  }
  if (request.revoke_earlier && !request.name) {
    throw Error(Reason::bad_argument, "replacing needs a name");
  }
  if (request.signing && request.seal_to) {
    throw Error(Reason::invalid, "a signing key cannot be sealed to a request",
                "give it a passphrase, or encrypt its file to its holder");
  }
  Issued issued;
  issued.holder = holder_for(context, master.parameters(), request);
  std::optional<Output> output;
  if (request.sink == nullptr)
    output.emplace(guard, request.output, Output::Options{request.replace});
  master.unlocked();
  const auto passphrase = request.passphrase ? request.passphrase() : std::nullopt;
  // Opening a pipe may wait for its reader, which must not happen under the lock.
  io::Sink& sink =
      !output
          ? *request.sink
          : output->open(request.seal_to ? io::OutputOptions()
                                         : secret_output(context, request.output, request.replace));
  const auto store = [&](ByteView text) {
    sink.write(text);
    if (output) output->commit();
  };

  authority::Authority authority = master.open(context, request.opening);
  refuse_doubtful_attributes(request.attributes,
                             {master.parameters().letter_case, request.date_order, &context.clock},
                             authority.state().declared);
  const authority::Ledger& ledger = authority.ledger();
  RangeSet all_earlier, all_signers;
  if (request.name) all_signers = ledger.signers().serials_of(*request.name);
  if (request.name && !request.signing) all_earlier = serials_of_person(authority, issued.holder);
  const RangeSet signers = all_signers.without(authority.state().revoked_signers);
  issued.earlier = request.signing ? signers : all_earlier.without(authority.state().revoked);
  std::optional<authority::Draft> revoking;
  if (request.revoke_earlier) {
    revoking =
        request.signing ? authority.draft_unchanged() : authority.draft_revoking(issued.earlier);
    revoking->revoke_signers(signers);
    if (all_earlier.empty() && all_signers.empty()) {
      throw Error(Reason::nothing_to_replace,
                  std::string("the ledger has no ") + (request.signing ? "signing " : "") +
                      "key named " + in_quotes(request.name.value()) + " to revoke",
                  likely_name(ledger, request.name.value()));
    }
    take_over_terms(ledger, request.signing ? all_signers : all_earlier, request, issued.holder);
  }
  check_holder(authority.state(), issued.holder);
  if (request.seal_to) {
    authority.require_unbarred(*request.seal_to, revoking ? all_earlier : RangeSet());
  }
  if (!request.signing) {
    authority::Negations(authority).complete(context, issued.holder,
                                             revoking ? issued.earlier : policy::RangeSet());
  }
  if (request.name && !request.signing) {
    const auto doubt =
        authority::Owners(ledger, request.assurances,
                          {issued.holder.person, request.seal_to ? request.seal_to->text() : ""})
            .doubt_about(issued.holder, request.seal_to, passphrase.has_value());
    if (doubt) throw Error(*doubt);
  }

  const authority::KeyOrder order{issued.holder, request.seal_to, passphrase};
  issued.holder =
      request.signing ? authority.issue_signing_key(order, store) : authority.issue(order, store);
  // Replacing assumes a lost device, so keys that a roster revoked now count as revoked by hand.
  if (revoking &&
      (authority.confirm_revocation(all_earlier) || !issued.earlier.empty() || !signers.empty())) {
    if (!request.signing && !issued.earlier.empty()) {
      issued.revocation = Revocation::of(authority, issued.earlier, *revoking);
    }
    authority.publish(std::move(*revoking));
  }
  issued.publication = Publication::of(authority);
  return issued;
}

}  // namespace cpabe::ops
