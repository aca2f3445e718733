#include "format/keys/secret_document.hpp"

#include "base/base64.hpp"
#include "base/choice.hpp"
#include "format/keys/secret_field.hpp"
#include "format/stored_values.hpp"

namespace cpabe::format {
namespace {

// The checksum covers the secret as stored, which tells damage apart from a wrong passphrase.
Digest checksum_of(const Json& clear, ByteView stored_secret) {
  const Digest checksum =
      Transcript("key-checksum").bytes(digest_of_clear_fields(clear)).bytes(stored_secret).digest();
  mark_public(checksum);
  return checksum;
}

}  // namespace

Json protection_to_json(const std::optional<Protection>& protection) {
  return protection ? protection->to_json() : Json();
}

std::optional<Protection> read_protection(Fields& fields) {
  const Json* const stored = fields.nullable("protection");
  return stored != nullptr ? std::optional(Protection::read(*stored)) : std::nullopt;
}

Digest digest_of_clear_fields(const Json& clear) {
  Transcript transcript("key-fields");
  return absorb(transcript, clear).digest();
}

SecretBytes write_secret_document(Json& document, ByteView secret) {
  const Digest checksum = checksum_of(document, secret);
  document["secret"] = "";
  document["checksum"] = to_base64(checksum);
  return put_secret_in({to_document(document), {secret.begin(), secret.end()}});
}

SecretDocument::SecretDocument(std::string_view text) {
  SplitDocument split = take_secret_out(text);
  mark_secret(split.secret);
  json = parse_json(split.json);
  secret_ = std::move(split.secret);
}

SecretBytes SecretDocument::finish(Fields& fields) {
  Digest checksum;
  fields.base64("checksum", checksum);
  fields.text("secret");
  fields.finish();

  json.erase("secret");
  json.erase("checksum");
  if (checksum != checksum_of(json, secret_)) {
    throw malformed("its checksum does not match, so it was edited or is damaged");
  }
  return std::move(secret_);
}

}  // namespace cpabe::format
