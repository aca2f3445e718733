#include "format/keys/signing_key.hpp"

#include <stdexcept>

#include "base/text.hpp"
#include "format/keys/secret_document.hpp"
#include "format/stored_values.hpp"

namespace cpabe::format {
namespace {

// Every file that the key signs carries it, and must have room for its policies too.
constexpr std::size_t max_certificate_bytes = std::size_t{256} << 10;

Json clear_fields(const SigningKey& key) {
  Json document = document_of(FileKind::signing_key, 2);
  document["certificate"] = key.certificate.to_json();
  key.parameters.add_to(document);
  document["protection"] = protection_to_json(key.protection);
  return document;
}

}  // namespace

SigningKey SigningKey::issue(const SecretKey& master, Holder holder) {
  const StackWiper wiper;
  const Secret seed = random_secret();
  return {master.parameters,
          Certificate::issue(master, std::move(holder), Signer(seed).verifying_key()),
          {seed.begin(), seed.end()}};
}

void SigningKey::protect(const Passphrase& passphrase) {
  protect_secret(*this, passphrase, clear_fields);
}

bool SigningKey::unlock(const Passphrase& passphrase) {
  return unlock_secret(*this, passphrase, clear_fields);
}

Signer SigningKey::signer() const {
  Secret seed;
  if (protection || secret.size() != seed.size()) throw std::logic_error("the key is still locked");
  const StackWiper wiper;
  std::copy_n(secret.begin(), seed.size(), seed.begin());
  Signer signer(seed);
  if (signer.verifying_key() != certificate.key) {
    throw malformed("its secret is not the one that its certificate is for");
  }
  return signer;
}

SecretBytes write_signing_key(const SigningKey& key) {
  Json document = clear_fields(key);
  if (to_line(document["certificate"]).size() > max_certificate_bytes) {
    throw Error(
        Reason::invalid,
        "the certificate would be past the limit of " + size_in_words(max_certificate_bytes),
        "give it fewer or shorter attributes");
  }
  return write_secret_document(document, key.secret);
}

SigningKey read_signing_key(std::string_view text) {
  SecretDocument document(text);
  Fields fields(document.json, "the signing key");
  if (check_preamble(fields, FileKind::signing_key) < 2) {
    throw malformed("format version 1 has no signing keys");
  }
  SigningKey key{Parameters::read(fields), Certificate::read(fields.get("certificate")), {}};
  key.protection = read_protection(fields);
  key.secret = document.finish(fields);
  if (key.secret.size() != sizeof(Secret) + (key.protection ? Protection::overhead : 0)) {
    throw malformed("its secret has the wrong size");
  }
  if (!key.certificate.is_from(key.parameters)) {
    throw malformed("its certificate is not signed by its authority");
  }
  return key;
}

}  // namespace cpabe::format
