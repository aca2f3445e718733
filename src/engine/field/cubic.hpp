// Fq[v] / (v^3 - xi), over the field Fq of the twist or over its wide values.
// M and S are a product and a square in Fq.
#pragma once

#include <cstddef>

namespace cpabe {

template <class F>
struct Cubic {
  F c0, c1, c2;

  friend Cubic operator+(const Cubic& a, const Cubic& b) {
    return {a.c0 + b.c0, a.c1 + b.c1, a.c2 + b.c2};
  }
  friend Cubic operator-(const Cubic& a, const Cubic& b) {
    return {a.c0 - b.c0, a.c1 - b.c1, a.c2 - b.c2};
  }
  friend Cubic operator-(const Cubic& a) { return {-a.c0, -a.c1, -a.c2}; }
};

template <class F>
using WideCubic = Cubic<typename F::Wide>;

template <class Wide>
auto reduce(const Cubic<Wide>& a) {
  return Cubic<decltype(reduce(a.c0))>{reduce(a.c0), reduce(a.c1), reduce(a.c2)};
}

// a + b v.
template <class F>
Cubic<F> add_times_v(const Cubic<F>& a, const Cubic<F>& b) {
  return {a.c0 + times_xi(b.c2), a.c1 + b.c0, a.c2 + b.c1};
}

// a - b v.
template <class F>
Cubic<F> subtract_times_v(const Cubic<F>& a, const Cubic<F>& b) {
  return {a.c0 - times_xi(b.c2), a.c1 - b.c0, a.c2 - b.c1};
}

// Karatsuba, 6 M.
template <class F>
WideCubic<F> mul_wide(const Cubic<F>& a, const Cubic<F>& b) {
  const auto v0 = mul_wide(a.c0, b.c0), v1 = mul_wide(a.c1, b.c1), v2 = mul_wide(a.c2, b.c2);
  return {v0 + times_xi(mul_wide(a.c1 + a.c2, b.c1 + b.c2) - v1 - v2),
          mul_wide(a.c0 + a.c1, b.c0 + b.c1) - v0 - v1 + times_xi(v2),
          mul_wide(a.c0 + a.c2, b.c0 + b.c2) - v0 - v2 + v1};
}

// Chung and Hasan's SQR3 ("Asymmetric squaring formulae", 2007): M + 4 S. It takes the values at 1
// and -1 halved, since a wide value cannot be halved afterwards.
template <class F>
WideCubic<F> square_wide(const Cubic<F>& a) {
  const F at_one = half(a.c0 + a.c1 + a.c2);
  const auto lowest = square_wide(a.c0), highest = square_wide(a.c2);
  const auto cubed = mul_wide(twice(a.c1), a.c2);
  const auto plus = square_wide(at_one), minus = square_wide(at_one - a.c1);
  const auto half_even = plus + minus, half_odd = plus - minus;
  return {lowest + times_xi(cubed), half_odd + half_odd - cubed + times_xi(highest),
          half_even + half_even - lowest - highest};
}

template <class F>
Cubic<F> operator*(const Cubic<F>& a, const Cubic<F>& b) {
  return reduce(mul_wide(a, b));
}

// The factor c0 + c1 v, with half its values at v = 1 and v = -1.
template <class F>
struct Linear {
  Linear(const F& constant, const F& slope)
      : c0(constant), c1(slope), at_one(half(c0 + c1)), at_minus_one(at_one - c1) {}

  const F &c0, &c1;
  const F at_one, at_minus_one;
};

// Toom's evaluation at 0, 1, -1 and infinity: 4 M, where Karatsuba takes 5.
template <class F>
WideCubic<F> mul_wide(const Cubic<F>& a, const Linear<F>& b) {
  const F even = a.c0 + a.c2;
  const auto lowest = mul_wide(a.c0, b.c0), highest = mul_wide(a.c2, b.c1);
  const auto plus = mul_wide(even + a.c1, b.at_one), minus = mul_wide(even - a.c1, b.at_minus_one);
  return {lowest + times_xi(highest), plus - minus - highest, plus + minus - lowest};
}

// The inverse, as the adjugate divided by the norm: 9 M, 3 S and an inversion.
template <class F>
Cubic<F> inverse(const Cubic<F>& a) {
  const F t0 = reduce(square_wide(a.c0) - times_xi(mul_wide(a.c1, a.c2)));
  const F t1 = reduce(times_xi(square_wide(a.c2)) - mul_wide(a.c0, a.c1));
  const F t2 = reduce(square_wide(a.c1) - mul_wide(a.c0, a.c2));
  const F scale =
      inverse(reduce(mul_wide(a.c0, t0) + times_xi(mul_wide(a.c2, t1) + mul_wide(a.c1, t2))));
  return {t0 * scale, t1 * scale, t2 * scale};
}

}  // namespace cpabe
