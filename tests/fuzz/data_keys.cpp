// Records under data keys, as an outsider, a store and a reader who has the key can make them.
//
// The first byte chooses the form. The rest is the data, the stored file, its contents, and what
// lies under a good tag, each in turn.
#include <sodium/crypto_aead_chacha20poly1305.h>

#include "core/encryption.hpp"
#include "core/records/data_key_reader.hpp"
#include "format/keys/key_making.hpp"
#include "format/payload/chunk_cipher.hpp"
#include "fuzz/fuzz.hpp"
#include "policy/parser.hpp"

namespace cpabe::fuzz {
namespace {

struct StoreOfOneFile final : ops::DataKeyStore {
  void put(const std::string& /*id*/, ByteView /*file*/) override {}
  std::optional<SecretBytes> get(const std::string& /*id*/) override { return file; }
  std::string shown(const std::string& id) const override { return id; }

  SecretBytes file;
};

// Under the data key of zeros.
Bytes with_good_tag(ByteView prefix, ByteView plain, bool is_signed, bool padded) {
  const Secret key = Transcript("record-key")
                         .bytes(Secret{})
                         .number(is_signed ? 1 : 0)
                         .number(padded ? 1 : 0)
                         .secret();
  Bytes record(prefix.begin(), prefix.end()), associated = record;
  associated.push_back(0);
  record.resize(prefix.size() + plain.size() + format::tag_size);
  crypto_aead_chacha20poly1305_ietf_encrypt(
      &record[prefix.size()], nullptr, plain.data(), plain.size(), associated.data(),
      associated.size(), nullptr, prefix.last(format::record_nonce_size).data(), key.data());
  return record;
}

struct SmallAuthority {
  SmallAuthority() {
    const auto master = format::make_master_key(*abe::all_schemes()[0], all_curves()[0], {});
    keys->add(master, "master.json");
    recipients.add(context(), {master.parameters, {}}, "public.json", policy::parse("a", {}).tree);
  }

  std::shared_ptr<ops::Keyring> keys = std::make_shared<ops::Keyring>(nullptr);
  ops::Recipients recipients;
};

const SmallAuthority& small_authority() {
  static const SmallAuthority made;
  return made;
}

// Anyone who has the public key can make one of any contents.
Bytes as_data_key(ByteView contents, bool padded) {
  io::BytesSource in(contents);
  MemorySink out;
  ops::Encryption(context(), small_authority().recipients,
                  {.pad = padded, .binding = {format::Holds::data_key}})
      .write(in, out);
  return out.bytes;
}

bool opens_with_stored(ByteView record, std::string_view bound, ByteView file) {
  const auto store = std::make_shared<StoreOfOneFile>();
  append(store->file, file);
  ops::DataKeyReader reader(store, small_authority().keys, nullptr);
  const std::array<ops::RecordInput, 2> records = {{{record, {}, bound}, {file}}};
  std::array<ops::RecordResult, 2> results;
  reader.decrypt(context(), records, results, SIZE_MAX);
  for (const ops::RecordResult& result : results) {
    if (result.error) accepts([&] { throw Error(*result.error); });
  }
  return !results[0].error;
}

}  // namespace

void fuzz_data_keys(ByteView input) {
  if (input.empty()) return;
  const bool padded = (input[0] & 1) != 0, is_signed = (input[0] & 2) != 0;
  const ByteView rest = input.subspan(1);
  const format::Signer signer(Secret{});
  std::optional<format::RecordSigning> signing;
  if (is_signed) signing = {{}, signer.verifying_key(), signer};
  const format::RecordCipher cipher(Secret{}, padded, signing);

  const Bytes nonce(format::record_nonce_size);
  SecretBytes record = cipher.seal(nonce, rest, text_of(rest));
  promise(std::ranges::equal(cipher.open(record, text_of(rest)), rest), "a record reads back");
  promise(!accepts([&] { cipher.open(record, text_of(input)); }) &&
              !accepts([&] { cipher.open(record, std::nullopt); }),
          "no other context opens it");
  promise(!opens_with_stored(record, text_of(rest), rest), "no other file serves as a data key");
  if (rest.size() / 8 == sizeof(Secret) / 8) {
    promise(opens_with_stored(record, text_of(rest), as_data_key(rest, padded)) ==
                (!is_signed && std::ranges::equal(rest, Secret{})),
            "only its own data key opens a record");
  }

  const ByteView prefix = ByteView(record).first(format::record_overhead - format::tag_size);
  SecretBytes opened;
  const Bytes forged = with_good_tag(prefix, rest, is_signed, padded);
  if (accepts([&] { opened = cipher.open(forged, std::nullopt); })) {
    promise(!is_signed, "a reader cannot sign");
    const auto count =
        static_cast<std::size_t>(padded ? load_big_endian(rest.first(4)) : rest.size());
    promise(std::ranges::equal(opened, rest.subspan(padded ? 4 : 0, count)),
            "the contents are as many bytes as the count says");
  } else {
    promise(is_signed || padded, "a good tag is all that a plain record needs");
  }

  record[input[0] / 4 * record.size() / 64] ^= 1;
  promise(!accepts([&] { cipher.open(record, text_of(rest)); }), "no changed record opens");
}

}  // namespace cpabe::fuzz
