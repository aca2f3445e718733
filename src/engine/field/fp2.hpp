// Fp2 = Fp[u] / (u^2 + 1), with xi = 1 + u as the non-residue of the tower above it.
#pragma once

#include "engine/field/two_way.hpp"

namespace cpabe {

template <class M>
struct Fp2 {
  using Prime = Fp<M>;
  static constexpr std::size_t degree = 2;

  Prime c0, c1;

  struct Wide {
    typename Prime::Wide c0, c1;

    friend Wide operator+(const Wide& a, const Wide& b) {
      return run_kernel<Wide>(kernels<M>.fp2_wide_add, a, b);
    }
    friend Wide operator-(const Wide& a, const Wide& b) {
      return run_kernel<Wide>(kernels<M>.fp2_wide_sub, a, b);
    }
    friend Wide times_xi(const Wide& a) {
      return run_kernel<Wide>(kernels<M>.fp2_wide_times_xi, a);
    }
    friend bool is_in_range(const Wide& a) { return is_in_range(a.c0) && is_in_range(a.c1); }
    friend Fp2 reduce(const Wide& a) { return run_kernel<Fp2>(kernels<M>.fp2_reduce, a); }
  };

  static constexpr Fp2 zero() { return {}; }
  static constexpr Fp2 one() { return {Prime::one(), Prime::zero()}; }

  friend Fp2 operator+(const Fp2& a, const Fp2& b) {
    return run_kernel<Fp2>(kernels<M>.fp2_add, a, b);
  }
  friend Fp2 operator-(const Fp2& a, const Fp2& b) {
    return run_kernel<Fp2>(kernels<M>.fp2_sub, a, b);
  }
  friend Fp2 operator*(const Fp2& a, const Fp2& b) {
    return run_kernel<Fp2>(kernels<M>.fp2_mul, a, b);
  }
  friend Fp2 operator*(const Fp2& a, const Prime& b) { return products_as<Fp2>(a.c0, b, a.c1, b); }
  friend bool is_in_range(const Fp2& a) { return is_in_range(a.c0) && is_in_range(a.c1); }
  friend Fp2 square(const Fp2& a) { return run_kernel<Fp2>(kernels<M>.fp2_square, a); }
  friend Fp2 times_xi(const Fp2& a) { return run_kernel<Fp2>(kernels<M>.fp2_times_xi, a); }
  friend Fp2 over_xi(const Fp2& a) { return half(Fp2{a.c0 + a.c1, a.c1 - a.c0}); }
  friend Fp2 half(const Fp2& a) { return {half(a.c0), half(a.c1)}; }
  friend Fp2 twice(const Fp2& a) { return a + a; }

  // 3 a - 2 b and 3 a + 2 b, which end a cyclotomic squaring.
  friend Fp2 triple_minus(const Fp2& a, const Fp2& b) {
    return run_kernel<Fp2>(kernels<M>.fp2_triple_minus, a, b);
  }
  friend Fp2 triple_plus(const Fp2& a, const Fp2& b) {
    return run_kernel<Fp2>(kernels<M>.fp2_triple_plus, a, b);
  }

  friend Fp2 operator-(const Fp2& a) {
    static constexpr Fp2 nothing{};
    return nothing - a;
  }

  friend Wide mul_wide(const Fp2& a, const Fp2& b) {
    return run_kernel<Wide>(kernels<M>.fp2_mul_wide, a, b);
  }
  friend Wide square_wide(const Fp2& a) { return run_kernel<Wide>(kernels<M>.fp2_square_wide, a); }

  Fp2& operator*=(const Fp2& other) {
    kernels<M>.fp2_mul(limbs_of(*this), limbs_of(*this), limbs_of(other));
    return *this;
  }

  friend Fp2 frobenius(const Fp2& a) { return {a.c0, -a.c1}; }
  friend Fp2 other_conjugates(const Fp2& a) { return frobenius(a); }
  friend Prime norm(const Fp2& a) { return reduce(square_wide(a.c0) + square_wide(a.c1)); }

  // The inverse of a, from that of its norm.
  friend Fp2 inverse_by_norm(const Fp2& a, const Prime& inverse_norm) {
    return {a.c0 * inverse_norm, -(a.c1 * inverse_norm)};
  }
  friend Fp2 inverse(const Fp2& a) { return inverse_by_norm(a, inverse(norm(a))); }
};

}  // namespace cpabe
