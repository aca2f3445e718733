// SymmetricPairing for one curve (Anh et al., sections 3.1 and 3.2).
//
// The Frobenius map pi fixes G1 and multiplies G2 by p. So with l = 1 / (p - 1) modulo r,
//   ext2 = (pi - 1) l   and   ext1 = (p - pi) l = 1 - ext2.
// A multiplication is fastest on the two components, each in its own group.
#pragma once

#include "engine/curve/point.hpp"
#include "engine/field/sextic.hpp"
#include "engine/pairing/scalar_field_of.hpp"

namespace cpabe {

// The target field, in the shape that a point's coordinates need. It has no lazy reduction.
template <class Fq>
struct Coordinate {
  using Prime = typename Fq::Prime;
  static constexpr std::size_t degree = Sextic<Fq>::degree;
  using Wide = Coordinate;
  using Self = const Coordinate&;

  Sextic<Fq> value;

  static constexpr Coordinate zero() { return {}; }
  static constexpr Coordinate one() { return {Sextic<Fq>::one()}; }

  static Coordinate monomial(const Fq& coefficient, std::size_t power) {
    Coordinate result{};
    result.value[power] = coefficient;
    return result;
  }

  friend Coordinate operator+(Self a, Self b) {
    return {{a.value.c0 + b.value.c0, a.value.c1 + b.value.c1}};
  }
  friend Coordinate operator-(Self a) { return {{-a.value.c0, -a.value.c1}}; }
  friend Coordinate operator-(Self a, Self b) { return a + -b; }
  friend Coordinate operator*(Self a, Self b) { return {a.value * b.value}; }
  friend Coordinate square(Self a) { return {square(a.value)}; }
  friend Coordinate twice(Self a) { return a + a; }
  friend Coordinate mul_wide(Self a, Self b) { return a * b; }
  friend Coordinate square_wide(Self a) { return square(a); }
  friend Coordinate reduce(Self a) { return a; }

  friend Coordinate half(Coordinate a) {
    for (std::size_t power = 0; power < 6; ++power) a.value[power] = half(a.value[power]);
    return a;
  }
};

template <class Curve>
class SymmetricPairingOf final : public SymmetricPairing {
  using Prime = typename Curve::G1::Field;
  using Fq = typename Curve::G2::Field;
  using Fr = typename Curve::Fr;
  using F = Coordinate<Fq>;
  using Point = Jacobian<F>;
  static constexpr bool m_twist = Curve::Constants::m_twist;

 public:
  explicit SymmetricPairingOf(const Engine& engine) : engine_(engine) {
    std::array<std::uint8_t, sizeof(typename Prime::Integer)> p;
    limbs_to_bytes(Prime::Modulus::value, p);
    l_ = {ScalarFieldOf<Fr>::wrap(inverse(Fr::from_bytes(p) - Fr::one()))};
  }

  Elements generator() const override {
    return add(from_g1(engine_.g1().generator()), boxed(from_g2(engine_.g2().generator())));
  }

  Elements from_g1(const Elements& point) const override {
    const auto [x, y, z] = point.as<typename Curve::Point1>()[0];
    const auto lift = [](const Prime& a) { return F::monomial(Fq::one() * a, 0); };
    return boxed(Point{lift(x), lift(y), lift(z)});
  }

  Elements add(const Elements& a, const Elements& b) const override {
    return boxed(unboxed(a) + unboxed(b));
  }

  Elements multiply(const Elements& point, const Scalar& scalar) const override {
    const Elements in_g2 = ext2(point);
    return add(from_g1(engine_.g1().multiply(rest_in_g1(point, in_g2), {&scalar, 1})),
               boxed(from_g2(engine_.g2().multiply(in_g2, {&scalar, 1}))));
  }

  Elements ext1(const Elements& point) const override { return rest_in_g1(point, ext2(point)); }

  Elements ext2(const Elements& point) const override {
    const auto pi = [](const F& a) {
      return F{frobenius(a.value, Curve::Constants::frobenius_factors)};
    };
    const Point& whole = unboxed(point);
    Point part = Point{pi(whole.x), pi(whole.y), pi(whole.z)} - whole;
    if constexpr (m_twist) {
      part = {part.x * F::monomial(Fq::one(), 2), part.y * F::monomial(Fq::one(), 3), part.z};
    }
    return engine_.g2().multiply(boxed(descend(part, m_twist ? 0 : 2, m_twist ? 0 : 3)), l_);
  }

  Elements pair(const Elements& a, const Elements& b, Choice& valid) const override {
    return engine_.pair({ext1(a), ext2(b), {}, {}}, valid);
  }

 private:
  template <class T>
  static Elements boxed(const T& point) {
    return Elements(SecretVector<T>{point});
  }
  static const Point& unboxed(const Elements& one) { return one.as<Point>()[0]; }

  // The twist maps into the curve by (x / w^2, y / w^3) if it is of M type, else (x w^2, y w^3).
  static Point from_g2(const Elements& one) {
    const auto [x, y, z] = one.as<typename Curve::Point2>()[0];
    return {F::monomial(x, m_twist ? 0 : 2), F::monomial(y, m_twist ? 0 : 3),
            F::monomial(z, m_twist ? 1 : 0)};
  }

  static Elements rest_in_g1(const Elements& point, const Elements& in_g2) {
    const auto [x, y, z] = descend(unboxed(point) - from_g2(in_g2), 0, 0);
    const auto lowest = [](const Fq& a) { return coefficients_of(a)[0]; };
    return boxed(typename Curve::Point1{lowest(x), lowest(y), lowest(z)});
  }

  // Maps a point back, by taking the coefficients of these powers of w in its affine x and y. All
  // their other coefficients are zero.
  static Jacobian<Fq> descend(const Point& point, std::size_t x_power, std::size_t y_power) {
    Affine<F> affine = rescale(point.x, point.y, F{inverse(point.z.value)});
    return select(is_identity(point), Jacobian<Fq>::identity(),
                  Jacobian<Fq>::from({affine.x.value[x_power], affine.y.value[y_power]}));
  }

  const Engine& engine_;
  Scalars l_;
};

}  // namespace cpabe
