#include "admin/issue.hpp"

#include "authority/negation.hpp"
#include "base/text.hpp"

namespace cpabe::ops {
namespace {

// A replacement is meant for the same person, on the same terms.
void check_replacement(const Context& context, const authority::Authority& authority,
                       const format::Holder& holder, const policy::RangeSet& replaced) {
  const authority::LedgerKey* newest = nullptr;
  for (const authority::LedgerKey& key : authority.ledger().keys()) {
    if (replaced.contains(key.serial())) newest = &key;
    if (!replaced.empty() || key.person.empty() || key.person != holder.person ||
        authority.state().revoked.contains(key.serial()) || authority.has_lapsed(key)) {
      continue;
    }
    throw Error(Reason::invalid,
                "that name has no key to replace, but the same person's id has serial " +
                    std::to_string(key.serial()) + ", which would stay valid",
                key.name ? "did you mean " + in_quotes(*key.name) + "?" : "revoke that first");
  }
  if (newest == nullptr) return;
  if (newest->person != holder.person) {
    context.warn({Reason::doubtful_attribute,
                  "the key that is replaced has another id, " + in_quotes(newest->person),
                  "check the id: a key works together only with those of the same one"});
  }
  if (newest->end != policy::last_day && !holder.expires()) {
    context.warn({Reason::end_dropped, "the key that is replaced ends on " +
                                           policy::format_date(newest->end) +
                                           ", but the new one has no end of its own"});
  }
}

}  // namespace

bool was_ever_sealed(const authority::Ledger& ledger, const std::string& name) {
  return std::ranges::any_of(ledger.keys_of(name), [](const authority::LedgerKey* key) {
    return !key->request_text.empty();
  });
}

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
  holder.credentials.expires = request.expires;
  holder.issued = policy::today(context.clock);
  return holder;
}

void check_holder(const Context& context, const format::PublishedState& state,
                  const format::Holder& holder) {
  for (const policy::Attribute& attribute : holder.credentials.attributes) {
    require_declared(state.declared, policy::Leaf::of(attribute));
  }
  if (holder.credentials.expires < holder.issued) {
    context.warn({Reason::doubtful_attribute,
                  "the last day, " + policy::format_date(holder.credentials.expires) +
                      ", is in the past, so the key will open no new file"});
  }
}

void check_request_owners(const Context& context, const authority::Ledger& ledger,
                          const std::map<std::string, std::string>& names_by_request) {
  std::set<std::string> told;
  for (const authority::LedgerKey& key : ledger.keys()) {
    const auto found = names_by_request.find(key.request_text);
    if (found == names_by_request.end() || !key.name ||
        format::comparable_name(*key.name) == format::comparable_name(found->second) ||
        !told.insert(key.request_text).second) {
      continue;
    }
    context.warn({Reason::request_shared, "the request for " + in_quotes(found->second) +
                                              " is that of " + in_quotes(*key.name) + " (serial " +
                                              std::to_string(key.serial()) +
                                              "), who can open this key too"});
  }
}

void warn_if_sealed_before(const Context& context, const authority::Ledger& ledger,
                           const std::string& name) {
  if (!was_ever_sealed(ledger, name)) return;
  context.warn({Reason::key_no_longer_sealed,
                in_quotes(name) + " had a sealed key, but whoever sees the new one can use it"});
}

void check_person_ids(const Context& context, const authority::Ledger& ledger,
                      std::map<std::string, std::string> names_by_person) {
  if (names_by_person.empty()) return;
  for (const authority::LedgerKey& key : ledger.keys()) {
    const auto found = names_by_person.find(key.person);
    if (found == names_by_person.end() || !key.name ||
        format::comparable_name(*key.name) == format::comparable_name(found->second))
      continue;
    context.warn({Reason::doubtful_attribute,
                  "the id " + in_quotes(key.person) + " for " + in_quotes(found->second) +
                      " is that of " + in_quotes(*key.name) + " (serial " +
                      std::to_string(key.serial()) + ")",
                  "check that they are one person: keys with one id can be used together"});
    names_by_person.erase(found);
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
  if (request.sink == nullptr) guard.check_output(request.output, request.replace);
  master.unlocked();
  const auto passphrase = request.passphrase ? request.passphrase() : std::nullopt;
  // Opening a pipe may wait for its reader, which must not happen under the lock.
  io::OutputFile out =
      request.sink != nullptr
          ? io::OutputFile(*request.sink)
          : io::OutputFile(request.output,
                           request.seal_to
                               ? io::OutputOptions{.replace = request.replace}
                               : secret_output(context, request.output, request.replace));

  authority::Authority authority = master.open(context, request.opening);
  refuse_doubtful_attributes(request.attributes,
                             {master.parameters().letter_case, request.date_order, &context.clock},
                             authority.state().declared);
  check_holder(context, authority.state(), issued.holder);
  const policy::RangeSet all_earlier =
      request.name && !request.signing ? authority.serials_of(*request.name) : policy::RangeSet();
  const policy::RangeSet signers = request.name ? authority.ledger()
                                                      .signers()
                                                      .serials_of(*request.name)
                                                      .without(authority.state().revoked_signers)
                                                : policy::RangeSet();
  issued.earlier = request.signing ? signers : all_earlier.without(authority.state().revoked);
  std::optional<authority::Draft> revoking;
  if (request.revoke_earlier) {
    revoking =
        request.signing ? authority.draft_unchanged() : authority.draft_revoking(issued.earlier);
    revoking->revoke_signers(signers);
    warn_of_same_person(context, authority, all_earlier);
    if (!request.signing) check_replacement(context, authority, issued.holder, issued.earlier);
    if (issued.earlier.empty()) {
      context.warn(
          {Reason::nothing_to_replace,
           "there was no earlier key of " + in_quotes(request.name.value()) + " to revoke"});
    }
  }

  if (request.seal_to) {
    authority.require_unbarred(*request.seal_to, revoking ? all_earlier : policy::RangeSet());
    if (request.name) {
      check_request_owners(context, authority.ledger(), {{request.seal_to->text(), *request.name}});
    }
  } else if (request.name && !request.signing && !passphrase) {
    warn_if_sealed_before(context, authority.ledger(), *request.name);
  }

  if (request.person && request.name)
    check_person_ids(context, authority.ledger(), {{issued.holder.person, *request.name}});
  if (!request.signing) {
    authority::Negations(authority).complete(context, issued.holder,
                                             revoking ? issued.earlier : policy::RangeSet());
  }

  issued.holder = request.signing
                      ? authority.issue_signing_key(issued.holder, passphrase, out)
                      : authority.issue(issued.holder, passphrase, out, request.seal_to);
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
