// Fp3 = Fp[u] / (u^3 - M::u_cubed), with xi = M::xi[0] + M::xi[1] u as the non-residue of the tower
// above it. All three are small integers.
#pragma once

#include "engine/field/two_way.hpp"

namespace cpabe {

namespace fp3 {

// On elements or on wide values.
template <class M, class Triple>
Triple times_xi(const Triple& a) {
  constexpr int constant = M::xi[0], of_u = M::xi[1];
  if constexpr (constant == 0) {
    return {times<of_u * M::u_cubed>(a.c2), times<of_u>(a.c0), times<of_u>(a.c1)};
  } else {
    return {add_times<of_u * M::u_cubed>(times<constant>(a.c0), a.c2),
            add_times<of_u>(times<constant>(a.c1), a.c0),
            add_times<of_u>(times<constant>(a.c2), a.c1)};
  }
}

}  // namespace fp3

template <class M>
struct Fp3 {
  using Prime = Fp<M>;
  static constexpr std::size_t degree = 3;

  Prime c0, c1, c2;

  struct Wide {
    typename Prime::Wide c0, c1, c2;

    friend Wide operator+(const Wide& a, const Wide& b) {
      return {a.c0 + b.c0, a.c1 + b.c1, a.c2 + b.c2};
    }
    friend Wide operator-(const Wide& a, const Wide& b) {
      return {a.c0 - b.c0, a.c1 - b.c1, a.c2 - b.c2};
    }
    friend Wide times_xi(const Wide& a) { return fp3::times_xi<M>(a); }

    friend Fp3 reduce(const Wide& a) {
      Fp3 result;
      kernels<M>.fp2_reduce(limbs_of(result), limbs_of(a));  // c0 and c1 side by side
      kernels<M>.reduce(limbs_of(result.c2), limbs_of(a.c2));
      return result;
    }
  };

  static constexpr Fp3 zero() { return {}; }
  static constexpr Fp3 one() { return {Prime::one(), Prime::zero(), Prime::zero()}; }

  friend Fp3 operator+(const Fp3& a, const Fp3& b) {
    return {a.c0 + b.c0, a.c1 + b.c1, a.c2 + b.c2};
  }
  friend Fp3 operator-(const Fp3& a, const Fp3& b) {
    return {a.c0 - b.c0, a.c1 - b.c1, a.c2 - b.c2};
  }
  friend Fp3 operator-(const Fp3& a) { return {-a.c0, -a.c1, -a.c2}; }
  friend Fp3 operator*(const Fp3& a, const Prime& b) { return {a.c0 * b, a.c1 * b, a.c2 * b}; }
  friend Fp3 operator*(const Fp3& a, const Fp3& b) { return reduce(mul_wide(a, b)); }
  friend Fp3 square(const Fp3& a) { return reduce(square_wide(a)); }
  friend Fp3 times_xi(const Fp3& a) { return fp3::times_xi<M>(a); }
  friend Fp3 half(const Fp3& a) { return {half(a.c0), half(a.c1), half(a.c2)}; }
  friend Fp3 twice(const Fp3& a) { return a + a; }
  friend Fp3 triple_minus(const Fp3& a, const Fp3& b) { return twice(a - b) + a; }
  friend Fp3 triple_plus(const Fp3& a, const Fp3& b) { return twice(a + b) + a; }

  Fp3& operator*=(const Fp3& other) { return *this = *this * other; }

  // Karatsuba: six products.
  friend Wide mul_wide(const Fp3& a, const Fp3& b) {
    const auto [v0, v01] = two_wide_products(a.c0, b.c0, a.c0 + a.c1, b.c0 + b.c1);
    const auto [v1, v12] = two_wide_products(a.c1, b.c1, a.c1 + a.c2, b.c1 + b.c2);
    const auto [v2, v02] = two_wide_products(a.c2, b.c2, a.c0 + a.c2, b.c0 + b.c2);
    return {add_times<M::u_cubed>(v0, v12 - v1 - v2), add_times<M::u_cubed>(v01 - v0 - v1, v2),
            v02 - v0 - v2 + v1};
  }

  // Two squares and four products. Chung and Hasan's five take seven more wide sums.
  friend Wide square_wide(const Fp3& a) {
    const Prime two_a0 = twice(a.c0), wrapped_a2 = times<M::u_cubed>(a.c2);
    const auto [a0_a0, two_a1_a2] = wide_square_and_product(a.c0, twice(a.c1), wrapped_a2);
    const auto [two_a0_a1, a2_a2] = two_wide_products(two_a0, a.c1, wrapped_a2, a.c2);
    const auto [a1_a1, two_a0_a2] = wide_square_and_product(a.c1, two_a0, a.c2);
    return {a0_a0 + two_a1_a2, two_a0_a1 + a2_a2, a1_a1 + two_a0_a2};
  }

  friend Fp3 frobenius(const Fp3& a) {
    static constexpr Prime of_u = Prime::constant(M::twist_frobenius[0]),
                           of_u_squared = Prime::constant(M::twist_frobenius[1]);
    return {a.c0, a.c1 * of_u, a.c2 * of_u_squared};
  }

  // The adjugate.
  friend Fp3 other_conjugates(const Fp3& a) {
    const Prime wrapped_a2 = times<M::u_cubed>(a.c2);
    return {square_minus_product(a.c0, a.c1, wrapped_a2),
            reduce(mul_wide(wrapped_a2, a.c2) - mul_wide(a.c0, a.c1)),
            square_minus_product(a.c1, a.c0, a.c2)};
  }

  friend Prime norm(const Fp3& a) {
    const Fp3 others = other_conjugates(a);
    const auto [first, second] = two_wide_products(a.c1, others.c2, a.c2, others.c1);
    return reduce(add_times<M::u_cubed>(mul_wide(a.c0, others.c0), first + second));
  }

  friend Fp3 inverse_by_norm(const Fp3& a, const Prime& inverse_norm) {
    return other_conjugates(a) * inverse_norm;
  }
  friend Fp3 inverse(const Fp3& a) { return inverse_by_norm(a, inverse(norm(a))); }
};

}  // namespace cpabe
