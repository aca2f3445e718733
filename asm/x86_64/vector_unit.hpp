// The Unit of engine/field/columns.hpp for the widest vectors that the including file is compiled
// for.
#pragma once

#include <immintrin.h>

#include <cstdint>

namespace cpabe {
// Nameless, so that all that is built on it stays out of reach of baseline code.
namespace {

struct VectorUnit {
#ifdef __AVX512F__
  using Vector = std::uint64_t __attribute__((vector_size(64)));

  static Vector multiply_low(Vector a, Vector b) {
    // The form without a mask has an undefined operand, which GCC 12 warns of.
    return Vector(_mm512_maskz_mul_epu32(0xff, __m512i(a), __m512i(b)));
  }
  static unsigned top_bits(Vector a) { return _mm512_cmplt_epi64_mask(__m512i(a), __m512i{}); }
  static Vector permute(Vector low, Vector high, Vector from) {
    return Vector(_mm512_permutex2var_epi64(__m512i(low), __m512i(from), __m512i(high)));
  }
#else
  using Vector = std::uint64_t __attribute__((vector_size(32)));

  static Vector multiply_low(Vector a, Vector b) {
    return Vector(_mm256_mul_epu32(__m256i(a), __m256i(b)));
  }
  static unsigned top_bits(Vector a) { return _mm256_movemask_pd(__m256d(a)); }
#endif
  using Digit = Vector;

  static Digit narrow(Vector value) { return value; }
  static Vector widen(Digit value) { return value; }

  static Vector conceal(Vector value) {
    asm("" : "+v"(value));
    return value;
  }

  static Vector multiply_add(Vector sum, Digit a, Digit b) {
    // Or the optimiser makes all products first, and spills them.
    return conceal(sum + multiply_low(a, b));
  }

  template <int bits>
  static Vector add_carry(Vector sum, Vector below) {
    return sum + (below >> bits);
  }
};

}  // namespace
}  // namespace cpabe
