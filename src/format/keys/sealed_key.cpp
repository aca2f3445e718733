#include "format/keys/sealed_key.hpp"

#include <sodium/crypto_box.h>

#include <stdexcept>

#include "base/base64.hpp"
#include "format/keys/signature.hpp"
#include "format/stored_values.hpp"

namespace cpabe::format {
namespace {

Digest signed_digest(const SealedKey& sealed, const Json* extension) {
  Transcript transcript("sealed-key");
  transcript.bytes(sealed.parameters.id()).bytes(sealed.request.public_key).bytes(sealed.box);
  if (extension != nullptr) absorb(transcript, *extension);
  return transcript.digest();
}

std::optional<SealedKey::Label> read_label(const Json* extension) {
  if (extension_field(extension, "serial") == nullptr) return std::nullopt;
  Fields fields(*extension, "ext");
  return SealedKey::Label{fields.number("serial"),
                          read_optional_date(fields, "expires").value_or(policy::last_day)};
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
  return key;
}

std::string write_sealed_key(const SecretKey& key, const Request& request,
                             const Secret& signing_seed, SealedKey::Labelled labelled) {
  const StackWiper wiper;
  const SecretBytes plain = write_secret_key(key);
  SealedKey sealed{key.parameters, request, Bytes(plain.size() + crypto_box_SEALBYTES)};
  if (crypto_box_seal(sealed.box.data(), plain.data(), plain.size(), request.public_key.data()) !=
      0) {
    throw Error(Reason::not_a_request, "the request holds no usable public key");
  }
  Json document = document_of(FileKind::sealed_key);
  sealed.parameters.add_to(document);
  document["request"] = request.text();
  document["box"] = to_base64(sealed.box);
  if (labelled == SealedKey::Labelled::yes) {
    const Holder& holder = key.holder.value();
    document["ext"] = {{"serial", std::to_string(holder.credentials.serial)},
                       {"expires", date_to_json(holder.expires())}};
  }
  const Digest digest = signed_digest(sealed, extension_field(&document, "ext"));
  document["signature"] = to_base64(Signer(signing_seed).sign(digest));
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
  SealedKey sealed{Parameters::read(fields), Request::read(fields.text("request")), {}};
  const auto box = from_base64(fields.text("box"));
  if (!box || box->size() <= crypto_box_SEALBYTES) {
    throw malformed("its 'box' is not valid base64, or is too short");
  }
  append(sealed.box, *box);
  Signature signature;
  fields.base64("signature", signature);
  const Json* const extension = fields.optional("ext");
  sealed.label = read_label(extension);
  fields.finish();
  if (!verifies(signature, signed_digest(sealed, extension), sealed.parameters.signing_key)) {
    throw Error(Reason::damaged, "its signature does not verify: it was edited or damaged",
                "get the sealed key from the authority again");
  }
  return sealed;
}

}  // namespace cpabe::format
