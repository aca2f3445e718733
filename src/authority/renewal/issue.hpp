// Carrying out a renewal, on several threads.
#pragma once

#include "authority/renewal/plan.hpp"
#include "files/guard.hpp"

namespace cpabe::authority {

struct RenewalOptions {
  // Protects each key that has no request with a generated passphrase, and appends those here.
  std::optional<std::string> passphrase_file;
  bool replace = false;  // whatever is in a key's way
  // Called in order, once the key is durable.
  std::function<void(const RenewalPlan::Order&)> on_issued;
};

// Records every new serial and last day in the ledger. That must be published before any of the
// keys exists, so that no copy of the authority retires a serial in ignorance of them.
void enter_renewal(Authority& authority, const RenewalPlan& plan);

// A key's passphrase is durable before its file appears.
void issue_renewal(Authority& authority, ops::Guard& guard, const RenewalPlan& plan,
                   const RenewalOptions& options);

}  // namespace cpabe::authority
