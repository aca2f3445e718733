// New stanzas for existing encrypted files.
#pragma once

#include "ops/files/batch.hpp"
#include "ops/keys/keyring.hpp"
#include "ops/recipients.hpp"

namespace cpabe::ops {

struct RewrapRequest {
  Strings files;
  bool recursive = false;
  std::optional<PolicyText> only_from = {};  // takes the files that have this policy
  bool rekey = false;
  bool allow_wider = false, force = false;  // as in ReplacementRule
  bool dry_run = false;
};

// A recipient with no policy keeps the one that each file has.
void rewrap_files(const Context& context, Keyring& keys, const Recipients& recipients,
                  const RewrapRequest& request, FileListener& listener);

}  // namespace cpabe::ops
