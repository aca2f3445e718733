#include "admin/renew.hpp"

#include "authority/passphrase_list.hpp"
#include "authority/renewal/issue.hpp"
#include "base/text.hpp"

namespace cpabe::ops {
namespace {

using authority::RenewalPlan;
using authority::UnsealedForm;

std::optional<policy::RangeSet> chosen_serials(const authority::Authority& authority,
                                               const RenewRequest& request) {
  if (request.names.empty() && request.serials.empty()) return std::nullopt;
  policy::RangeSet serials = request.serials;
  for (const std::string& name : request.names) serials.insert(serials_named(authority, name));
  return serials;
}

void require_a_key_for_each(const authority::Authority& authority, const RenewalPlan& plan,
                            const RenewRequest& request) {
  std::vector<policy::Range> ranges;
  for (const auto* orders : {&plan.orders, &plan.found}) {
    for (const RenewalPlan::Order& order : *orders) {
      ranges.push_back({order.key->serial, order.key->serial});
    }
  }
  const policy::RangeSet renewed = policy::RangeSet::of(std::move(ranges));
  const auto require = [&](const policy::RangeSet& serials, const std::string& who) {
    if (!serials.common_with(renewed).empty()) return;
    throw Error(Reason::key_not_renewed, who + " has no key that can be renewed",
                "a key that is revoked, stopped or superseded, or lasts until its own end, cannot");
  };
  for (const std::string& name : request.names)
    require(authority.serials_of(name), in_quotes(name));
  for (const policy::Range& range : request.serials.ranges()) {
    const policy::RangeSet serials = policy::RangeSet::of({range});
    require(serials, "serial " + to_string(serials));
  }
}

// Returns whether any key is a secret.
bool check_renewal_outputs(const Guard& guard, const RenewalPlan& plan,
                           const RenewRequest& request) {
  policy::RangeSet unsealed;
  for (const RenewalPlan::Order& order : plan.orders) {
    if (!order.is_sealed()) unsealed.insert(order.key->serial);
    guard.check_output(plan.path_of(order), request.replace || order.replaces);
  }
  if (unsealed.empty()) return false;
  if (request.form == UnsealedForm::undecided) {
    throw Error(Reason::key_form_needed,
                "serial " + to_string(unsealed) + " has no request to seal its key to");
  }
  if (request.form == UnsealedForm::with_passphrase) {
    authority::check_passphrase_file(request.passphrase_list);
  }
  return true;
}

}  // namespace

Publication renew_keys(const Context& context, Guard& guard, Master& master,
                       const RenewRequest& request, RenewalListener& listener) {
  const UseThreads use(context.threads);
  authority::Authority authority = master.open(context, {.dry_run = request.dry_run});

  // Everything that can be refused is refused before the ledger changes.
  const RenewalPlan plan =
      plan_renewal(authority, request.directory, request.form, chosen_serials(authority, request));
  require_a_key_for_each(authority, plan, request);
  const bool has_secrets = check_renewal_outputs(guard, plan, request);
  std::optional<authority::Draft> draft;
  if (!plan.orders.empty() || authority.ledger().awaits_publication()) {
    draft = authority.draft_unchanged();
  }
  if (!request.dry_run) {
    prepare_key_directory(request.directory, has_secrets ? 0700 : 0777, !plan.orders.empty());
  }
  listener.planned(plan);
  if (request.dry_run) return Publication::of(authority);

  enter_renewal(authority, plan);
  if (draft) authority.publish(std::move(*draft));
  authority::RenewalOptions options{
      std::nullopt, request.replace,
      [&](const RenewalPlan::Order& order) { listener.issued(plan, order); }};
  if (request.form == UnsealedForm::with_passphrase) {
    options.passphrase_file = request.passphrase_list;
  }
  issue_renewal(authority, guard, plan, options);
  return Publication::of(authority);
}

}  // namespace cpabe::ops
