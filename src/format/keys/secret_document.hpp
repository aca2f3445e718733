// What the files that hold a secret have in common: clear fields, then "secret" and "checksum".
#pragma once

#include <stdexcept>

#include "base/json.hpp"
#include "base/transcript.hpp"
#include "format/keys/protection.hpp"

namespace cpabe::format {

// The field "protection", which is null without a passphrase.
Json protection_to_json(const std::optional<Protection>& protection);
std::optional<Protection> read_protection(Fields& fields);

// A passphrase's encryption is bound to this.
Digest digest_of_clear_fields(const Json& clear);

// These two take any key with the members `secret` and `protection`. Its clear fields include the
// second.
template <class Key>
void protect_secret(Key& key, const Passphrase& passphrase, Json (*clear_fields)(const Key&)) {
  if (key.protection) throw std::logic_error("protected twice");
  const Protection& protection = key.protection.emplace(Protection::fresh_for(passphrase));
  key.secret =
      protection.encrypt(passphrase, key.secret, digest_of_clear_fields(clear_fields(key)));
}

// False for a wrong passphrase.
template <class Key>
bool unlock_secret(Key& key, const Passphrase& passphrase, Json (*clear_fields)(const Key&)) {
  auto opened = key.protection.value().decrypt(passphrase, key.secret,
                                               digest_of_clear_fields(clear_fields(key)));
  if (!opened) return false;
  key.secret = std::move(*opened);
  key.protection.reset();
  return true;
}

// Adds the last two fields to `document`, with an empty text in place of the secret.
SecretBytes write_secret_document(Json& document, ByteView secret);

class SecretDocument {
 public:
  explicit SecretDocument(std::string_view text);  // UTF-8

  // For when the clear fields have been read. Throws if one is left over, or the checksum fails.
  SecretBytes finish(Fields& fields);

  Json json;

 private:
  SecretBytes secret_;
};

}  // namespace cpabe::format
