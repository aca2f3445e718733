// What the families of curves share. Each adds its cofactors, its group checks and the hard part of
// its final exponentiation.
//
// x is the seed and psi the group's endomorphism; GT is written additively. The script
// derive/families.py proves for each curve that the relations admit nothing outside the groups.
#pragma once

#include "engine/curve/point_group.hpp"
#include "engine/pairing/target_group.hpp"

namespace cpabe {

template <class CurveConstants>
struct Family {
  using Constants = CurveConstants;
  using Fr = typename Constants::Fr;
  using G1 = PointGroup<typename Constants::G1>;
  using G2 = PointGroup<typename Constants::G2>;
  using Gt = TargetGroup<Constants>;
  using Point1 = typename G1::Element;
  using Point2 = typename G2::Element;
  using Target = typename Gt::Element;
  using Fk = TargetField<Constants>;

  // G2 lies over Fq, with q = p^fq_degree.
  static constexpr std::size_t fq_degree = G2::Field::degree;

  template <class F>
  static Jacobian<F> times_seed(const Jacobian<F>& p) {
    return multiply_by_digits_vartime(p, Constants::seed);
  }
  static Target times_seed(const Target& a) {
    if constexpr (Constants::sextic_twist) {
      return Gt::times_seed(a);
    } else {
      return multiply_by_digits_vartime(a, Constants::seed);
    }
  }

  // Compressed squarings would only leave more lanes idle.
  template <class F>
  static Unitary<Spread<F>> times_seed(const Unitary<Spread<F>>& a) {
    return multiply_by_digits_vartime(a, Constants::seed);
  }

  template <class F>
  static Unitary<Spread<F>> psi(const Unitary<Spread<F>>& a) {
    return SpreadTargetGroup<Constants>::endomorphism(a);
  }
  static Point2 psi(const Point2& p) { return G2::endomorphism(p); }
  static Target psi(const Target& a) { return Gt::endomorphism(a); }

  template <class Element>
  static Element psi(Element a, std::size_t times) {
    while (times-- > 0) a = psi(a);
    return a;
  }

  // For any element of the field, whether a^(q^2 - q + 1) = 1, or a^(q + 1) = 1 if the twist is
  // quadratic.
  static Choice is_cyclotomic(const Target& a) {
    if constexpr (Constants::sextic_twist) {
      const Target to_the_q = psi(a, fq_degree);
      return ~is_zero(a) & same(psi(to_the_q, fq_degree) + a, to_the_q);
    } else {
      return is_identity(a + -a);  // the negative is the conjugate, so this is the norm
    }
  }

  // Maps into that subgroup: f^((q^3 - 1)(q + 1)), or f^(q - 1).
  static Target easy_part(const Fk& f) {
    const Target unitary{conjugate(f) * inverse(f)};
    if constexpr (Constants::sextic_twist) return psi(unitary, fq_degree) + unitary;
    return unitary;
  }
};

}  // namespace cpabe
