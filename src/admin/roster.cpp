#include "admin/roster.hpp"

#include "admin/issue.hpp"
#include "authority/key_writer.hpp"
#include "authority/passphrase_list.hpp"
#include "base/text.hpp"
#include "files/io/input_file.hpp"
#include "files/peek.hpp"
#include "format/file_kind.hpp"

namespace cpabe::ops {
namespace {

// They are read without the lock, and only guide the reading. Whatever is wrong with the public key
// is reported when the authority is opened.
format::Declarations declarations_of(const Master& master) {
  try {
    return master.directory().read_public_key(master.parameters().fingerprint()).state.declared;
  } catch (const Error&) {
    return {};
  }
}

// An export that is cut short, or a column that is forgotten, would end many keys. One changed row
// is no sign of either.
void refuse_mass_revocation(const Context& context, const RosterPlan& plan, bool dry_run) {
  const std::size_t count =
      plan.superseded.size() + plan.absent.size() + plan.outdated_signers.size();
  if (10 * count <= plan.standing) return;
  const auto is_of_first = [&](const format::Holder& key) {
    return format::comparable_name(key.name.value()) ==
           format::comparable_name(plan.superseded[0].name.value());
  };
  if (plan.absent.empty() && !plan.superseded.empty() &&
      std::ranges::all_of(plan.superseded, is_of_first) &&
      std::ranges::all_of(plan.outdated_signers, is_of_first)) {
    return;
  }
  const std::string cause = "the roster would revoke " + with_commas(count) + " of " +
                            counted(plan.standing, "key") + ", which is more than a tenth";
  if (!dry_run) throw Error(Reason::mass_revocation, cause);
  context.warn({Reason::mass_revocation_ahead, cause});
}

void check_outputs(const Guard& guard, const RosterPlan& plan, const RosterRequest& request) {
  if (request.passphrase_list) authority::check_passphrase_file(*request.passphrase_list);
  for (const RosterPlan::Order& order : plan.orders) {
    const std::string path = plan.path_of(*order.person);
    const std::optional<std::string> aside = plan.earlier_key_path(order);
    guard.check_output(path, request.replace || aside);
    if (aside && !os::are_one_file(path, *aside)) io::OutputFile::check(*aside, false);
  }
}

// Sealed keys are meant to be handed out in the open, so no plain one may lie among them.
bool is_in_the_open(const authority::Ledger& ledger, const roster::Roster& roster,
                    const RosterRequest& request) {
  const auto has_sealed_file = [&](const roster::Person& person) {
    return authority::was_ever_sealed(ledger, person.name) &&
           identify_file(os::join(request.directory, person.name + ".key")) ==
               format::FileKind::sealed_key;
  };
  return request.format.request_column || std::ranges::any_of(roster.people, has_sealed_file);
}

// A key's passphrase and its entry in the ledger are durable before its file appears.
void issue_planned_keys(authority::Authority& authority, Guard& guard, const RosterPlan& plan,
                        const RosterRequest& request, RosterListener& listener) {
  // A run that is killed leaves at most this many entries without a key.
  constexpr std::size_t batch_size = 256;
  authority.confirm_delivery(plan.found_delivered);
  authority::KeyWriter writer(authority.master(), guard);
  authority::in_batches(plan.orders, batch_size, [&](std::span<const RosterPlan::Order> batch) {
    std::vector<authority::event::Issue> entries;
    std::vector<authority::KeyFile> files;
    for (const RosterPlan::Order& order : batch) {
      const format::Holder& holder = entries.emplace_back(plan.entry_of(order)).holder;
      files.push_back({{holder, order.request},
                       plan.path_of(*order.person),
                       request.replace,
                       plan.earlier_key_path(order)});
    }
    if (request.passphrase_list) generate_passphrases(*request.passphrase_list, files);
    authority.enter(entries);
    policy::RangeSet written;
    writer.write(files, [&](std::size_t index) {
      written.insert(batch[index].serial);
      listener.issued(plan, batch[index]);
    });
    authority.confirm_delivery(written);
  });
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
  format.declared = declarations_of(master);
  const policy::Day today = policy::today(context.clock);
  if (format.default_expiry < today) {
    throw Error(
        Reason::invalid,
        "the keys' last day, " + policy::format_date(format.default_expiry) + ", is in the past",
        "give a later one");
  }
  // The roster is read before the authority is locked, because it may come through a pipe from a
  // command that needs the lock too.
  io::InputFile file(request.roster);
  const auto roster = std::make_shared<const roster::Roster>(
      read_roster(file, io::InputFile::shown(request.roster), format, today));
  listener.read(*roster);
  authority::Authority authority = master.open(context, request.opening);
  refuse_doubtful_attributes(request.attributes, format.reading, authority.state().declared);
  for (const roster::RosterAttribute& held : roster->attributes) {
    if (held.first_row == 0 || authority.state().declared != format.declared)
      require_declared(authority.state().declared, policy::Leaf::of(held.attribute));
  }

  // Everything that can be refused is refused before the first key.
  RosterResult result;
  const bool needs_request =
      !request.passphrase_list && is_in_the_open(authority.ledger(), *roster, request);
  result.plan = plan_roster(context, authority, roster,
                            {request.directory, request.sync, request.at_expiry, needs_request,
                             request.passphrase_list.has_value(), request.assurances});
  RosterPlan& plan = result.plan;
  if (!request.sync && !authority.can_revoke()) {
    for (const format::Holder& key : std::exchange(plan.superseded, {})) {
      context.warn({Reason::key_not_revocable,
                    "the row of " + in_quotes(key.name.value()) + " has changed, but key " +
                        std::to_string(key.credentials.serial) +
                        " stays valid, because this scheme cannot revoke"});
    }
  }
  const policy::RangeSet& to_stop = plan.stoppable;
  const policy::RangeSet to_revoke = plan.outdated_serials().without(to_stop);
  std::optional<authority::Draft> revoking;
  if (!to_revoke.empty() || (request.sync && !authority.can_revoke()))
    revoking = authority.draft_revoking(to_revoke);
  std::optional<authority::Draft> stopping;
  if (request.at_expiry && !revoking &&
      (!to_stop.empty() || authority.ledger().awaits_publication())) {
    stopping = authority.draft_unchanged();
  }
  // These go before a stop is recorded: after that, a rerun would not find their holders outdated.
  std::optional<authority::Draft> barring;
  if (!plan.outdated_signers.empty()) {
    if (request.at_expiry || !revoking) barring = authority.draft_unchanged();
    for (auto* const draft : {&barring, &stopping, &revoking}) {
      if (*draft) (*draft)->revoke_signers(plan.outdated_signer_serials());
    }
  }
  check_outputs(guard, plan, request);
  if (!request.allow_mass_revocation) refuse_mass_revocation(context, plan, dry_run);
  listener.planned(plan);

  if (!dry_run) {
    prepare_key_directory(request.directory, request.format.request_column ? 0777 : 0700,
                          !plan.orders.empty());
    issue_planned_keys(authority, guard, plan, request, listener);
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
