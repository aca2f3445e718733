// Default kernels, built from simpler ones, so that a backend need not implement them all.
//
// Besides the kernels of kernels.hpp, these use plain_add and plain_wide_sub, which do not reduce.
#pragma once

#include "engine/field/kernels.hpp"

namespace cpabe {

// The Montgomery products, from the wide ones and the reduction.
template <class Base>
struct WithProducts : Base {
  static void mul(Limb* out, const Limb* a, const Limb* b) {
    Limbs<2 * Base::n> product;
    Base::mul_wide(product.data(), a, b);
    Base::reduce(out, product.data());
  }

  static void square(Limb* out, const Limb* a) {
    Limbs<2 * Base::n> product;
    Base::square_wide(product.data(), a);
    Base::reduce(out, product.data());
  }
};

// The sums in Fp2, from those in Fp.
template <class Base, std::size_t alignment = alignof(Limb)>
struct WithFp2Sums : Base {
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
    alignas(alignment) Limbs<2 * n> sum;
    step(sum.data(), a, b);
    fp2_add(sum.data(), sum.data(), sum.data());
    fp2_add(out, sum.data(), a);
  }

  static constexpr BinaryKernel* fp2_triple_minus = triple<fp2_sub>;
  static constexpr BinaryKernel* fp2_triple_plus = triple<fp2_add>;

  static void fp2_times_xi(Limb* out, const Limb* a) {
    Base::sub(out, a, a + n);
    Base::add(out + n, a, a + n);
  }

  static void fp2_wide_times_xi(Limb* out, const Limb* a) {
    Base::wide_sub(out, a, a + 2 * n);
    Base::wide_add(out + 2 * n, a, a + 2 * n);
  }
};

// Those, the products in Fp2 and the run of squarings.
// The products in Fp must take factors below 2p: 4 p < R.
template <class Base>
struct WithFp2 : WithFp2Sums<Base> {
  using Base::n;

  static void square_repeatedly(Limb* out, const Limb* a, std::size_t times) {
    Base::square(out, a);
    while (--times != 0) Base::square(out, out);
  }

  // Karatsuba. The sums are not reduced, so the second coefficient is exact.
  static void fp2_mul_wide(Limb* out, const Limb* a, const Limb* b) {
    Limbs<n> sum_a, sum_b;
    Limbs<2 * n> a1_b1;
    Limb* const second = out + 2 * n;
    Base::plain_add(sum_a.data(), a, a + n);
    Base::plain_add(sum_b.data(), b, b + n);
    Base::mul_wide(out, a, b);
    Base::mul_wide(a1_b1.data(), a + n, b + n);
    Base::mul_wide(second, sum_a.data(), sum_b.data());
    Base::plain_wide_sub(second, second, out);
    Base::plain_wide_sub(second, second, a1_b1.data());
    Base::wide_sub(out, out, a1_b1.data());
  }

  // (a0 + a1)(a0 - a1) + 2 a0 a1 u.
  static void fp2_square_wide(Limb* out, const Limb* a) {
    Limbs<n> plus, minus, doubled;
    Base::plain_add(plus.data(), a, a + n);
    Base::sub(minus.data(), a, a + n);
    Base::plain_add(doubled.data(), a, a);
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

}  // namespace cpabe
