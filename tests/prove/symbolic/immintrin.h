// The intrinsics of AVX2, AVX-512F and IFMA that asm/x86_64 uses, on symbolic vectors.
#pragma once

#include "vector.hpp"

using __m256i = symbolic::Vector<std::uint64_t, 4>;
using __m256d = __m256i;
using __m512i = symbolic::Vector<std::uint64_t, 8>;

inline __m256i _mm256_mul_epu32(__m256i a, __m256i b) {
  return symbolic::products<std::uint64_t>(a & 0xffffffff, b & 0xffffffff);
}

inline __m512i _mm512_maskz_mul_epu32(unsigned lanes, __m512i a, __m512i b) {
  if (lanes != 0xff) symbolic::fail("some lanes are masked");
  return symbolic::products<std::uint64_t>(a & 0xffffffff, b & 0xffffffff);
}

// `half` is "low" or "shr", for the lower or the upper 52 bits of each product.
inline __m512i half_products(std::string_view half, __m512i a, __m512i b) {
  constexpr std::uint64_t bits = 52, mask = (std::uint64_t{1} << bits) - 1;
  const __m512i x = a & mask, y = b & mask;
  return __m512i::of([&](std::size_t i) {
    return symbolic::record({half, symbolic::record({"mul", x.lane(i), y.lane(i)}), {}, bits});
  });
}

inline __m512i _mm512_madd52lo_epu64(__m512i sum, __m512i a, __m512i b) {
  return sum + half_products("low", a, b);
}

inline __m512i _mm512_madd52hi_epu64(__m512i sum, __m512i a, __m512i b) {
  return sum + half_products("shr", a, b);
}

inline __m512i _mm512_permutex2var_epi64(__m512i low, __m512i from, __m512i high) {
  return __m512i::of(
      [&](std::size_t i) { return (from.known(i) & 8 ? high : low).lane(from.known(i) & 7); });
}

// These turn data into a scalar, which no arithmetic kernel may do.

inline unsigned _mm256_movemask_pd(__m256d /*a*/) { symbolic::fail("data leaves the lanes"); }

inline unsigned _mm512_cmplt_epi64_mask(__m512i /*a*/, __m512i /*b*/) {
  symbolic::fail("data leaves the lanes");
}
