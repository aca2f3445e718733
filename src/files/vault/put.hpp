// Makes a vault the mirror of a directory.
#pragma once

#include "core/keys/keyring.hpp"
#include "files/tree/audience.hpp"
#include "files/vault/batches.hpp"

namespace cpabe::ops {

struct PutRequest {
  // What becomes of files that have gone from the source. The first keeps them too, but fails.
  enum class Gone { reported, deleted, kept };

  std::string source, vault;
  std::optional<std::string> state_directory = {};
  Gone gone = Gone::reported;
  bool rekey = false, resolve = false, dry_run = false;
  Keyring* keys_to_adopt = nullptr;  // the parts that this user has not written
  EncryptOptions form = {};          // of it, only compression, the sender and `insecure` count
  Allowed allowed = {};
};

// Entries are told of at the end, a policy at a time. Failures are told of as they come.
void put_vault(const Context& context, Audience& audience, const PutRequest& request,
               VaultListener& listener);

}  // namespace cpabe::ops
