#include "format/keys/signature.hpp"

#include <sodium/crypto_sign_ed25519.h>

namespace cpabe::format {

Signer::Signer(const Secret& seed) : secret_key_(crypto_sign_ed25519_SECRETKEYBYTES) {
  crypto_sign_ed25519_seed_keypair(verifying_key_.data(), secret_key_.data(), seed.data());
}

Signature Signer::sign(const Digest& digest) const {
  Signature signature;
  crypto_sign_ed25519_detached(signature.data(), nullptr, digest.data(), digest.size(),
                               secret_key_.data());
  return signature;
}

bool verifies(const Signature& signature, const Digest& digest, const VerifyingKey& key) {
  return crypto_sign_ed25519_verify_detached(signature.data(), digest.data(), digest.size(),
                                             key.data()) == 0;
}

}  // namespace cpabe::format
