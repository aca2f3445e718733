// The public keys that files are encrypted to, from their paths.
#pragma once

#include "core/records/watched_public_key.hpp"
#include "files/guard.hpp"

namespace cpabe::ops {

struct RecipientRequest {
  Strings public_keys;               // their paths
  std::vector<PolicyText> policies;  // none, one for all, or one for each
  Strings fingerprints = {};         // if there are any, each key must have one of them
  bool pins = true;                  // each regular file is held to the authority that it had
};

Recipients load_recipients(const Context& context, Guard& guard, const RecipientRequest& request);

// Refuses the file if it held another authority before, unless this one is confirmed.
void check_pin_of_file(const Context& context, const std::string& path,
                       const format::PublicKey& key, const Strings& fingerprints);

// Call it before the file is first read. The result is empty unless it is a regular file.
WatchedPublicKey::Reread watch_file(const std::string& path);
// It takes no notice of the policies.
WatchedPublicKeys watch_public_keys(const Context& context, Guard& guard,
                                    const RecipientRequest& request);

}  // namespace cpabe::ops
