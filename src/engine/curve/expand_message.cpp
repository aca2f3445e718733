#include "engine/curve/expand_message.hpp"

#include <sodium/crypto_hash_sha256.h>
#include <sodium/crypto_hash_sha512.h>

#include <initializer_list>

namespace cpabe {
namespace {

// A hash function that has absorbed some zeros.
template <class State, std::size_t size, auto init, auto update, auto finish>
class Hash {
 public:
  using Block = std::array<std::uint8_t, size>;
  static constexpr std::size_t input_block_size = 2 * size;

  explicit Hash(std::size_t zero_count) {
    constexpr std::array<std::uint8_t, input_block_size> zeros{};
    init(&start_);
    update(&start_, zeros.data(), zero_count);
  }

  Block operator()(std::initializer_list<ByteView> pieces) const {
    State state = start_;
    for (const ByteView piece : pieces) update(&state, piece.data(), piece.size());
    Block digest;
    finish(&state, digest.data());
    return digest;
  }

 private:
  State start_;
};

using Sha256 = Hash<crypto_hash_sha256_state, crypto_hash_sha256_BYTES, crypto_hash_sha256_init,
                    crypto_hash_sha256_update, crypto_hash_sha256_final>;
using Sha512 = Hash<crypto_hash_sha512_state, crypto_hash_sha512_BYTES, crypto_hash_sha512_init,
                    crypto_hash_sha512_update, crypto_hash_sha512_final>;

template <class H>
void expand(std::string_view message, std::string_view domain, MutableBytes out) {
  using Block = typename H::Block;
  static const H hash(0), padded_hash(H::input_block_size);

  Block shortened;
  ByteView tag = bytes_of(domain);
  if (tag.size() > 255) {  // section 5.3.3
    shortened = hash({bytes_of("H2C-OVERSIZE-DST-"), tag});
    tag = shortened;
  }
  const std::array tag_size{static_cast<std::uint8_t>(tag.size())};
  std::array<std::uint8_t, 3> size_and_zero;
  store_big_endian(size_and_zero, out.size() << 8);
  const Block first = padded_hash({bytes_of(message), size_and_zero, tag, tag_size});

  Block block{};
  for (std::size_t at = 0; at < out.size(); at += block.size()) {
    for (std::size_t i = 0; i < block.size(); ++i) block[i] ^= first[i];
    const std::array counter{static_cast<std::uint8_t>(at / block.size() + 1)};
    block = hash({block, counter, tag, tag_size});
    std::copy_n(block.begin(), std::min(block.size(), out.size() - at), &out[at]);
  }
}

}  // namespace

void expand_message(Sha sha, std::string_view message, std::string_view domain, MutableBytes out) {
  (sha == Sha::sha256 ? expand<Sha256> : expand<Sha512>)(message, domain, out);
}

}  // namespace cpabe
