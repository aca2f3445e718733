#include "format/payload/four_hashes.hpp"

#include <cstring>

#include "engine/field/backend.hpp"

namespace cpabe::format {

#ifdef __x86_64__
namespace {

// The constants and the steps are those of RFC 7693. Words are little-endian, as this processor is.
using FourWords = std::uint64_t __attribute__((vector_size(32)));

constexpr std::uint64_t blake2b_iv[8] = {0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b,
                                         0xa54ff53a5f1d36f1, 0x510e527fade682d1, 0x9b05688c2b3e6c1f,
                                         0x1f83d9abfb41bd6b, 0x5be0cd19137e2179};

// Each round's order of the message's words, a hex digit for each, from the highest.
constexpr std::uint64_t blake2b_sigma[10] = {
    0x0123456789abcdef, 0xea489fd61c02b753, 0xb8c052fdae367194, 0x7931dcbe265a40f8,
    0x905724afe1bc683d, 0x2c6a0b834d75fe19, 0xc51fed4a0763928b, 0xdb7ec13950f4862a,
    0x6fe9b308c2d714a5, 0xa2847615fb9e3cd0};

// These two are compiled only inside the functions below, each time for its processor.
[[gnu::always_inline]] inline void mix_half(FourWords& a, FourWords& b, FourWords& c, FourWords& d,
                                            const FourWords& word, int first, int second) {
  a += b + word;
  d ^= a;
  d = d >> first | d << (64 - first);
  c += d;
  b ^= c;
  b = b >> second | b << (64 - second);
}

[[gnu::always_inline]] inline void hash_in_lanes(const std::uint8_t* blocks, std::size_t size,
                                                 std::uint8_t* hashes) {
  constexpr std::uint64_t unkeyed_with_32_bytes = 0x01010020;
  FourWords h[8], m[16];
  for (int i = 0; i < 8; ++i) h[i] = FourWords{} + blake2b_iv[i];
  h[0] ^= unkeyed_with_32_bytes;
  for (std::size_t done = 0; done < size;) {
#pragma GCC unroll 16
    for (std::size_t i = 0; i < 16; ++i) {
      std::uint64_t words[4];
#pragma GCC unroll 4
      for (std::size_t lane = 0; lane < 4; ++lane)
        std::memcpy(&words[lane], blocks + lane * size + done + 8 * i, 8);
      m[i] = FourWords{words[0], words[1], words[2], words[3]};
    }
    FourWords v[16] = {};
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i) {
      v[i] = h[i];
      v[8 + i] = FourWords{} + blake2b_iv[i];
    }
    v[12] ^= std::uint64_t{done += 128};
    if (done == size) v[14] = ~v[14];
#pragma GCC unroll 12
    for (int round = 0; round < 12; ++round) {
#pragma GCC unroll 16
      for (int step = 0; step < 16; ++step) {
        // The first halves of four columns, their second halves, and then the same for diagonals.
        const int i = step % 4, half = step / 4 % 2, slant = step / 8;
        const std::uint64_t word =
            blake2b_sigma[round % 10] >> (60 - 4 * (8 * slant + 2 * i + half)) & 15;
        mix_half(v[i], v[4 + (i + slant) % 4], v[8 + (i + 2 * slant) % 4],
                 v[12 + (i + 3 * slant) % 4], m[word], half == 0 ? 32 : 16, half == 0 ? 24 : 63);
      }
    }
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i) h[i] ^= v[i] ^ v[8 + i];
  }
  for (std::size_t i = 0; i < 16; ++i) {
    const std::uint64_t word = h[i % 4][i / 4];
    std::memcpy(hashes + 8 * i, &word, 8);
  }
  wipe(m, sizeof m);
}

// AVX-512 rotates in one step, and has registers for all the state.
[[gnu::target("avx512vl")]] void hash_with_avx512(const std::uint8_t* blocks, std::size_t size,
                                                  std::uint8_t* hashes) {
  hash_in_lanes(blocks, size, hashes);
}

[[gnu::target("avx2")]] void hash_with_avx2(const std::uint8_t* blocks, std::size_t size,
                                            std::uint8_t* hashes) {
  hash_in_lanes(blocks, size, hashes);
}

}  // namespace

bool hash_four_blocks(ByteView blocks, std::uint8_t* hashes) {
  const Backend backend = active_backend();
  const bool has_avx512 = backend == Backend::avx512 || backend == Backend::avx512_ifma;
  if (has_avx512 && __builtin_cpu_supports("avx512vl")) {
    hash_with_avx512(blocks.data(), blocks.size() / 4, hashes);
  } else if (backend != Backend::portable && __builtin_cpu_supports("avx2")) {
    hash_with_avx2(blocks.data(), blocks.size() / 4, hashes);
  } else {
    return false;
  }
  return true;
}
#else
bool hash_four_blocks(ByteView /*blocks*/, std::uint8_t* /*hashes*/) { return false; }
#endif

}  // namespace cpabe::format
