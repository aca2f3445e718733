// The curves of Barreto, Lynn and Scott, of embedding degree 6 d: r = x^(2 d) - x^d + 1.
#pragma once

#include "engine/pairing/families/family.hpp"

namespace cpabe {

template <class Constants>
struct Bls : Family<Constants> {
  using Base = Family<Constants>;
  using Base::psi, Base::times_seed;
  using typename Base::G1, typename Base::G2;
  using typename Base::Point1, typename Base::Point2;
  static constexpr std::size_t d = Base::fq_degree;

  template <class Element>
  static Element times_seed(Element a, std::size_t times) {
    while (times-- > 0) a = times_seed(a);
    return a;
  }

  // 1 - x (Wahby and Boneh, TCHES 2019).
  static Point1 clear_cofactor(G1 /*group*/, const Point1& p) { return p - times_seed(p); }

  // (x - 1)(x^(d-1) + x^(d-2) psi + ... + psi^(d-1)) + 2 psi^d - 1 (Budroni and Pintore, 2017).
  static Point2 clear_cofactor(G2 /*group*/, const Point2& p) {
    Point2 term = times_seed(p) - p, sum = psi(twice(p)) + term;
    for (std::size_t i = 1; i < d; ++i) {
      term = times_seed(term);
      sum = psi(sum) + term;
    }
    return sum - p;
  }

  // The three checks are Scott's ("A note on group membership tests", 2021).
  static Choice has_order_r(const Point1& p) {
    return same(G1::endomorphism(p), -times_seed(p, d));
  }

  template <class Element>
  static Choice has_order_r(const Element& a) {
    return same(psi(a), times_seed(a));
  }

  // Three times the exponent (Hayashida, Hayasaka and Teruya, 2020):
  //   (x - 1)^2 (x + p)(x^2 + p^2 - 1) + 3              for d = 2
  //   (x - 1)^2 (x + p)(x^2 + p^2)(x^4 + p^4 - 1) + 3   for d = 4
  template <class Element>
  static Element hard_part(const Element& f) {
    Element a = times_seed(f) - f;
    a = times_seed(a) - a;
    for (std::size_t power = 1; power < d; power *= 2) a = times_seed(a, power) + psi(a, power);
    return times_seed(a, d) + psi(a, d) - a + twice(f) + f;
  }
};

}  // namespace cpabe
