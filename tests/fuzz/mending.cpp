#include "fuzz/mending.hpp"

#include "base/base64.hpp"
#include "base/text.hpp"
#include "format/keys/signature.hpp"
#include "format/stored_values.hpp"

namespace cpabe::fuzz {

Digest hash_of(const char* label, const Json& value) {
  Transcript transcript(label);
  return format::absorb(transcript, value).digest();
}

Digest take_over_authority(Json& document) {
  Fields(Fields(document, "key").get("authority"), "authority").get("scheme");
  document["authority"]["signing_key"] = to_base64(format::Signer(Secret{}).verifying_key());
  const Digest id = hash_of("authority", document["authority"]);
  document["fingerprint"] = to_hex(id);
  return id;
}

void sign(Json& document, const Digest& digest) {
  document["signature"] = to_base64(format::Signer(Secret{}).sign(digest));
}

void mend_checksum(Json& document) {
  const Json secret = Fields(document, "key").get("secret");
  document.erase("secret");
  document.erase("checksum");
  const Digest checksum = Transcript("key-checksum")
                              .bytes(hash_of("key-fields", document))
                              .bytes(decoded(secret))
                              .digest();
  document["secret"] = secret;
  document["checksum"] = to_base64(checksum);
}

SecretBytes decoded(const Json& text) {
  return from_base64(as_text(text, "field")).value_or(SecretBytes());
}

}  // namespace cpabe::fuzz
