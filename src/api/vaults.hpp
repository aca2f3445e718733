// The handle of a vault that is being read.
#pragma once

#include "api/call.hpp"
#include "core/vault/view.hpp"

struct cpabe_vault {
  // The arguments are those of cpabe_vault_open. The view may have faults.
  static std::unique_ptr<cpabe_vault> open(cpabe::api::Call& call, const char* directory,
                                           cpabe_key* const* keys, std::size_t count,
                                           const cpabe_options* options);

  cpabe::api::CommonOptions options;
  std::shared_ptr<cpabe::ops::VaultStorage> storage;
  cpabe::ops::VaultView view;
};
