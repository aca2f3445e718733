#include "format/keys/signature.hpp"

#include <sodium/crypto_sign_ed25519.h>

#include "base/choice.hpp"

namespace cpabe::format {

Signer::Signer(const Secret& seed) : secret_key_(crypto_sign_ed25519_SECRETKEYBYTES) {
  crypto_sign_ed25519_seed_keypair(verifying_key_.data(), secret_key_.data(), seed.data());
  mark_public(verifying_key_);
}

Signature Signer::sign(const Digest& digest) const {
  const StackWiper wiper{std::size_t{8} << 10};  // the nonce would give the key away
  Signature signature;
  crypto_sign_ed25519_detached(signature.data(), nullptr, digest.data(), digest.size(),
                               secret_key_.data());
  mark_public(signature);
  return signature;
}

bool verifies(const Signature& signature, const Digest& digest, const VerifyingKey& key) {
  return crypto_sign_ed25519_verify_detached(signature.data(), digest.data(), digest.size(),
                                             key.data()) == 0;
}

}  // namespace cpabe::format
