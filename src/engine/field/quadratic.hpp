// F[s] / (s^2 - xi), with s as the non-residue of the tower above it. It is Fp4 over Fp2, and the
// target field of a curve with a quadratic twist. M and S are a product and a square in F.
#pragma once

#include "engine/field/fp.hpp"

namespace cpabe {

template <class F>
struct Quadratic {
  using Prime = typename F::Prime;
  static constexpr std::size_t relative_degree = 2, degree = 2 * F::degree;

  F c0, c1;

  struct Wide {
    typename F::Wide c0, c1;

    friend Wide operator+(const Wide& a, const Wide& b) { return {a.c0 + b.c0, a.c1 + b.c1}; }
    friend Wide operator-(const Wide& a, const Wide& b) { return {a.c0 - b.c0, a.c1 - b.c1}; }
    friend Wide times_xi(const Wide& a) { return {times_xi(a.c1), a.c0}; }
    friend Quadratic reduce(const Wide& a) { return {reduce(a.c0), reduce(a.c1)}; }
  };

  using Self = const Quadratic&;

  static constexpr Quadratic zero() { return {}; }
  static constexpr Quadratic one() { return {F::one(), F::zero()}; }

  // The coefficient of s^power.
  F& operator[](std::size_t power) { return power == 0 ? c0 : c1; }

  friend Quadratic operator+(Self a, Self b) { return {a.c0 + b.c0, a.c1 + b.c1}; }
  friend Quadratic operator-(Self a, Self b) { return {a.c0 - b.c0, a.c1 - b.c1}; }
  friend Quadratic operator-(Self a) { return {-a.c0, -a.c1}; }
  friend Quadratic operator*(Self a, const Prime& b) { return {a.c0 * b, a.c1 * b}; }
  friend Quadratic operator*(Self a, Self b) { return reduce(mul_wide(a, b)); }
  friend Quadratic square(Self a) { return reduce(square_wide(a)); }
  friend Quadratic times_xi(Self a) { return {times_xi(a.c1), a.c0}; }
  friend Quadratic half(Self a) { return {half(a.c0), half(a.c1)}; }
  friend Quadratic twice(Self a) { return a + a; }

  friend Quadratic triple_minus(Self a, Self b) {
    return {triple_minus(a.c0, b.c0), triple_minus(a.c1, b.c1)};
  }
  friend Quadratic triple_plus(Self a, Self b) {
    return {triple_plus(a.c0, b.c0), triple_plus(a.c1, b.c1)};
  }

  Quadratic& operator*=(Self other) { return *this = *this * other; }

  // Karatsuba: 3 M.
  friend Wide mul_wide(Self a, Self b) {
    const auto v0 = mul_wide(a.c0, b.c0), v1 = mul_wide(a.c1, b.c1);
    return {v0 + times_xi(v1), mul_wide(a.c0 + a.c1, b.c0 + b.c1) - v0 - v1};
  }

  // 3 S.
  friend Wide square_wide(Self a) {
    const auto v0 = square_wide(a.c0), v1 = square_wide(a.c1);
    return {v0 + times_xi(v1), square_wide(a.c0 + a.c1) - v0 - v1};
  }

  friend Quadratic conjugate(Self a) { return {a.c0, -a.c1}; }

  // a times its conjugate.
  friend F norm_in_base(Self a) { return reduce(square_wide(a.c0) - times_xi(square_wide(a.c1))); }

  // For an element whose norm is 1, so that xi a1^2 = a0^2 - 1: M + S.
  friend Quadratic cyclotomic_square(Self a) {
    const F doubled = twice(a.c0);
    return {twice(square(a.c0)) - F::one(), doubled * a.c1};
  }

  // a^p, where factors[0] is s^(p - 1).
  friend Quadratic frobenius(Self a, const std::array<F, 1>& factors) {
    return {frobenius(a.c0), frobenius(a.c1) * factors[0]};
  }

  friend Prime norm(Self a) { return norm(norm_in_base(a)); }

  friend Quadratic other_conjugates(Self a) {
    return a.conjugate_times(other_conjugates(norm_in_base(a)));
  }
  friend Quadratic inverse_by_norm(Self a, const Prime& inverse_norm) {
    return a.conjugate_times(inverse_by_norm(norm_in_base(a), inverse_norm));
  }
  friend Quadratic inverse(Self a) { return a.conjugate_times(inverse(norm_in_base(a))); }

 private:
  Quadratic conjugate_times(const F& factor) const { return {c0 * factor, -(c1 * factor)}; }
};

}  // namespace cpabe
