// Multi-word integers, and the operations that apply to anything made of limbs alone.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "base/choice.hpp"

namespace cpabe {

// Sizes and constants are given in 64-bit words, so R and every stored value are the same with
// either size of limb. WebAssembly's 128-bit products are made of four smaller ones.
#if defined(__SIZEOF_INT128__) && !defined(__wasm__)
using Limb = std::uint64_t;
__extension__ using DoubleLimb = unsigned __int128;
__extension__ using SignedDoubleLimb = __int128;
#define CPABE_WORD(word) (word)
#else
using Limb = std::uint32_t;
using DoubleLimb = std::uint64_t;
using SignedDoubleLimb = std::int64_t;
#define CPABE_WORD(word) static_cast<Limb>(word), static_cast<Limb>((word) >> 32)
#endif

inline constexpr std::size_t limb_bits = 8 * sizeof(Limb);

template <std::size_t count>
using Limbs = std::array<Limb, count>;  // lowest first
template <std::size_t count>
using Words = Limbs<count * 64 / limb_bits>;

template <class T>
concept MadeOfWords = std::has_unique_object_representations_v<T> && alignof(T) >= alignof(Limb);

// A type made of ordinary limbs. For SIMD types, see HoldsLanes in engine/field/lanes.hpp.
template <class T>
concept MadeOfLimbs = MadeOfWords<T> && alignof(T) == alignof(Limb);

template <MadeOfLimbs T>
inline constexpr std::size_t limbs_in = sizeof(T) / sizeof(Limb);

template <MadeOfWords T>
Limb* limbs_of(T& value) {
  return reinterpret_cast<Limb*>(&value);
}

template <MadeOfWords T>
const Limb* limbs_of(const T& value) {
  return reinterpret_cast<const Limb*>(&value);
}

template <MadeOfLimbs T>
T select(Choice choice, const T& if_yes, const T& if_no) {
  const Limb mask = choice.mask<Limb>();
  T chosen;
#pragma GCC unroll 12
  for (std::size_t i = 0; i < limbs_in<T>; ++i) {
    limbs_of(chosen)[i] = limbs_of(if_no)[i] ^ ((limbs_of(if_no)[i] ^ limbs_of(if_yes)[i]) & mask);
  }
  return chosen;
}

template <MadeOfLimbs T>
Choice is_zero(const T& value) {
  Limb any = 0;
#pragma GCC unroll 12
  for (std::size_t i = 0; i < limbs_in<T>; ++i) any |= limbs_of(value)[i];
  return Choice::is_zero(any);
}

// Compares the limbs. That is enough for field elements, which have only one representation.
template <MadeOfLimbs T>
Choice equal(const T& a, const T& b) {
  Limb difference = 0;
  for (std::size_t i = 0; i < limbs_in<T>; ++i) difference |= limbs_of(a)[i] ^ limbs_of(b)[i];
  return Choice::is_zero(difference);
}

template <std::size_t n>
constexpr unsigned bit_of(const Limbs<n>& value, std::size_t position) {
  return (value[position / limb_bits] >> position % limb_bits) & 1;
}

// out = a + b; returns the carry.
template <std::size_t n>
constexpr Limb add_limbs(Limb* out, const Limb* a, const Limb* b) {
  Limb carry = 0;
#pragma GCC unroll 24
  for (std::size_t i = 0; i < n; ++i) {
    const DoubleLimb sum = DoubleLimb{a[i]} + b[i] + carry;
    out[i] = static_cast<Limb>(sum);
    carry = static_cast<Limb>(sum >> limb_bits);
  }
  return carry;
}

// out = a - b; returns the borrow.
template <std::size_t n>
constexpr Limb subtract_limbs(Limb* out, const Limb* a, const Limb* b) {
  Limb borrow = 0;
#pragma GCC unroll 24
  for (std::size_t i = 0; i < n; ++i) {
    const DoubleLimb difference = DoubleLimb{a[i]} - b[i] - borrow;
    out[i] = static_cast<Limb>(difference);
    borrow = static_cast<Limb>(difference >> limb_bits) & 1;
  }
  return borrow;
}

// sum += a factor; returns the carry limb.
template <std::size_t n>
Limb add_multiple(Limb* sum, const Limb* a, Limb factor) {
  Limb carry = 0;
#pragma GCC unroll 24
  for (std::size_t i = 0; i < n; ++i) {
    const DoubleLimb term = DoubleLimb{a[i]} * factor + sum[i] + carry;
    sum[i] = static_cast<Limb>(term);
    carry = static_cast<Limb>(term >> limb_bits);
  }
  return carry;
}

// out = a b, in n + m limbs. `out` is distinct from both.
template <std::size_t n, std::size_t m>
void multiply_limbs(Limb* out, const Limb* a, const Limb* b) {
  for (std::size_t i = 0; i < n; ++i) out[i] = 0;
  for (std::size_t i = 0; i < m; ++i) out[n + i] = add_multiple<n>(out + i, a, b[i]);
}

template <std::size_t n>
Choice less_than(const Limbs<n>& a, const Limbs<n>& b) {
  Limbs<n> difference;
  return Choice::from_bit(subtract_limbs<n>(difference.data(), a.data(), b.data()));
}

// `bytes` is big-endian and no longer than the limbs.
template <std::size_t n>
Limbs<n> limbs_from_bytes(ByteView bytes) {
  Limbs<n> value{};
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    value[i / sizeof(Limb)] |= Limb{bytes[bytes.size() - 1 - i]} << 8 * (i % sizeof(Limb));
  }
  return value;
}

template <std::size_t n>
void limbs_to_bytes(const Limbs<n>& value, MutableBytes out) {
  for (std::size_t i = 0; i < out.size(); ++i) {
    out[out.size() - 1 - i] =
        static_cast<std::uint8_t>(value[i / sizeof(Limb)] >> 8 * (i % sizeof(Limb)));
  }
}

}  // namespace cpabe
