#include "format/keys/request_key.hpp"

#include <sodium/crypto_scalarmult_curve25519.h>

#include "format/keys/secret_document.hpp"
#include "format/stored_values.hpp"

namespace cpabe::format {
namespace {

Json clear_fields(const RequestKey& key) {
  Json document = document_of(FileKind::request_key);
  document["request"] = key.request.text();
  document["protection"] = protection_to_json(key.protection);
  return document;
}

}  // namespace

RequestKey RequestKey::generate() {
  const StackWiper wiper;
  RequestKey key{{}, SecretBytes(crypto_scalarmult_curve25519_SCALARBYTES)};
  fill_random(key.secret);
  crypto_scalarmult_curve25519_base(key.request.public_key.data(), key.secret.data());
  return key;
}

void RequestKey::protect(const Passphrase& passphrase) {
  protect_secret(*this, passphrase, clear_fields);
}

bool RequestKey::unlock(const Passphrase& passphrase) {
  return unlock_secret(*this, passphrase, clear_fields);
}

SecretBytes write_request_key(const RequestKey& key) {
  Json document = clear_fields(key);
  return write_secret_document(document, key.secret);
}

RequestKey read_request_key(std::string_view text) {
  SecretDocument document(text);
  Fields fields(document.json, "the request key");
  check_preamble(fields, FileKind::request_key);
  RequestKey key{Request::read(fields.text("request")), {}};
  key.protection = read_protection(fields);
  key.secret = document.finish(fields);
  if (key.secret.size() !=
      crypto_scalarmult_curve25519_SCALARBYTES + (key.protection ? Protection::overhead : 0)) {
    throw malformed("its secret has the wrong size");
  }
  return key;
}

}  // namespace cpabe::format
