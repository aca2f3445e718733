// The kernels of kernels.hpp in plain C++: the fallback, and the tests' reference for the assembly.
#pragma once

#include <algorithm>

#include "engine/field/composition.hpp"

namespace cpabe {

// Needs only 2 p < R, so it serves the scalar fields too.
template <class Modulus>
struct PortableFp {
  static constexpr std::size_t n = Modulus::value.size();
  static constexpr const Limb* p = Modulus::value.data();

  static void add_modulus_if(Limb* value, Limb bit) {
    const Limbs<n> term = select(Choice::from_bit(bit), Modulus::value, Limbs<n>{});
    add_limbs<n>(value, value, term.data());
  }

  // Reduces a value below 2p to one below p.
  static void reduce_once(Limb* out, const Limb* a) {
    add_modulus_if(out, subtract_limbs<n>(out, a, p));
  }

  static void plain_add(Limb* out, const Limb* a, const Limb* b) { add_limbs<n>(out, a, b); }

  static void plain_wide_sub(Limb* out, const Limb* a, const Limb* b) {
    subtract_limbs<2 * n>(out, a, b);
  }

  static void add(Limb* out, const Limb* a, const Limb* b) {
    add_limbs<n>(out, a, b);
    reduce_once(out, out);
  }

  static void sub(Limb* out, const Limb* a, const Limb* b) {
    add_modulus_if(out, subtract_limbs<n>(out, a, b));
  }

  static void wide_add(Limb* out, const Limb* a, const Limb* b) {
    add_limbs<2 * n>(out, a, b);
    reduce_once(out + n, out + n);
  }

  static void wide_sub(Limb* out, const Limb* a, const Limb* b) {
    add_modulus_if(out + n, subtract_limbs<2 * n>(out, a, b));
  }

  static void half(Limb* out, const Limb* a) {
    Limbs<n + 1> even{};
    std::copy_n(a, n, even.data());
    add_modulus_if(even.data(), a[0] & 1);
    for (std::size_t i = 0; i < n; ++i) out[i] = even[i] >> 1 | even[i + 1] << (limb_bits - 1);
  }

  static void mul_wide(Limb* out, const Limb* a, const Limb* b) { multiply_limbs<n, n>(out, a, b); }

  static void square_wide(Limb* out, const Limb* a) { mul_wide(out, a, a); }

  // Adds the multiple of p that clears the lowest of n limbs, and returns the limb above them.
  static Limb clear_lowest_limb(Limb* value) {
    return add_multiple<n>(value, p, value[0] * static_cast<Limb>(Modulus::minus_inverse));
  }

  static void reduce(Limb* out, const Limb* a) {
    Limbs<2 * n> sum;
    std::copy_n(a, n, sum.data());
    for (std::size_t i = 0; i < n; ++i) sum[n + i] = clear_lowest_limb(&sum[i]);
    add(out, &sum[n], a + n);
  }

  // (a[0] factors[0] + a[1] factors[1] + ...) / 2^limb_bits mod p: one step of a Montgomery
  // product. The factors must add up to less than 2^limb_bits, so the result is below 2p.
  template <std::size_t terms>
  static void sum_of_limb_products(Limb* out, const std::array<const Limb*, terms>& a,
                                   const std::array<Limb, terms>& factors) {
    Limbs<n + 1> sum{};
    for (std::size_t i = 0; i < terms; ++i) sum[n] += add_multiple<n>(sum.data(), a[i], factors[i]);
    sum[n] += clear_lowest_limb(sum.data());
    reduce_once(out, &sum[1]);
  }
};

template <class Modulus>
inline constexpr Kernels portable_kernels =
    kernels_from<WithFp2<WithProducts<PortableFp<Modulus>>>>();

}  // namespace cpabe
