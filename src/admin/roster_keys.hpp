// Issuing a roster's keys, on several threads.
#pragma once

#include "admin/roster_plan.hpp"

namespace cpabe::ops {

struct IssueOptions {
  // Protects each key that is not sealed with a generated passphrase, and appends those to this
  // CSV file.
  std::optional<std::string> passphrase_file;
  bool replace = false;
  // Called in order, once the key is durable.
  std::function<void(const RosterPlan::Order&)> on_issued;
};

// A key's ledger entry and its passphrase are durable before its file appears.
void issue_planned_keys(authority::Authority& authority, const RosterPlan& plan,
                        const IssueOptions& options);

}  // namespace cpabe::ops
