// A key file: as it is, and as its maker could give it a right checksum or signature.
#include <sodium/crypto_sign_ed25519.h>

#include "base/base64.hpp"
#include "base/text.hpp"
#include "format/container/ciphertext.hpp"
#include "format/keys/key_files.hpp"
#include "format/keys/key_making.hpp"
#include "format/stored_values.hpp"
#include "fuzz/fuzz.hpp"
#include "ops/recipients.hpp"

namespace cpabe::fuzz {
namespace {

Digest hash_of(const char* label, const Json& value) {
  Transcript transcript(label);
  return format::absorb(transcript, value).digest();
}

std::string with_mended_checks(ByteView input) {
  Json key = parse_json(text_of(input));
  Fields fields(key, "key");
  Fields(fields.get("authority"), "authority").get("scheme");
  std::array<std::uint8_t, 64> signing_key, signature;
  if (key.erase("signature") != 0) {
    Digest verifying_key;
    crypto_sign_ed25519_seed_keypair(verifying_key.data(), signing_key.data(), Secret{}.data());
    key["authority"]["signing_key"] = to_base64(verifying_key);
    key["fingerprint"] = to_hex(hash_of("authority", key["authority"]));
    const Digest digest = hash_of("public-key", key);
    crypto_sign_ed25519_detached(signature.data(), nullptr, digest.data(), digest.size(),
                                 signing_key.data());
    key["signature"] = to_base64(signature);
    return to_line(key);
  }
  const std::string secret = fields.text("secret");
  key.erase("secret");
  key.erase("checksum");
  key["fingerprint"] = to_hex(hash_of("authority", key["authority"]));
  const SecretBytes stored = from_base64(secret).value_or(SecretBytes());
  const Digest checksum =
      Transcript("key-checksum").bytes(hash_of("key-fields", key)).bytes(stored).digest();
  key["secret"] = secret;
  key["checksum"] = to_base64(checksum);
  return to_line(key);
}

void read_public(const std::string& path) {
  format::PublicKey key;
  if (!accepts([&] { key = format::load_public_key(path); })) return;
  key.parameters.signing_key = format::signing_key_from({});
  promise(format::read_public_key(write_public_key(key, {})).state == key.state,
          "a public key reads back");
  const policy::Node tree = policy::Node::of({policy::Kind::flag, "legal"});
  accepts([&] {
    format::Header header;
    ops::Recipients recipients;
    recipients.add(context(), key, "the key", tree);
    header.stanzas = recipients.plan(context());
    header.checked_size();
    const Bytes written = header.write({});
    MemorySource file(written, true);
    io::Lookahead in(file);
    promise(accepts([&] { format::StoredHeader{in}; }), "what is encrypted to it can be read");
  });
}

void read_secret(const std::string& path, bool in_full) {
  format::SecretKey key;
  if (!accepts([&] { key = format::load_secret_key(path); })) return;
  const SecretBytes written = write_secret_key(key);
  promise(write_secret_key(format::read_secret_key(text_of(written))) == written,
          "a key reads back");
  if (!in_full) return;
  if (!key.protection) {
    accepts([&] { check_in_full(key); });
  } else if (key.protection->memory_kib <= 1024) {
    promise(!key.unlock(format::Passphrase::typed(bytes_of("a guess"))), "a guess is wrong");
  }
}

}  // namespace

void fuzz_keys(ByteView input) {
  const auto read = [&](ByteView bytes) {
    read_public(as_file(bytes));
    read_secret(as_file(bytes), input.size() % 4 == 0);  // that is slow
  };
  read(input);
  std::string mended;
  if (accepts([&] { mended = with_mended_checks(input); })) read(bytes_of(mended));
}

}  // namespace cpabe::fuzz
