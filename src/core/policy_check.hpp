// Whether a policy can be used, and whether keys satisfy it.
#pragma once

#include "core/records/watched_public_key.hpp"
#include "format/keys/secret_key.hpp"

namespace cpabe::ops {

// Returns the policy as it is read. Throws what encrypting to the public keys would, if there are
// any, and what decrypting with the secret keys would, if there are any. Those are unlocked.
policy::Node check_policy(const Context& context, const PolicyText& text,
                          const WatchedPublicKeys& public_keys,
                          std::span<const format::SecretKey* const> secret_keys);

}  // namespace cpabe::ops
