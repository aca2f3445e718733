// Ed25519 over a digest from F. Each kind of signature has a label of its own in that digest.
#pragma once

#include "base/transcript.hpp"

namespace cpabe::format {

using Signature = std::array<std::uint8_t, 64>;
using VerifyingKey = std::array<std::uint8_t, 32>;

class Signer {
 public:
  explicit Signer(const Secret& seed);

  const VerifyingKey& verifying_key() const { return verifying_key_; }
  Signature sign(const Digest& digest) const;

 private:
  VerifyingKey verifying_key_;
  SecretBytes secret_key_;
};

bool verifies(const Signature& signature, const Digest& digest, const VerifyingKey& key);

}  // namespace cpabe::format
