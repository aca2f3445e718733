#include "authority/renewal/issue.hpp"

#include "authority/key_writer.hpp"

namespace cpabe::authority {
namespace {

using Renewals = std::span<const RenewalPlan::Order>;

// Small enough to hold in memory, and large enough that there are few to sign.
constexpr std::size_t renewals_in_a_batch = 1024;

// Most renewals need no confirmation, since the next one takes their place.
void confirm_written(Authority& authority, Renewals orders) {
  policy::RangeSet first, last;
  for (const RenewalPlan::Order& order : orders) {
    if (!authority.ledger().is_confirmed(order.serial) || order.gains_parts)
      first.insert(order.serial);
    if (!order.supersedes() && !order.key->reaches_end && order.last_day == order.key->end) {
      last.insert(order.serial);
    }
  }
  authority.confirm_delivery(first);
  authority.confirm_last_renewal(last);
}

std::vector<event::GrantNegation> new_negative_parts(const Ledger& ledger,
                                                     const RenewalPlan& plan) {
  std::map<policy::Attribute, SerialBitmap> serials;
  for (const RenewalPlan::Order& order : plan.orders) {
    if (order.supersedes() || !order.gains_parts) continue;
    for (const policy::Attribute& part : order.lacks) {
      if (ledger.has_doubtful_parts(order.serial) ||
          !std::ranges::binary_search(order.key->lacks, part)) {
        serials[part].append(order.serial);
      }
    }
  }
  std::vector<event::GrantNegation> events;
  for (auto& [attribute, own] : serials) events.push_back({plan.today, attribute, std::move(own)});
  return events;
}

}  // namespace

void enter_renewal(Authority& authority, const RenewalPlan& plan) {
  std::vector<std::uint64_t> extended;
  in_batches(plan.orders, renewals_in_a_batch, [&](Renewals batch) {
    std::vector<event::Issue> successors;
    for (const RenewalPlan::Order& order : batch) {
      const LedgerKey& key = *order.key;
      if (order.supersedes()) {
        successors.push_back(
            {plan.holder_of(order), key.end, std::string(key.request_text), key.serial});
      } else if (!key.reaches_end) {
        // Even if the ledger has that day already: an unsigned line can be taken out again.
        extended.push_back(order.serial);
      }
    }
    authority.enter(successors);
  });
  authority.enter_negative_parts(new_negative_parts(authority.ledger(), plan));
  authority.enter_renewal(extended);
}

void issue_renewal(Authority& authority, ops::Guard& guard, const RenewalPlan& plan,
                   const RenewalOptions& options) {
  confirm_written(authority, plan.found);
  KeyWriter writer(authority.master(), guard);
  in_batches(plan.orders, renewals_in_a_batch, [&](Renewals batch) {
    std::vector<KeyFile> files;
    for (const RenewalPlan::Order& order : batch) {
      files.push_back({{plan.holder_of(order), order.key->request()},
                       plan.path_of(order),
                       options.replace || order.replaces});
    }
    if (options.passphrase_file) generate_passphrases(*options.passphrase_file, files);
    writer.write(files, [&](std::size_t index) { options.on_issued(batch[index]); });
  });
  confirm_written(authority, plan.orders);
}

}  // namespace cpabe::authority
