#include "format/payload/chunk_cipher.hpp"

#include <sodium/crypto_aead_chacha20poly1305.h>

#include <cstring>

#include "base/text.hpp"

namespace cpabe::format {
namespace {

constexpr std::size_t count_size = 4;

std::array<std::uint8_t, 12> nonce_of(std::uint64_t index, bool last) {
  std::array<std::uint8_t, 12> nonce;
  store_big_endian(MutableBytes(nonce).first(11), index);
  nonce.back() = last ? 1 : 0;
  return nonce;
}

std::string place_of(std::uint64_t index) {
  return "chunk " + with_commas(index + 1) + " of its payload";
}

// Verifying takes a time that depends on this. The statement's digest is secret and random, so that
// says nothing about the data.
Digest chunk_digest(const ChunkSigning& signing, std::uint64_t index, bool last, ByteView data) {
  return Transcript("signed-chunk")
      .bytes(signing.authority)
      .bytes(signing.statement)
      .number(index)
      .number(last ? 1 : 0)
      .bytes(data)
      .digest();
}

bool is_all_zeros(ByteView bytes) {
  return bytes.empty() ||
         (bytes[0] == 0 && std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0);
}

}  // namespace

std::size_t chunk_overhead(bool is_signed, bool padded) {
  return tag_size + (is_signed ? sizeof(Signature) : 0) + (padded ? count_size : 0);
}

PayloadDamage bad_padding() { return PayloadDamage("damaged: its padding is malformed"); }

ChunkCipher::ChunkCipher(const Secret& key, bool padded, std::optional<ChunkSigning> signing)
    : key_(key),
      padded_(padded),
      signing_(std::move(signing)),
      overhead_(chunk_overhead(signing_.has_value(), padded)) {}

void ChunkCipher::encrypt(std::uint64_t index, bool last, ByteView plain, std::uint8_t* out) const {
  crypto_aead_chacha20poly1305_ietf_encrypt(out, nullptr, plain.data(), plain.size(), nullptr, 0,
                                            nullptr, nonce_of(index, last).data(), key_.data());
}

void ChunkCipher::seal(std::uint64_t index, bool last, ByteView bytes, std::size_t real_size,
                       std::uint8_t* out) const {
  if (overhead_ == tag_size) return encrypt(index, last, bytes, out);
  const MutableBytes data(out, bytes.size() + (padded_ ? count_size : 0));
  if (padded_) store_big_endian(data.first(count_size), real_size);
  std::copy(bytes.begin(), bytes.end(), data.last(bytes.size()).data());
  if (signing_) {
    const Signature signature =
        signing_->signer.value().sign(chunk_digest(*signing_, index, last, data));
    std::ranges::copy(signature, out + data.size());
  }
  encrypt(index, last, {out, bytes.size() + overhead_ - tag_size}, out);
}

// With no `out`, the tag is checked and nothing is decrypted.
bool ChunkCipher::decrypts_as(std::uint64_t index, bool last, ByteView sealed,
                              std::uint8_t* out) const {
  return crypto_aead_chacha20poly1305_ietf_decrypt(out, nullptr, nullptr, sealed.data(),
                                                   sealed.size(), nullptr, 0,
                                                   nonce_of(index, last).data(), key_.data()) == 0;
}

std::optional<ChunkCipher::Decrypted> ChunkCipher::try_to_decrypt(std::uint64_t index, bool at_end,
                                                                  ByteView sealed,
                                                                  std::uint8_t* out) const {
  if (sealed.size() < least_size(index)) return std::nullopt;
  if (decrypts_as(index, at_end, sealed, out)) return Decrypted{sealed.size() - tag_size, at_end};
  if (at_end && sealed.size() == sealed_size() && decrypts_as(index, false, sealed, out)) {
    return Decrypted{sealed.size() - tag_size, false,
                     PayloadDamage("cut short: it ends after " + place_of(index))};
  }
  // Editors add a line ending, and tapes pad with zeros. A tag may end in a few such bytes too.
  const std::size_t bare = text_of(sealed).find_last_not_of(std::string_view("\0\r\n\x1a", 4)) + 1;
  for (std::size_t size = std::max(bare, least_size(index));
       size <= std::min(bare + 4, sealed.size()); ++size) {
    if (!decrypts_as(index, true, sealed.first(size), out)) continue;
    return Decrypted{size - tag_size, true,
                     PayloadDamage("damaged: something follows the end of its payload", true)};
  }
  return std::nullopt;
}

ChunkCipher::Decrypted ChunkCipher::decrypt(std::uint64_t index, bool at_end, ByteView sealed,
                                            std::uint8_t* out) const {
  if (auto decrypted = try_to_decrypt(index, at_end, sealed, out)) return std::move(*decrypted);
  if (sealed.size() < least_size(index))
    throw PayloadDamage("cut short: it ends in " + place_of(index));
  throw PayloadDamage((at_end ? "damaged or cut short: " : "damaged: ") + place_of(index) +
                      " does not verify");
}

ChunkCipher::Opened ChunkCipher::check(std::uint64_t index, Decrypted decrypted,
                                       const std::uint8_t* plain) const {
  const ByteView data(plain, decrypted.size - (signing_ ? sizeof(Signature) : 0));
  if (signing_) {
    Signature signature;
    std::copy_n(plain + data.size(), signature.size(), signature.begin());
    if (!verifies(signature, chunk_digest(*signing_, index, decrypted.last, data), signing_->key)) {
      throw Error(Reason::signature_forged,
                  "forged: " + place_of(index) + " is not as its signer wrote it");
    }
  }
  if (!padded_) return {data.size(), false, std::move(decrypted.wrong_end)};
  const ByteView bytes = data.subspan(count_size);
  const auto count = static_cast<std::size_t>(load_big_endian(data.first(count_size)));
  if (count > bytes.size() || !is_all_zeros(bytes.subspan(count))) throw bad_padding();
  return {count, count < bytes.size(), std::move(decrypted.wrong_end)};
}

ChunkCipher::Opened ChunkCipher::open(std::uint64_t index, bool at_end, ByteView sealed,
                                      std::uint8_t* out) const {
  Opened opened = check(index, decrypt(index, at_end, sealed, out), out);
  if (padded_) std::memmove(out, out + count_size, opened.size);
  return opened;
}

ChunkCipher::Opened ChunkCipher::reseal(std::uint64_t index, bool at_end, ByteView sealed,
                                        const ChunkCipher& target, std::uint8_t* out) const {
  const Decrypted decrypted = decrypt(index, at_end, sealed, out);
  if (decrypted.wrong_end) throw PayloadDamage(*decrypted.wrong_end);
  Opened opened = check(index, decrypted, out);
  target.encrypt(index, at_end, {out, decrypted.size}, out);
  return opened;
}

bool ChunkCipher::is_chunk(std::uint64_t index, bool at_end, ByteView sealed) const {
  return try_to_decrypt(index, at_end, sealed, nullptr).has_value();
}

bool ChunkCipher::is_inner_chunk(std::uint64_t index, ByteView sealed) const {
  return decrypts_as(index, false, sealed, nullptr);
}

}  // namespace cpabe::format
