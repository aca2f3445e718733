// Verifies all of a vault that some keys open, and removes what nothing uses.
#pragma once

#include "core/vault/view.hpp"
#include "files/vault/batches.hpp"
#include "files/vault/directory.hpp"

namespace cpabe::ops {

struct CheckRequest {
  std::string vault;
  std::shared_ptr<const TrustedSigners> signers = {};
  bool prune = false, dry_run = false;
};

struct VaultCheck {
  struct Files {
    std::uint64_t count = 0, bytes = 0;
  };

  std::size_t parts = 0, unopened_parts = 0;
  // Objects that no opened part lists, and parts that no revision does. Some may be on their way.
  Files unlisted_objects = {}, unlisted_parts = {};
  Files pruned = {};
  std::vector<SignerReport> signers = {};
};

// The listener is told of each file, and of all that is wrong.
VaultCheck check_vault(const Context& context, Keyring& keys, const CheckRequest& request,
                       VaultListener& listener);

// Those that no revision lists, and that open for a key which the head's parts have revoked.
// Sorted.
std::vector<format::VaultId> lagging_parts(VaultStorage& vault, const VaultHistory& history);

// Calls it with the name and the status of each object.
void for_each_object(VaultDirectory& vault,
                     const std::function<void(const format::VaultId&, const os::Status&)>& visit);

}  // namespace cpabe::ops
