// SymmetricPairing for one curve (Anh et al., sections 3.1 and 3.2).
//
// The Frobenius map pi fixes G1 and multiplies G2 by p. So with l = 1 / (p - 1) modulo r,
//   ext2 = (pi - 1) l   and   ext1 = (p - pi) l = 1 - ext2.
#pragma once

#include "engine/curve/point.hpp"
#include "engine/field/sextic.hpp"
#include "engine/pairing/scalar_field_of.hpp"

namespace cpabe {

// The target field, in the shape that a point's coordinates need. It has no lazy reduction.
template <class Fq>
struct Coordinate {
  static constexpr std::size_t degree = Sextic<Fq>::degree;
  using Wide = Coordinate;
  using Self = const Coordinate&;

  Sextic<Fq> value;

  static constexpr Coordinate zero() { return {}; }
  static constexpr Coordinate one() { return {Sextic<Fq>::one()}; }

  // The coefficient of w^power.
  Fq& operator[](std::size_t power) {
    Cubic<Fq>& part = power % 2 == 0 ? value.c0 : value.c1;
    return power / 2 == 0 ? part.c0 : power / 2 == 1 ? part.c1 : part.c2;
  }

  static Coordinate monomial(const Fq& coefficient, std::size_t power) {
    Coordinate result{};
    result[power] = coefficient;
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
    for (std::size_t power = 0; power < 6; ++power) a[power] = half(a[power]);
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
  explicit SymmetricPairingOf(const Engine& engine) : engine_(engine) {}

  Elements generator() const override {
    // The twist maps into the curve by (x / w^2, y / w^3) if it is of M type, else (x w^2, y w^3).
    const auto [x, y, z] = Curve::G2::generator();
    const Point q{F::monomial(x, m_twist ? 0 : 2), F::monomial(y, m_twist ? 0 : 3),
                  F::monomial(z, m_twist ? 1 : 0)};
    return add(from_g1(engine_.g1().generator()), boxed(q));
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
    return boxed(times(unboxed(point), ScalarFieldOf<Fr>::unwrap(scalar)));
  }

  Elements ext1(const Elements& point) const override {
    const auto [x, y, z] = descend(unboxed(point) - part_in_g2(unboxed(point)), 0, 0);
    const auto lowest = [](const Fq& a) { return coefficients_of(a)[0]; };
    return boxed(typename Curve::Point1{lowest(x), lowest(y), lowest(z)});
  }

  Elements ext2(const Elements& point) const override {
    const Point part = part_in_g2(unboxed(point));
    if constexpr (!m_twist) return boxed(descend(part, 2, 3));
    return boxed(descend(
        {part.x * F::monomial(Fq::one(), 2), part.y * F::monomial(Fq::one(), 3), part.z}, 0, 0));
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

  static Point times(const Point& point, const Fr& scalar) {
    const auto bits = scalar.to_integer();
    Point sum = Point::identity();
    for (std::size_t i = Fr::Modulus::bits; i-- > 0;) {
      sum = twice(sum);
      sum = select(Choice::from_bit(bit_of(bits, i)), sum + point, sum);
    }
    return sum;
  }

  static Point part_in_g2(const Point& point) {
    std::array<std::uint8_t, sizeof(Prime)> p;
    limbs_to_bytes(Prime::Modulus::value, p);
    const auto pi = [](const F& a) {
      return F{frobenius(a.value, Curve::Constants::frobenius_factors)};
    };
    const Point scaled = times(point, inverse(Fr::from_bytes(p) - Fr::one()));
    return Point{pi(scaled.x), pi(scaled.y), pi(scaled.z)} - scaled;
  }

  // Maps a point back, by taking the coefficients of these powers of w in its affine x and y. All
  // their other coefficients are zero.
  static Jacobian<Fq> descend(const Point& point, std::size_t x_power, std::size_t y_power) {
    Affine<F> affine = rescale(point.x, point.y, F{inverse(point.z.value)});
    return select(is_identity(point), Jacobian<Fq>::identity(),
                  Jacobian<Fq>::from({affine.x[x_power], affine.y[y_power]}));
  }

  const Engine& engine_;
};

}  // namespace cpabe
