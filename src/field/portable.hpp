// The kernels of kernels.hpp in plain C++: the fallback, and the oracle for the assembly.
#pragma once

#include <algorithm>

#include "field/kernels.hpp"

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

  // From below 2p to below p.
  static void reduce_once(Limb* out, const Limb* a) {
    add_modulus_if(out, subtract_limbs<n>(out, a, p));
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
    Limbs<2 * n> rows;
    std::copy_n(a, n, rows.data());
    for (std::size_t i = 0; i < n; ++i) rows[n + i] = clear_lowest_limb(&rows[i]);
    add(out, &rows[n], a + n);
  }

  static void mul(Limb* out, const Limb* a, const Limb* b) {
    Limbs<2 * n> product;
    mul_wide(product.data(), a, b);
    reduce(out, product.data());
  }

  static void square(Limb* out, const Limb* a) { mul(out, a, a); }

  static void square_repeatedly(Limb* out, const Limb* a, std::size_t times) {
    square(out, a);
    while (--times != 0) square(out, out);
  }

  // a factor / 2^limb_bits mod p: one row of a Montgomery product.
  static void mul_limb(Limb* out, const Limb* a, Limb factor) {
    Limbs<n + 1> row{};
    row[n] = add_multiple<n>(row.data(), a, factor);
    row[n] += clear_lowest_limb(row.data());
    reduce_once(out, &row[1]);
  }
};

// Builds the Fp2 kernels from those of Fp, whose products must take factors below 2p: 4 p < R.
template <class Base>
struct PortableFp2 : Base {
  using Base::n;

  template <BinaryKernel* kernel, std::size_t size>
  static void on_both(Limb* out, const Limb* a, const Limb* b) {
    kernel(out, a, b);
    kernel(out + size, a + size, b + size);
  }

  static constexpr BinaryKernel* fp2_add = on_both<Base::add, n>;
  static constexpr BinaryKernel* fp2_sub = on_both<Base::sub, n>;
  static constexpr BinaryKernel* fp2_wide_add = on_both<Base::wide_add, 2 * n>;
  static constexpr BinaryKernel* fp2_wide_sub = on_both<Base::wide_sub, 2 * n>;

  // 2 (a step b) + a.
  template <BinaryKernel* step>
  static void triple(Limb* out, const Limb* a, const Limb* b) {
    Limbs<n> sum;
    step(sum.data(), a, b);
    Base::add(sum.data(), sum.data(), sum.data());
    Base::add(out, sum.data(), a);
  }

  static constexpr BinaryKernel* fp2_triple_minus = on_both<triple<Base::sub>, n>;
  static constexpr BinaryKernel* fp2_triple_plus = on_both<triple<Base::add>, n>;

  static void fp2_times_xi(Limb* out, const Limb* a) {
    Base::sub(out, a, a + n);
    Base::add(out + n, a, a + n);
  }

  static void fp2_wide_times_xi(Limb* out, const Limb* a) {
    Base::wide_sub(out, a, a + 2 * n);
    Base::wide_add(out + 2 * n, a, a + 2 * n);
  }

  // Karatsuba. The sums are not reduced, so the second coefficient is exact.
  static void fp2_mul_wide(Limb* out, const Limb* a, const Limb* b) {
    Limbs<n> sum_a, sum_b;
    Limbs<2 * n> a1_b1;
    Limb* const second = out + 2 * n;
    add_limbs<n>(sum_a.data(), a, a + n);
    add_limbs<n>(sum_b.data(), b, b + n);
    Base::mul_wide(out, a, b);
    Base::mul_wide(a1_b1.data(), a + n, b + n);
    Base::mul_wide(second, sum_a.data(), sum_b.data());
    subtract_limbs<2 * n>(second, second, out);
    subtract_limbs<2 * n>(second, second, a1_b1.data());
    Base::wide_sub(out, out, a1_b1.data());
  }

  // (a0 + a1)(a0 - a1) + 2 a0 a1 u.
  static void fp2_square_wide(Limb* out, const Limb* a) {
    Limbs<n> plus, minus, doubled;
    add_limbs<n>(plus.data(), a, a + n);
    Base::sub(minus.data(), a, a + n);
    add_limbs<n>(doubled.data(), a, a);
    Base::mul_wide(out, plus.data(), minus.data());
    Base::mul_wide(out + 2 * n, doubled.data(), a + n);
  }

  static void fp2_reduce(Limb* out, const Limb* a) {
    Base::reduce(out, a);
    Base::reduce(out + n, a + 2 * n);
  }

  static void fp2_mul(Limb* out, const Limb* a, const Limb* b) {
    Limbs<4 * n> product;
    fp2_mul_wide(product.data(), a, b);
    fp2_reduce(out, product.data());
  }

  static void fp2_square(Limb* out, const Limb* a) {
    Limbs<4 * n> product;
    fp2_square_wide(product.data(), a);
    fp2_reduce(out, product.data());
  }
};

template <class Set>
constexpr Kernels kernels_from() {
#define CPABE_ENTRY(shape, name) Set::name,
  return {CPABE_FOR_EACH_KERNEL(CPABE_ENTRY)};
#undef CPABE_ENTRY
}

template <class Modulus>
inline constexpr Kernels portable_kernels = kernels_from<PortableFp2<PortableFp<Modulus>>>();

}  // namespace cpabe
