// The curves of Barreto and Naehrig, of embedding degree 12.
#pragma once

#include "engine/pairing/families/family.hpp"

namespace cpabe {

template <class Constants>
struct Bn : Family<Constants> {
  using Base = Family<Constants>;
  using Base::psi, Base::times_seed;
  using typename Base::G1, typename Base::G2;
  using typename Base::Point1, typename Base::Point2;

  // The curve has prime order.
  static Point1 clear_cofactor(G1 /*group*/, const Point1& p) { return p; }
  static Choice has_order_r(const Point1& /*p*/) { return Choice::yes(); }

  // x + 3 x psi + x psi^2 + psi^3 (Fuentes-Castaneda, Knapp and Rodriguez-Henriquez, SAC 2011).
  static Point2 clear_cofactor(G2 /*group*/, const Point2& p) {
    const Point2 xp = times_seed(p);
    return xp + psi(twice(xp) + xp + psi(xp + psi(p)));
  }

  // (x + 1) + x psi + x psi^2 = 2 x psi^3 (Dai, Lin, Zhao and Zhou, 2022).
  template <class Element>
  static Choice has_order_r(const Element& a) {
    const Element xa = times_seed(a), first = psi(xa), second = psi(first);
    return same(xa + a + first + second, psi(twice(second)));
  }

  // 2 x (6 x^2 + 3 x + 1) times the exponent (Fuentes-Castaneda et al., as above).
  template <class Element>
  static Element hard_part(const Element& f) {
    const Element f_2x = twice(times_seed(f)), f_6x = twice(f_2x) + f_2x;
    const Element f_6xx = times_seed(f_6x);
    const Element a = times_seed(twice(f_6xx)) + f_6xx + f_6x, b = a - f_2x;
    return a + f_6xx + f + psi(b + psi(a + psi(b - f)));
  }
};

}  // namespace cpabe
