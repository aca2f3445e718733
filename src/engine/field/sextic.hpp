// The pairing's target field Fq[w] / (w^6 - xi), as a quadratic extension of Cubic with w^2 = v.
// M and S are a product and a square in Fq.
#pragma once

#include <array>

#include "engine/field/cubic.hpp"
#include "engine/field/quadratic.hpp"

namespace cpabe {

template <class F>
struct Sextic {
  using Prime = typename F::Prime;
  static constexpr std::size_t relative_degree = 6, degree = 6 * F::degree;

  Cubic<F> c0, c1;  // the even and the odd powers of w

  static constexpr Sextic one() { return {{F::one(), F::zero(), F::zero()}, {}}; }

  // The coefficient of w^power.
  F& operator[](std::size_t power) {
    Cubic<F>& part = power % 2 == 0 ? c0 : c1;
    return power / 2 == 0 ? part.c0 : power / 2 == 1 ? part.c1 : part.c2;
  }

  friend Sextic operator-(const Sextic& a, const Sextic& b) { return {a.c0 - b.c0, a.c1 - b.c1}; }

  // Karatsuba, 18 M, with each coefficient reduced once.
  friend Sextic operator*(const Sextic& a, const Sextic& b) {
    const WideCubic<F> v0 = mul_wide(a.c0, b.c0), v1 = mul_wide(a.c1, b.c1);
    return {reduce(add_times_v(v0, v1)), reduce(mul_wide(a.c0 + a.c1, b.c0 + b.c1) - v0 - v1)};
  }

  // The complex method, 12 M.
  friend Sextic square(const Sextic& a) {
    const Cubic<F> cross = a.c0 * a.c1;
    const Cubic<F> mixed = (a.c0 + a.c1) * add_times_v(a.c0, a.c1);
    return {subtract_times_v(mixed - cross, cross), cross + cross};
  }

  // As a cubic over Fq[w^3], by Chung and Hasan's formula: 3 M + 12 S, as Aranha et al. square.
  // Its extra sums cost what its products save, so only `cpabe speed` uses it.
  friend Sextic chung_hasan_square(const Sextic& a) {
    const auto [b0, b1, b2] = reduce(square_wide(
        Cubic<Quadratic<F>>{{a.c0.c0, a.c1.c1}, {a.c1.c0, a.c0.c2}, {a.c0.c1, a.c1.c2}}));
    return {{b0.c0, b2.c0, b1.c1}, {b1.c0, b0.c1, b2.c1}};
  }

  // a^(q^3), which in the cyclotomic subgroup is the inverse.
  friend Sextic conjugate(const Sextic& a) { return {a.c0, -a.c1}; }

  friend Sextic inverse(const Sextic& a) {
    const Cubic<F> scale = inverse(reduce(subtract_times_v(square_wide(a.c0), square_wide(a.c1))));
    return {a.c0 * scale, -(a.c1 * scale)};
  }

  // a^p, where factors[i - 1] is w^(i (p - 1)).
  friend Sextic frobenius(const Sextic& a, const std::array<F, 5>& factors) {
    return {{frobenius(a.c0.c0), frobenius(a.c0.c1) * factors[1], frobenius(a.c0.c2) * factors[3]},
            {frobenius(a.c1.c0) * factors[0], frobenius(a.c1.c1) * factors[2],
             frobenius(a.c1.c2) * factors[4]}};
  }
};

}  // namespace cpabe
