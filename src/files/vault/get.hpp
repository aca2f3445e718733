// Writes entries of a vault below a directory, and nowhere else.
#pragma once

#include "core/vault/selection.hpp"
#include "files/guard.hpp"
#include "files/vault/batches.hpp"

namespace cpabe::ops {

struct GetRequest {
  std::string destination;
  bool replace = false;     // what is there and differs
  bool keep_modes = false;  // also the permissions of the group and of others
  bool dry_run = false;
};

// The listener is told of files and links.
void get_from_vault(const Context& context, Guard& guard, const VaultView& view,
                    const VaultSelection& selection, const GetRequest& request,
                    VaultListener& listener);

}  // namespace cpabe::ops
