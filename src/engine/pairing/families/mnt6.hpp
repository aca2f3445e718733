// The curves of Miyaji, Nakabayashi and Takano of embedding degree 6: p = x^2 + 1 and r = p - x.
#pragma once

#include "engine/pairing/families/family.hpp"

namespace cpabe {

template <class Constants>
struct Mnt6 : Family<Constants> {
  using Base = Family<Constants>;
  using Base::psi, Base::times_seed;
  using typename Base::G1, typename Base::G2;
  using typename Base::Point1, typename Base::Point2, typename Base::Target;

  // The curve has prime order.
  static Point1 clear_cofactor(G1 /*group*/, const Point1& p) { return p; }
  static Choice has_order_r(const Point1& /*p*/) { return Choice::yes(); }

  static Point2 clear_cofactor(G2 /*group*/, const Point2& p) {
    return multiply_by_digits_vartime(p, Constants::g2_cofactor);
  }

  template <class Element>
  static Choice has_order_r(const Element& a) {
    return same(psi(a), times_seed(a));
  }

  // (p^3 + 1) / r = (p + 1)(p + x).
  static Target hard_part(const Target& f) {
    const Target a = psi(f) + f;
    return psi(a) + times_seed(a);
  }
};

}  // namespace cpabe
