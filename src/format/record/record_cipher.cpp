#include "format/record/record_cipher.hpp"

#include <sodium/crypto_aead_chacha20poly1305.h>

#include <functional>

#include "base/choice.hpp"
#include "base/contract.hpp"
#include "base/json.hpp"
#include "format/payload/chunk_cipher.hpp"
#include "format/payload/padding.hpp"

namespace cpabe::format {
namespace {

constexpr std::size_t record_nonce_at = 1 + sizeof(DataKeyId);
constexpr std::size_t record_prefix_size = record_nonce_at + record_nonce_size;
constexpr std::size_t record_count_size = 4;
static_assert(record_prefix_size + tag_size == record_overhead);

Error record_cut_short() {
  return {Reason::damaged, "cut short: it is too small for a record",
          "get it again, as binary and not as text"};
}

// A record has no room for what would tell a wrong context from damage.
Error record_does_not_verify(bool has_context) {
  if (has_context) {
    return {Reason::context_differs, "is not bound to this context, or is damaged",
            "check the context; if it is right, this was moved here from elsewhere, or altered"};
  }
  return {Reason::damaged, "is damaged, or is bound to a context and none is given",
          "give the context that it was encrypted with, if there was one"};
}

Bytes associated_data(ByteView record, RecordCipher::BoundContext context) {
  const ByteView bound = bytes_of(context.value_or(""));
  Bytes associated(record_prefix_size + 1 + bound.size());
  std::copy_n(record.data(), record_prefix_size, associated.data());
  associated[record_prefix_size] = context ? 1 : 0;
  std::ranges::copy(bound, associated.data() + record_prefix_size + 1);
  return associated;
}

void remove_record_padding(SecretBytes& plain) {
  const ByteView all = plain, bytes = all.subspan(record_count_size);
  const std::uint64_t count = load_big_endian(all.first(record_count_size));
  const ByteView padding =
      bytes.subspan(static_cast<std::size_t>(std::min<std::uint64_t>(count, bytes.size())));
  if (count > bytes.size() || std::ranges::any_of(padding, std::identity())) {
    throw malformed("its padding is malformed");
  }
  plain.resize(plain.size() - padding.size());
  plain.erase(plain.begin(), plain.begin() + record_count_size);
}

Secret derived(std::string_view label, const Secret& data_key, bool is_signed, bool padded) {
  return Transcript(label)
      .bytes(data_key)
      .number(is_signed ? 1 : 0)
      .number(padded ? 1 : 0)
      .secret();
}

}  // namespace

DataKeyId data_key_of(ByteView record) {
  if (record.size() < record_overhead) throw record_cut_short();
  DataKeyId id;
  std::copy_n(&record[1], id.size(), id.begin());
  return id;
}

// Poly1305 does not commit to its key, so the id must: otherwise a writer could make one record
// that opens differently under two data keys with one secret.
RecordCipher::RecordCipher(const Secret& data_key, bool padded,
                           std::optional<RecordSigning> signing)
    : digest_(derived("data-key-id", data_key, signing.has_value(), padded)),
      key_(derived("record-key", data_key, signing.has_value(), padded)),
      padded_(padded),
      signing_(std::move(signing)) {
  std::copy_n(digest_.begin(), id_.size(), id_.begin());
  mark_public(id_);
}

// Verifying takes a time that depends on this. Half of the data key's digest is secret and random,
// so that says nothing about the data.
Digest RecordCipher::signed_digest(ByteView associated, ByteView data) const {
  return Transcript("signed-record")
      .bytes(signing_.value().authority)
      .bytes(digest_)
      .bytes(associated)
      .bytes(data)
      .digest();
}

SecretBytes RecordCipher::seal(ByteView nonce, ByteView data, BoundContext context) const {
  CPABE_EXPECT(nonce.size() == record_nonce_size && data.size() <= max_record_data);
  const std::size_t size_of_count = padded_ ? record_count_size : 0;
  const auto stored_size =
      size_of_count + static_cast<std::size_t>(padded_ ? padded_size(data.size()) : data.size());
  const std::size_t plain_size = stored_size + (signing_ ? sizeof(Signature) : 0);

  SecretBytes record(record_overhead + plain_size);
  record[0] = record_marker;
  std::ranges::copy(id_, &record[1]);
  std::ranges::copy(nonce, &record[record_nonce_at]);
  const Bytes associated = associated_data(record, context);
  std::uint8_t* const plain = &record[record_prefix_size];
  store_big_endian({plain, size_of_count}, data.size());
  std::ranges::copy(data, plain + size_of_count);
  if (signing_) {
    const Digest digest = signed_digest(associated, {plain, stored_size});
    std::ranges::copy(signing_->signer.value().sign(digest), plain + stored_size);
  }
  crypto_aead_chacha20poly1305_ietf_encrypt(plain, nullptr, plain, plain_size, associated.data(),
                                            associated.size(), nullptr, nonce.data(), key_.data());
  return record;
}

SecretBytes RecordCipher::open(ByteView record, BoundContext context) const {
  if (record.size() < record_prefix_size + chunk_overhead(signing_.has_value(), padded_)) {
    throw record_cut_short();
  }
  const Bytes associated = associated_data(record, context);
  const ByteView sealed = record.subspan(record_prefix_size);
  SecretBytes plain(sealed.size() - tag_size);
  if (crypto_aead_chacha20poly1305_ietf_decrypt(plain.data(), nullptr, nullptr, sealed.data(),
                                                sealed.size(), associated.data(), associated.size(),
                                                &record[record_nonce_at], key_.data()) != 0) {
    throw record_does_not_verify(context.has_value());
  }
  if (signing_) {
    Signature signature;
    std::ranges::copy(ByteView(plain).last(signature.size()), signature.begin());
    plain.resize(plain.size() - signature.size());
    if (!verifies(signature, signed_digest(associated, plain), signing_->key)) {
      throw Error(Reason::signature_forged, "forged: the record is not as its signer wrote it");
    }
  }
  if (padded_) remove_record_padding(plain);
  return plain;
}

}  // namespace cpabe::format
