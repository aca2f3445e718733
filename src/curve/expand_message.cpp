#include "curve/expand_message.hpp"

#include <sodium/crypto_hash_sha256.h>

#include <initializer_list>

namespace cpabe {
namespace {

using Block = std::array<std::uint8_t, crypto_hash_sha256_BYTES>;

Block sha256(std::initializer_list<ByteView> pieces, crypto_hash_sha256_state state) {
  for (const ByteView piece : pieces) crypto_hash_sha256_update(&state, piece.data(), piece.size());
  Block digest;
  crypto_hash_sha256_final(&state, digest.data());
  return digest;
}

crypto_hash_sha256_state after_zeros(std::size_t count) {
  constexpr std::array<std::uint8_t, 64> zeros{};
  crypto_hash_sha256_state state;
  crypto_hash_sha256_init(&state);
  crypto_hash_sha256_update(&state, zeros.data(), count);
  return state;
}

}  // namespace

void expand_message(std::string_view message, std::string_view domain, MutableBytes out) {
  static const crypto_hash_sha256_state empty = after_zeros(0), padded = after_zeros(64);

  Block shortened;
  ByteView tag = bytes_of(domain);
  if (tag.size() > 255) {  // section 5.3.3
    shortened = sha256({bytes_of("H2C-OVERSIZE-DST-"), tag}, empty);
    tag = shortened;
  }
  const std::array tag_size{static_cast<std::uint8_t>(tag.size())};
  std::array<std::uint8_t, 3> size_and_zero;
  store_big_endian(size_and_zero, out.size() << 8);
  const Block first = sha256({bytes_of(message), size_and_zero, tag, tag_size}, padded);

  Block block{};
  for (std::size_t at = 0; at < out.size(); at += block.size()) {
    for (std::size_t i = 0; i < block.size(); ++i) block[i] ^= first[i];
    const std::array counter{static_cast<std::uint8_t>(at / block.size() + 1)};
    block = sha256({block, counter, tag, tag_size}, empty);
    std::copy_n(block.begin(), std::min(block.size(), out.size() - at), &out[at]);
  }
}

}  // namespace cpabe
