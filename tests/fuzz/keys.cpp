// A key file: as it is, and as its maker could give it a right checksum or signature.
#include "core/recipients.hpp"
#include "files/loading.hpp"
#include "format/container/ciphertext.hpp"
#include "format/keys/key_files.hpp"
#include "format/keys/key_making.hpp"
#include "fuzz/fuzz.hpp"
#include "fuzz/mending.hpp"

namespace cpabe::fuzz {
namespace {

std::string with_mended_checks(ByteView input) {
  Json key = parse_json(text_of(input));
  take_over_authority(key);
  if (key.erase("signature") != 0) {
    sign(key, hash_of("public-key", key));
  } else {
    mend_checksum(key);
  }
  return to_line(key);
}

void read_public(const std::string& path) {
  format::PublicKey key;
  if (!accepts([&] { key = ops::load_public_key(path); })) return;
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
  if (!accepts([&] { key = ops::load_secret_key(path); })) return;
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
