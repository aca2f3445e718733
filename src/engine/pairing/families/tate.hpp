// Curves of embedding degree 2, with the Tate pairing: those of Cocks and Pinch, and supersingular
// ones. They have no useful endomorphism, so each step here is one long multiplication.
#pragma once

#include "engine/pairing/families/family.hpp"

namespace cpabe {

template <class Constants>
struct Tate : Family<Constants> {
  using Base = Family<Constants>;
  using typename Base::G1, typename Base::G2;
  using typename Base::Point1, typename Base::Point2, typename Base::Target;

  static Point1 clear_cofactor(G1 /*group*/, const Point1& p) {
    return multiply_by_digits_vartime(p, Constants::g1_cofactor);
  }

  static Point2 clear_cofactor(G2 /*group*/, const Point2& p) {
    return multiply_by_digits_vartime(p, Constants::g2_cofactor);
  }

  template <class Element>
  static Choice has_order_r(const Element& a) {
    return is_identity(multiply_by_digits_vartime(a, Constants::r));
  }

  // -(p + 1) / r. The lines take P to (xi x, xi y w) = (-x, -i y), and the sign makes up for the
  // papers' (-x, i y).
  static Target hard_part(const Target& f) {
    return -multiply_by_digits_vartime(f, Constants::gt_cofactor);
  }
};

}  // namespace cpabe
