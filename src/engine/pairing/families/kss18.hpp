// The curves of Kachisa, Schaefer and Scott of embedding degree 18. Below, c = x^2 + 5 x + 7.
#pragma once

#include "engine/pairing/families/family.hpp"

namespace cpabe {

template <class Constants>
struct Kss18 : Family<Constants> {
  using Base = Family<Constants>;
  using Base::psi, Base::times_seed;
  using typename Base::G1, typename Base::G2;
  using typename Base::Point1, typename Base::Point2, typename Base::Target;

  template <class Element>
  static Element by(std::int64_t factor, const Element& a) {
    return multiply_by_wnaf_vartime(a, factor);
  }

  template <class Element>
  static Element times_c(const Element& a) {
    const Element xa = times_seed(a);
    return times_seed(xa) + by(5, xa) + by(7, a);
  }

  // The sum of psi^i(terms[i]).
  template <class Element, class... Higher>
  static Element in_powers_of_psi(const Element& term, const Higher&... higher) {
    if constexpr (sizeof...(higher) == 0) {
      return term;
    } else {
      return term + psi(in_powers_of_psi(higher...));
    }
  }

  // 49 c, which is three times the cofactor.
  static Point1 clear_cofactor(G1 /*group*/, const Point1& p) { return by(49, times_c(p)); }

  // (5 x + 18) + (x^3 + 3 x^2 + 1) psi - (3 x^2 + 8 x) psi^2 + (3 x + 1) psi^3 - (x^2 + 2) psi^4
  // + (x^2 + 5 x) psi^5 (Fuentes-Castaneda, Knapp and Rodriguez-Henriquez, SAC 2011).
  static Point2 clear_cofactor(G2 /*group*/, const Point2& p) {
    const Point2 x = times_seed(p), xx = times_seed(x);
    const Point2 three_x = by(3, x), five_x = by(5, x), three_xx = by(3, xx);
    return in_powers_of_psi(five_x + by(18, p), times_seed(xx) + three_xx + p,
                            -(three_xx + three_x + five_x), three_x + p, -(xx + twice(p)),
                            xx + five_x);
  }

  // 19 y + 1 + y phi = 0 for y = (x / 7)^3. The shorter phi = x^3 + 18 admits points of order 7.
  static Choice has_order_r(const Point1& p) {
    Point1 y = p;
    for (int i = 0; i < 3; ++i) y = multiply_by_digits_vartime(y, Constants::seventh_of_seed);
    return same(by(19, y) + p, -G1::endomorphism(y));
  }

  // x + 3 psi = psi^4.
  template <class Element>
  static Choice has_order_r(const Element& a) {
    const Element image = psi(a);
    return same(times_seed(a) + by(3, image), psi(image, 3));
  }

  // 3 x^2 / 49 times the exponent (Fuentes-Castaneda et al., as above), whose digit of p^i is li.
  static Target hard_part(const Target& f) {
    const Target c = times_c(f), xc = times_seed(c), seven_xc = by(7, xc);
    const Target l5 = times_seed(xc) + by(3, f), x_l5 = times_seed(l5), xx_l5 = times_seed(x_l5);
    const Target l4 = -(by(3, x_l5) + by(49, c)), l0 = xx_l5 + by(3, seven_xc);
    return in_powers_of_psi(l0, twice(l4) + x_l5, twice(l5) - times_seed(l0), twice(l0) - seven_xc,
                            l4, l5);
  }
};

}  // namespace cpabe
