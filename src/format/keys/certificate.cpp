#include "format/keys/certificate.hpp"

#include "base/base64.hpp"
#include "base/text.hpp"
#include "format/stored_values.hpp"

namespace cpabe::format {
namespace {

Digest certified_digest(const Certificate& certificate) {
  const Holder& holder = certificate.holder;
  Transcript transcript("certificate");
  transcript.bytes(certificate.authority)
      .bytes(certificate.key)
      .number(holder.credentials.serial)
      .text(holder.name.value())
      .number(holder.issued)
      .number(holder.credentials.expires);
  return absorb(transcript, to_json(holder.credentials.attributes)).digest();
}

}  // namespace

Certificate Certificate::issue(const SecretKey& master, Holder holder, const VerifyingKey& key) {
  const StackWiper wiper;
  Certificate certificate{master.parameters.id(), std::move(holder), key};
  certificate.signature = Signer(master.signing_seed()).sign(certified_digest(certificate));
  return certificate;
}

bool Certificate::is_from(const Parameters& parameters) const {
  return authority == parameters.id() &&
         verifies(signature, certified_digest(*this), parameters.signing_key);
}

Json Certificate::to_json() const {
  Json object = {{"fingerprint", to_hex(authority)}};
  holder.add_to(object);
  object["key"] = to_base64(key);
  object["signature"] = to_base64(signature);
  return object;
}

Certificate Certificate::read(const Json& object) {
  Fields fields(object, "certificate");
  Certificate certificate{{}, Holder::read(fields)};
  if (!certificate.holder.name) throw malformed("its certificate has no name");
  if (certificate.holder.version() != 1)
    throw malformed("its certificate has a person or negative parts");
  fields.hex("fingerprint", certificate.authority);
  fields.base64("key", certificate.key);
  fields.base64("signature", certificate.signature);
  fields.finish();
  return certificate;
}

}  // namespace cpabe::format
