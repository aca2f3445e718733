// The file of a signing key: an Ed25519 seed and its certificate. It opens nothing.
#pragma once

#include "format/keys/certificate.hpp"

namespace cpabe::format {

struct SigningKey {
  Parameters parameters;
  Certificate certificate;
  SecretBytes secret;  // the seed; encrypted if there is protection
  std::optional<Protection> protection = {};

  // `master` is unlocked.
  static SigningKey issue(const SecretKey& master, Holder holder);

  void protect(const Passphrase& passphrase);
  bool unlock(const Passphrase& passphrase);  // false for a wrong one

  // The key must be unlocked. Throws unless its seed is the one that the certificate is for.
  Signer signer() const;
};

// Throws past the limit on size.
SecretBytes write_signing_key(const SigningKey& key);

// From UTF-8. Throws unless the checksum and the certificate hold.
SigningKey read_signing_key(std::string_view text);

}  // namespace cpabe::format
