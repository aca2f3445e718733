#include "format/keys/public_key.hpp"

#include <sodium/crypto_sign_ed25519.h>

#include "base/base64.hpp"
#include "base/text.hpp"
#include "format/stored_values.hpp"

namespace cpabe::format {
namespace {

using Signature = std::array<std::uint8_t, crypto_sign_ed25519_BYTES>;

struct SigningPair {
  explicit SigningPair(const Secret& seed) {
    crypto_sign_ed25519_seed_keypair(public_key.data(), secret_key.data(), seed.data());
  }

  std::array<std::uint8_t, crypto_sign_ed25519_PUBLICKEYBYTES> public_key;
  SecretBytes secret_key = SecretBytes(crypto_sign_ed25519_SECRETKEYBYTES);
};

Digest signed_digest(Json document) {
  document.erase("signature");
  Transcript transcript("public-key");
  return absorb(transcript, document).digest();
}

}  // namespace

bool PublishedState::tighten_by(const PublishedState& other) {
  const bool tighter = !other.revoked.without(revoked).empty() || (other.expiry && !expiry);
  revoked.insert(other.revoked);
  expiry = expiry || other.expiry;
  date = std::max(date, other.date);
  revision = std::max(revision, other.revision);
  return tighter;
}

policy::Access PublishedState::access_for(policy::Node policy, const Clock& clock) const {
  std::optional<policy::Day> day;
  if (expiry) day = std::max(policy::today(clock), date);
  return {std::move(policy), revoked, day};
}

void PublishedState::add_to(Json& document) const {
  document["revision"] = std::to_string(revision);
  document["date"] = date_to_json(date);
  document["valid_until"] = date_to_json(valid_until);
  document["expiry"] = expiry;
  document["revoked"] = to_json(revoked);
}

PublishedState PublishedState::read(Fields& fields) {
  return {fields.number("revision"),
          read_date(fields, "date"),
          read_optional_date(fields, "valid_until"),
          fields.boolean("expiry"),
          read_revoked(fields),
          {}};
}

std::array<std::uint8_t, 32> signing_key_from(const Secret& seed) {
  return SigningPair(seed).public_key;
}

std::string write_public_key(const PublicKey& key, const Secret& signing_seed) {
  const StackWiper wiper;
  const PublishedState& state = key.state;
  Json document = document_of(FileKind::public_key);
  key.parameters.add_to(document);
  state.add_to(document);
  document["declared"] = to_json(state.declared);

  const Digest digest = signed_digest(document);
  Signature signature;
  crypto_sign_ed25519_detached(signature.data(), nullptr, digest.data(), digest.size(),
                               SigningPair(signing_seed).secret_key.data());
  document["signature"] = to_base64(signature);
  std::string text = to_document(document);
  if (const std::string limit = limit_passed_by(document, text.size()); !limit.empty()) {
    throw Error(Reason::invalid, "the public key would be past the limit of " + limit,
                "declare fewer attributes; 'name = *' stands for all of a name's values");
  }
  return text;
}

PublicKey read_public_key(std::string_view text) {
  const Json document = parse_json(text);
  Fields fields(document, "the key");
  check_preamble(fields, FileKind::public_key);
  PublicKey key{Parameters::read(fields), PublishedState::read(fields)};
  key.state.declared = read_declarations(fields.get("declared"));
  Signature signature;
  fields.base64("signature", signature);
  fields.optional("ext");
  fields.finish();

  const Digest digest = signed_digest(document);
  if (crypto_sign_ed25519_verify_detached(signature.data(), digest.data(), digest.size(),
                                          key.parameters.signing_key.data()) != 0) {
    throw Error(Reason::damaged, "its signature does not verify: it was edited or damaged",
                "get public.json from the authority again; only its commands can change it");
  }
  return key;
}

}  // namespace cpabe::format
