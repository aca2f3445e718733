// Squaring in the cyclotomic subgroup of Sextic, which holds GT.
//
// With s = w^3, an element is a + b w + c w^2 over Fq[s] / (s^2 - xi), and its square is
//   (3 a^2 - 2 a') + (3 s c^2 + 2 b') w + (3 b^2 - 2 c') w^2,
// where ' negates s (Granger and Scott, PKC 2010). The new b and c need no a, so a run of
// squarings can drop a and recover it at the end (Karabina, Math. Comp. 82).
#pragma once

#include <span>

#include "engine/field/batch_inverse.hpp"
#include "engine/field/sextic.hpp"

namespace cpabe {

namespace cyclotomic {

// (x + y s)^2 in 3 S and two reductions.
template <class F>
struct Square {
  F c0, c1;

  static Square of(const F& x, const F& y) {
    const auto xx = square_wide(x), yy = square_wide(y);
    return {reduce(xx + times_xi(yy)), reduce(square_wide(x + y) - xx - yy)};
  }
};

}  // namespace cyclotomic

// Granger-Scott: 9 S.
template <class F>
Sextic<F> cyclotomic_square(const Sextic<F>& f) {
  using cyclotomic::Square;
  const auto a = Square<F>::of(f.c0.c0, f.c1.c1), b = Square<F>::of(f.c1.c0, f.c0.c2),
             c = Square<F>::of(f.c0.c1, f.c1.c2);
  return {{triple_minus(a.c0, f.c0.c0), triple_minus(b.c0, f.c0.c1), triple_minus(c.c0, f.c0.c2)},
          {triple_plus(times_xi(c.c1), f.c1.c0), triple_plus(a.c1, f.c1.c1),
           triple_plus(b.c1, f.c1.c2)}};
}

// b = b0 + b1 s and c = c0 + c1 s.
template <class F>
struct Compressed {
  F b0, b1, c0, c1;

  static Compressed of(const Sextic<F>& f) { return {f.c1.c0, f.c0.c2, f.c0.c1, f.c1.c2}; }

  // Karabina: 6 S.
  friend Compressed square(const Compressed& f) {
    using cyclotomic::Square;
    const auto b = Square<F>::of(f.b0, f.b1), c = Square<F>::of(f.c0, f.c1);
    return {triple_plus(times_xi(c.c1), f.b0), triple_minus(c.c0, f.b1), triple_minus(b.c0, f.c0),
            triple_plus(b.c1, f.c1)};
  }
};

// Karabina's Theorem 3.1, with one inversion for all. Both of its cases are computed. The element
// 1 is in neither, and comes out right because the inverse of zero is zero.
template <class F, std::size_t count>
std::array<Sextic<F>, count> decompress(const std::array<Compressed<F>, count>& elements) {
  std::array<F, count> numerators, denominators;
  for (std::size_t i = 0; i < count; ++i) {
    const auto& [b0, b1, c0, c1] = elements[i];
    const Choice special = is_zero(b0);
    const F usual = times_xi(square(c1)) + triple_minus(square(c0), b1);
    numerators[i] = select(special, twice(c0 * c1), usual);
    denominators[i] = select(special, b1, times<4>(b0));
  }
  invert_all<F>(denominators);
  std::array<Sextic<F>, count> whole;
  for (std::size_t i = 0; i < count; ++i) {
    const auto& [b0, b1, c0, c1] = elements[i];
    const F a1 = numerators[i] * denominators[i];
    const F a0 = times_xi(twice(square(a1)) + b0 * c1 - times<3>(b1 * c0)) + F::one();
    whole[i] = {{a0, c0, b1}, {b0, a1, c1}};
  }
  return whole;
}

}  // namespace cpabe
