// Issuing a roster's keys, on several threads.
#pragma once

#include "authority/roster/plan.hpp"

namespace cpabe::authority {

struct IssueOptions {
  // Protects each key with a generated passphrase, and appends those to this CSV file.
  std::optional<std::string> passphrase_file;
  bool replace = false;
  // Called in order, once the key is durable.
  std::function<void(const RosterPlan::Order&)> on_issued;
};

// A key's ledger entry and its passphrase are durable before its file appears.
void issue_roster(Authority& authority, const RosterPlan& plan, const IssueOptions& options);

// Throws if the file exists and is anything but a list that issue_roster began.
void check_passphrase_file(const std::string& path);

}  // namespace cpabe::authority
