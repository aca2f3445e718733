#include "format/keys/sealed_key.hpp"

#include <sodium/crypto_box.h>

#include <stdexcept>

#include "base/base64.hpp"
#include "format/keys/signature.hpp"
#include "format/stored_values.hpp"

namespace cpabe::format {
namespace {

Digest signed_digest(const SealedKey& sealed) {
  return Transcript("sealed-key")
      .bytes(sealed.parameters.id())
      .bytes(sealed.request.public_key)
      .number(sealed.serial)
      .number(sealed.expires)
      .bytes(sealed.box)
      .digest();
}

}  // namespace

SecretKey SealedKey::open(const RequestKey& request_key) const {
  if (request_key.protection) throw std::logic_error("the request key is still locked");
  const StackWiper wiper;
  SecretBytes text(box.size() - crypto_box_SEALBYTES);
  if (crypto_box_seal_open(text.data(), box.data(), box.size(), request.public_key.data(),
                           request_key.secret.data()) != 0) {
    throw malformed("it does not open with the key of the request that it names");
  }
  SecretKey key = read_secret_key(text_of(text));
  // Any authority can sign a box that another one made.
  if (!key.holder || key.parameters.id() != parameters.id()) {
    throw malformed("it does not hold a user's key of the authority that signed it");
  }
  if (key.holder->credentials.serial != serial || key.holder->credentials.expires != expires) {
    throw malformed("the key inside has another serial or last day");
  }
  return key;
}

std::string write_sealed_key(const SecretKey& key, const Request& request,
                             const Secret& signing_seed) {
  const StackWiper wiper;
  const SecretBytes plain = write_secret_key(key);
  const policy::Credentials& credentials = key.holder.value().credentials;
  SealedKey sealed{key.parameters, request, credentials.serial, credentials.expires,
                   Bytes(plain.size() + crypto_box_SEALBYTES)};
  if (crypto_box_seal(sealed.box.data(), plain.data(), plain.size(), request.public_key.data()) !=
      0) {
    throw Error(Reason::not_a_request, "the request holds no usable public key");
  }
  Json document = document_of(FileKind::sealed_key);
  sealed.parameters.add_to(document);
  document["request"] = request.text();
  document["serial"] = std::to_string(sealed.serial);
  document["expires"] = date_to_json(key.holder->expires());
  document["box"] = to_base64(sealed.box);
  document["signature"] = to_base64(Signer(signing_seed).sign(signed_digest(sealed)));
  std::string text = to_document(document);
  if (const std::string limit = limit_passed_by(document, text.size()); !limit.empty()) {
    throw Error(Reason::invalid, "the sealed key would be past the limit of " + limit,
                "give it fewer or shorter attributes");
  }
  return text;
}

SealedKey read_sealed_key(std::string_view text) {
  const Json document = parse_json(text);
  Fields fields(document, "the sealed key");
  check_preamble(fields, FileKind::sealed_key);
  SealedKey sealed{Parameters::read(fields),
                   Request::read(fields.text("request")),
                   fields.number("serial"),
                   read_optional_date(fields, "expires").value_or(policy::last_day),
                   {}};
  const auto box = from_base64(fields.text("box"));
  if (!box || box->size() <= crypto_box_SEALBYTES) {
    throw malformed("its 'box' is not valid base64, or is too short");
  }
  append(sealed.box, *box);
  Signature signature;
  fields.base64("signature", signature);
  fields.finish();
  if (!verifies(signature, signed_digest(sealed), sealed.parameters.signing_key)) {
    throw Error(Reason::damaged, "its signature does not verify: it was edited or damaged",
                "get the sealed key from the authority again");
  }
  return sealed;
}

}  // namespace cpabe::format
