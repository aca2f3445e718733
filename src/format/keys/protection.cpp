#include "format/keys/protection.hpp"

#include <sodium.h>

#include "base/base64.hpp"
#include "base/json.hpp"
#include "base/nfc.hpp"
#include "base/text.hpp"

namespace cpabe::format {
namespace {

constexpr std::string_view algorithm = "argon2id-xchacha20-poly1305";
constexpr std::size_t most_passes = 8, least_memory_kib = 8, most_memory_kib = 1 << 20;

Secret stretch(const Protection& protection, ByteView passphrase) {
  Secret key;
  if (crypto_pwhash(key.data(), key.size(), text_of(passphrase).data(), passphrase.size(),
                    protection.salt.data(), protection.passes, protection.memory_kib * 1024,
                    crypto_pwhash_ALG_ARGON2ID13) != 0) {
    throw Error(Reason::system,
                "the passphrase needs " + size_in_words(protection.memory_kib * 1024) +
                    " of memory, and there is not enough",
                "free some memory, or raise the limit on it");
  }
  return key;
}

}  // namespace

Passphrase Passphrase::typed(ByteView text) {
  if (text.empty()) throw Error(Reason::invalid, "the passphrase is empty", "give a passphrase");
  // The library's tables are indexed by character, so ASCII, which is its own NFC, stays out of it.
  std::uint8_t all_bits = 0;
  for (const std::uint8_t byte : text) all_bits |= byte;
  if (all_bits < 0x80) return {{text.begin(), text.end()}};

  auto composed = to_nfc(text);
  if (!composed) {
    throw Error(Reason::invalid, "the passphrase is not valid UTF-8", "type or save it as UTF-8");
  }
  Passphrase passphrase{std::move(*composed)};
  if (!has_lasting_nfc(text)) passphrase.earlier_form = to_nfc_of_unicode_15(text);
  return passphrase;
}

Passphrase Passphrase::generate() {
  Passphrase passphrase{{}, true};
  const Secret random = random_secret();
  for (std::size_t i = 0; i < 25; ++i) {
    if (i > 0 && i % 5 == 0) passphrase.text.push_back('-');
    // RFC 4648's base32 alphabet in lower case, computed so that no table is indexed.
    const unsigned digit = random[i] & 31U, past_z = (25 - digit) >> 8;
    passphrase.text.push_back(static_cast<std::uint8_t>('a' + digit - (past_z & ('a' + 26 - '2'))));
  }
  return passphrase;
}

Protection Protection::fresh_for(const Passphrase& passphrase) {
  // For a typed one, libsodium's "moderate" level.
  Protection protection = passphrase.generated ? Protection{1, 1 << 10} : Protection{3, 256 << 10};
  fill_random(protection.salt);
  fill_random(protection.nonce);
  return protection;
}

SecretBytes Protection::encrypt(const Passphrase& passphrase, ByteView secret,
                                ByteView associated) const {
  const StackWiper wiper;
  if (passphrase.earlier_form) {
    throw Error(Reason::invalid,
                "the new passphrase holds a character that is unassigned or new in Unicode, so "
                "another computer might not open the key with it",
                "choose a passphrase without that character");
  }
  SecretBytes encrypted(secret.size() + overhead);
  crypto_aead_xchacha20poly1305_ietf_encrypt(
      encrypted.data(), nullptr, secret.data(), secret.size(), associated.data(), associated.size(),
      nullptr, nonce.data(), stretch(*this, passphrase.text).data());
  return encrypted;
}

std::optional<SecretBytes> Protection::decrypt(const Passphrase& passphrase, ByteView encrypted,
                                               ByteView associated) const {
  const StackWiper wiper;
  SecretBytes secret(encrypted.size() - overhead);
  const auto opens_with = [&](ByteView text) {
    return crypto_aead_xchacha20poly1305_ietf_decrypt(
               secret.data(), nullptr, nullptr, encrypted.data(), encrypted.size(),
               associated.data(), associated.size(), nonce.data(),
               stretch(*this, text).data()) == 0;
  };
  const auto& earlier = passphrase.earlier_form;
  const bool opened = opens_with(passphrase.text) ||
                      (earlier && *earlier != passphrase.text && opens_with(*earlier));
  return opened ? std::optional(std::move(secret)) : std::nullopt;
}

Json Protection::to_json() const {
  return {{"algorithm", algorithm},
          {"passes", passes},
          {"memory_kib", memory_kib},
          {"salt", to_base64(salt)},
          {"nonce", to_base64(nonce)}};
}

Protection Protection::read(const Json& object) {
  Fields fields(object, "protection");
  if (fields.text("algorithm") != algorithm) {
    throw Error(Reason::damaged,
                "is protected with " + in_quotes(fields.text("algorithm")) +
                    ", which this cpabe does not know",
                "install a newer cpabe");
  }
  Protection read{fields.count("passes"), fields.count("memory_kib")};
  fields.base64("salt", read.salt);
  fields.base64("nonce", read.nonce);
  fields.finish();
  if (read.passes < 1 || read.passes > most_passes || read.memory_kib < least_memory_kib ||
      read.memory_kib > most_memory_kib) {
    throw malformed("its passphrase cost is past the limit of " + std::to_string(most_passes) +
                    " passes over " + size_in_words(most_memory_kib * 1024));
  }
  return read;
}

}  // namespace cpabe::format
