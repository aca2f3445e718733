// What differs between families of curves: cofactors, group checks and the final exponentiation.
//
// x is the seed and psi the group's endomorphism; GT is written additively. The script
// derive/families.py proves for each curve that the relations admit nothing outside the groups.
#pragma once

#include "curve/point_group.hpp"
#include "pairing/target_group.hpp"

namespace cpabe {

// What both families of embedding degree 12 have in common.
template <class CurveConstants>
struct Degree12 {
  using Constants = CurveConstants;
  using G1 = PointGroup<typename Constants::G1>;
  using G2 = PointGroup<typename Constants::G2>;
  using Gt = TargetGroup<Constants>;
  using Point1 = typename G1::Element;
  using Point2 = typename G2::Element;
  using Target = typename Gt::Element;
  using Fk = Sextic<typename G2::Field>;

  template <class F>
  static Jacobian<F> times_seed(const Jacobian<F>& p) {
    return multiply_by_digits_vartime(p, Constants::seed);
  }
  static Target times_seed(const Target& a) { return Gt::times_seed(a); }

  static Point2 psi(const Point2& p) { return G2::endomorphism(p); }
  static Target psi(const Target& a) { return Gt::endomorphism(a); }

  // Whether a^(p^4 - p^2 + 1) = 1, for any element of the field.
  static Choice is_cyclotomic(const Target& a) {
    const Target second = psi(psi(a));
    return ~is_zero(a) & same(psi(psi(second)) + a, second);
  }

  // f^((p^6 - 1)(p^2 + 1)).
  static Target easy_part(const Fk& f) {
    const Target unitary{conjugate(f) * inverse(f)};
    return psi(psi(unitary)) + unitary;
  }
};

template <class Constants>
struct Bls12 : Degree12<Constants> {
  using Base = Degree12<Constants>;
  using Base::psi, Base::times_seed;
  using typename Base::Point1, typename Base::Point2, typename Base::Target;

  // 1 - x (Wahby and Boneh, TCHES 2019).
  static Point1 clear_cofactor(const Point1& p) { return p - times_seed(p); }

  // (x^2 - x - 1) + (x - 1) psi + 2 psi^2 (Budroni and Pintore, 2017).
  static Point2 clear_cofactor(const Point2& p) {
    const Point2 sum = times_seed(p) + psi(p);
    return times_seed(sum) - sum - p + psi(psi(twice(p)));
  }

  // The three checks are Scott's ("A note on group membership tests", 2021).
  static Choice has_order_r(const Point1& p) {
    return same(Base::G1::endomorphism(p), -times_seed(times_seed(p)));
  }

  template <class Element>
  static Choice has_order_r(const Element& a) {
    return same(psi(a), times_seed(a));
  }

  // Three times the exponent: (x - 1)^2 (x + p)(x^2 + p^2 - 1) + 3 (Hayashida, Hayasaka and
  // Teruya, 2020).
  static Target hard_part(const Target& f) {
    const Target a = times_seed(f) - f;
    const Target b = times_seed(a) - a;
    const Target c = times_seed(b) + psi(b);
    return times_seed(times_seed(c)) + psi(psi(c)) - c + twice(f) + f;
  }
};

template <class Constants>
struct Bn : Degree12<Constants> {
  using Base = Degree12<Constants>;
  using Base::psi, Base::times_seed;
  using typename Base::Point1, typename Base::Point2, typename Base::Target;

  // The curve has prime order.
  static Point1 clear_cofactor(const Point1& p) { return p; }
  static Choice has_order_r(const Point1& /*p*/) { return Choice::yes(); }

  // x + 3 x psi + x psi^2 + psi^3 (Fuentes-Castaneda, Knapp and Rodriguez-Henriquez, SAC 2011).
  static Point2 clear_cofactor(const Point2& p) {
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
  static Target hard_part(const Target& f) {
    const Target f_2x = twice(times_seed(f)), f_6x = twice(f_2x) + f_2x;
    const Target f_6xx = times_seed(f_6x);
    const Target a = times_seed(twice(f_6xx)) + f_6xx + f_6x, b = a - f_2x;
    return a + f_6xx + f + psi(b + psi(a + psi(b - f)));
  }
};

}  // namespace cpabe
