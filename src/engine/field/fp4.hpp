// Fp4 = Fp2[v] / (v^2 - (1 + u)), with xi = v as the non-residue of the tower above it.
// M and S are a product and a square in Fp2.
#pragma once

#include "engine/field/fp2.hpp"

namespace cpabe {

template <class M>
struct Fp4 {
  using Prime = Fp<M>;
  using Base = Fp2<M>;
  static constexpr std::size_t degree = 4;

  Base c0, c1;

  struct Wide {
    typename Base::Wide c0, c1;

    friend Wide operator+(const Wide& a, const Wide& b) { return {a.c0 + b.c0, a.c1 + b.c1}; }
    friend Wide operator-(const Wide& a, const Wide& b) { return {a.c0 - b.c0, a.c1 - b.c1}; }
    friend Wide times_xi(const Wide& a) { return {times_xi(a.c1), a.c0}; }
    friend Fp4 reduce(const Wide& a) { return {reduce(a.c0), reduce(a.c1)}; }
  };

  static constexpr Fp4 zero() { return {}; }
  static constexpr Fp4 one() { return {Base::one(), Base::zero()}; }

  friend Fp4 operator+(const Fp4& a, const Fp4& b) { return {a.c0 + b.c0, a.c1 + b.c1}; }
  friend Fp4 operator-(const Fp4& a, const Fp4& b) { return {a.c0 - b.c0, a.c1 - b.c1}; }
  friend Fp4 operator-(const Fp4& a) { return {-a.c0, -a.c1}; }
  friend Fp4 operator*(const Fp4& a, const Prime& b) { return {a.c0 * b, a.c1 * b}; }
  friend Fp4 operator*(const Fp4& a, const Fp4& b) { return reduce(mul_wide(a, b)); }
  friend Fp4 square(const Fp4& a) { return reduce(square_wide(a)); }
  friend Fp4 times_xi(const Fp4& a) { return {times_xi(a.c1), a.c0}; }
  friend Fp4 half(const Fp4& a) { return {half(a.c0), half(a.c1)}; }
  friend Fp4 twice(const Fp4& a) { return a + a; }

  friend Fp4 triple_minus(const Fp4& a, const Fp4& b) {
    return {triple_minus(a.c0, b.c0), triple_minus(a.c1, b.c1)};
  }
  friend Fp4 triple_plus(const Fp4& a, const Fp4& b) {
    return {triple_plus(a.c0, b.c0), triple_plus(a.c1, b.c1)};
  }

  Fp4& operator*=(const Fp4& other) { return *this = *this * other; }

  // Karatsuba: 3 M.
  friend Wide mul_wide(const Fp4& a, const Fp4& b) {
    const auto v0 = mul_wide(a.c0, b.c0), v1 = mul_wide(a.c1, b.c1);
    return {v0 + times_xi(v1), mul_wide(a.c0 + a.c1, b.c0 + b.c1) - v0 - v1};
  }

  // 3 S.
  friend Wide square_wide(const Fp4& a) {
    const auto v0 = square_wide(a.c0), v1 = square_wide(a.c1);
    return {v0 + times_xi(v1), square_wide(a.c0 + a.c1) - v0 - v1};
  }

  friend Fp4 frobenius(const Fp4& a) {
    static constexpr Base of_v{Prime::constant(M::twist_frobenius[0]),
                               Prime::constant(M::twist_frobenius[1])};
    return {frobenius(a.c0), frobenius(a.c1) * of_v};
  }

  // (a0 + a1 v)(a0 - a1 v).
  friend Base norm_in_base(const Fp4& a) {
    return reduce(square_wide(a.c0) - times_xi(square_wide(a.c1)));
  }
  friend Prime norm(const Fp4& a) { return norm(norm_in_base(a)); }

  friend Fp4 other_conjugates(const Fp4& a) {
    return a.conjugate_times(other_conjugates(norm_in_base(a)));
  }
  friend Fp4 inverse_by_norm(const Fp4& a, const Prime& inverse_norm) {
    return a.conjugate_times(inverse_by_norm(norm_in_base(a), inverse_norm));
  }
  friend Fp4 inverse(const Fp4& a) { return a.conjugate_times(inverse(norm_in_base(a))); }

 private:
  Fp4 conjugate_times(const Base& factor) const { return {c0 * factor, -(c1 * factor)}; }
};

}  // namespace cpabe
