// What the files that hold a secret have in common: clear fields, then "secret" and "checksum".
#pragma once

#include "base/json.hpp"
#include "base/transcript.hpp"

namespace cpabe::format {

// A passphrase's encryption is bound to this.
Digest digest_of_clear_fields(const Json& clear);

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
