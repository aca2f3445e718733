#include "ops/authority/issue.hpp"

#include "authority/roster/roster.hpp"
#include "base/text.hpp"
#include "policy/doubts.hpp"

namespace cpabe::ops {

format::Holder holder_for(const Context& context, const format::Parameters& parameters,
                          const IssueRequest& request) {
  format::Holder holder;
  if (request.name) holder.name = authority::read_key_name(*request.name);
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
  for (const policy::Attribute& attribute : holder.credentials.attributes) {
    if (const auto warning = warning_about(attribute))
      context.warn({Reason::doubtful_attribute, *warning});
  }
  if (holder.credentials.expires < holder.issued) {
    context.warn(
        {Reason::doubtful_attribute, authority::past_last_day_warning(holder.credentials.expires)});
  }
}

void check_arguments(const Context& context, const format::Declarations& declared,
                     const Strings& arguments, const policy::Reading& reading) {
  for (const std::string& argument : arguments) {
    const policy::Attribute attribute = policy::parse_attribute(argument, reading);
    // What the authority has declared is meant, and so is the name in `name = *`.
    const bool is_meant =
        declared.contains({attribute}) ||
        (declared.contains({{attribute.name}, true}) && !looks_like_several(argument, attribute) &&
         !attribute.value.text.starts_with(':'));
    const auto warning = is_meant ? std::nullopt : warning_about_argument(argument, attribute);
    if (warning) context.warn({Reason::doubtful_attribute, *warning});
  }
}

void check_request_owners(const Context& context, const authority::Ledger& ledger,
                          const std::map<std::string, std::string>& names_by_request) {
  std::set<std::string> told;
  for (const authority::LedgerKey& key : ledger.keys()) {
    const auto found = names_by_request.find(key.request_text);
    if (found == names_by_request.end() || !key.name ||
        authority::comparable_name(*key.name) == authority::comparable_name(found->second) ||
        !told.insert(key.request_text).second) {
      continue;
    }
    context.warn({Reason::request_shared, "the request for " + in_quotes(found->second) +
                                              " is that of " + in_quotes(*key.name) + " (serial " +
                                              std::to_string(key.serial()) +
                                              "), who can open this key too"});
  }
}

Issued issue_key(const Context& context, Guard& guard, Master& master,
                 const IssueRequest& request) {
  const UseThreads use(context.threads);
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
  check_holder(context, authority.state(), issued.holder);
  check_arguments(context, authority.state().declared, request.attributes,
                  {master.parameters().letter_case, request.date_order, &context.clock});
  if (request.name)
    issued.earlier = authority.serials_of(*request.name).without(authority.state().revoked);
  std::optional<authority::Draft> revoking;
  if (request.revoke_earlier) {
    revoking = authority.draft_revoking(issued.earlier);
    if (issued.earlier.empty()) {
      context.warn(
          {Reason::nothing_to_replace,
           "there was no earlier key of " + in_quotes(request.name.value()) + " to revoke"});
    }
  }

  if (request.seal_to) {
    authority.require_unbarred(*request.seal_to, revoking ? issued.earlier : policy::RangeSet());
    if (request.name) {
      check_request_owners(context, authority.ledger(), {{request.seal_to->text(), *request.name}});
    }
  }

  issued.holder = authority.issue(issued.holder, passphrase, out, request.seal_to);
  if (revoking && !issued.earlier.empty()) {
    issued.revocation = Revocation::of(authority, issued.earlier, *revoking);
    authority.publish(std::move(*revoking));
  }
  issued.publication = Publication::of(authority);
  return issued;
}

}  // namespace cpabe::ops
