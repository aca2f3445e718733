#include "admin/roster.hpp"

#include "admin/issue.hpp"
#include "admin/roster_keys.hpp"
#include "authority/passphrase_list.hpp"
#include "base/text.hpp"
#include "files/peek.hpp"
#include "format/file_kind.hpp"

namespace cpabe::ops {
namespace {

void refuse_mass_revocation(const Context& context, const RosterPlan& plan, bool dry_run) {
  const std::size_t count =
                        plan.superseded.size() + plan.absent.size() + plan.outdated_signers.size(),
                    standing = plan.standing + plan.standing_signers;
  if (10 * count <= standing) return;
  const Error error(Reason::mass_revocation, "the roster would revoke " + with_commas(count) +
                                                 " of " + counted(standing, "key") +
                                                 ", which is more than a tenth");
  if (!dry_run) throw Error(error);
  context.warn(error);
}

void check_outputs(const Guard& guard, const RosterPlan& plan, const RosterRequest& request) {
  if (request.passphrase_list) authority::check_passphrase_file(*request.passphrase_list);
  for (const RosterPlan::Order& order : plan.orders) {
    const std::string path = plan.path_of(*order.person);
    const std::optional<std::string> aside = plan.earlier_key_path(order);
    guard.check_output(path, request.force || aside);
    if (aside && !os::are_one_file(path, *aside)) io::OutputFile::check(*aside, false);
  }
}

// Sealed keys are meant to be handed out in the open, so no plain one may lie among them.
void check_requests(const Context& context, const authority::Ledger& ledger, const RosterPlan& plan,
                    const RosterRequest& request) {
  const auto has_sealed_file = [&](const roster::Person& person) {
    return was_ever_sealed(ledger, person.name) &&
           identify_file(plan.path_of(person)) == format::FileKind::sealed_key;
  };
  const bool is_in_the_open =
      request.format.request_column || std::ranges::any_of(plan.roster->people, has_sealed_file);
  std::map<std::string, std::string> names_by_request;
  for (const RosterPlan::Order& order : plan.orders) {
    const roster::Person& person = *order.person;
    if (order.request) names_by_request.emplace(order.request->text(), person.name);
    if (order.request || request.passphrase_list) continue;
    if (is_in_the_open) {
      throw Error(Reason::request_missing,
                  in_quotes(person.name) + " needs a key, and has no request")
          .about(plan.roster->name + ", " + plan.roster->place(person.row));
    }
    warn_if_sealed_before(context, ledger, person.name);
  }
  check_request_owners(context, ledger, names_by_request);
}

void check_people(const Context& context, const authority::Ledger& ledger, const RosterPlan& plan) {
  std::map<std::string, std::string> names_by_person;
  for (const RosterPlan::Order& order : plan.orders) {
    if (order.person->id != nullptr) names_by_person.emplace(*order.person->id, order.person->name);
  }
  check_person_ids(context, ledger, names_by_person);
}

}  // namespace

RosterResult issue_roster(const Context& context, Guard& guard, Master& master,
                          const RosterRequest& request, RosterListener& listener) {
  const UseThreads use(context.threads);
  const bool dry_run = request.opening.dry_run;
  format::require_person_if_joint(*master.parameters().scheme,
                                  request.format.person_column.has_value());
  guard.add_key(request.roster);
  roster::RosterFormat format = request.format;
  format.common_attributes = read_attributes(request.attributes, format.reading);
  // The roster is read before the authority is locked, because it may come through a pipe from a
  // command that needs the lock too.
  const auto roster =
      std::make_shared<const roster::Roster>(read_roster(context, request.roster, format));
  listener.read(*roster);
  authority::Authority authority = master.open(context, request.opening);
  require_declared(authority.state().declared, *roster);
  refuse_doubtful_attributes(request.attributes, format.reading, authority.state().declared);

  // Everything that can be refused is refused before the first key.
  RosterResult result;
  result.plan = plan_roster(context, authority, roster, request.directory,
                            request.at_expiry ? Outdating::at_expiry
                            : request.sync    ? Outdating::at_once
                                              : Outdating::none);
  const RosterPlan& plan = result.plan;
  const policy::RangeSet to_stop = request.at_expiry ? plan.stoppable : policy::RangeSet();
  const policy::RangeSet to_revoke =
      request.sync ? plan.outdated_serials().without(to_stop) : policy::RangeSet();
  std::optional<authority::Draft> revoking;
  if (request.sync && (!to_revoke.empty() || !authority.can_revoke()))
    revoking = authority.draft_revoking(to_revoke);
  std::optional<authority::Draft> stopping;
  if (request.at_expiry && !revoking &&
      (!to_stop.empty() || authority.ledger().awaits_publication())) {
    stopping = authority.draft_unchanged();
  }
  // These go before a stop is recorded: after that, a rerun would not find their holders outdated.
  std::optional<authority::Draft> barring;
  if (request.sync && !plan.outdated_signers.empty()) {
    if (request.at_expiry || !revoking) barring = authority.draft_unchanged();
    for (auto* const draft : {&barring, &stopping, &revoking}) {
      if (*draft) (*draft)->revoke_signers(plan.outdated_signer_serials());
    }
  }
  check_requests(context, authority.ledger(), plan, request);
  check_people(context, authority.ledger(), plan);
  check_outputs(guard, plan, request);
  if (request.sync && !request.force) refuse_mass_revocation(context, plan, dry_run);
  listener.planned(plan);

  if (!dry_run) {
    prepare_key_directory(request.directory, request.format.request_column ? 0777 : 0700,
                          !plan.orders.empty());
    const auto on_issued = [&](const RosterPlan::Order& order) { listener.issued(plan, order); };
    issue_planned_keys(authority, plan, {request.passphrase_list, request.force, on_issued});
    if (barring) authority.publish(std::move(*barring), true);
    if (request.at_expiry) authority.stop(to_stop);
    if (stopping) authority.publish(std::move(*stopping));
    if (revoking) {
      result.revocation = Revocation::of(authority, to_revoke, *revoking);
      authority.publish(std::move(*revoking), true);
    }
  }
  result.publication = Publication::of(authority);
  return result;
}

}  // namespace cpabe::ops
