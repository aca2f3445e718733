// RFC 9380: from a message to field elements, and from those to points of the curve.
//
// Each map divides once. It returns its denominator first, so that a batch can share one inversion.
#pragma once

#include <string>

#include "engine/curve/expand_message.hpp"
#include "engine/curve/point.hpp"
#include "engine/field/roots.hpp"

namespace cpabe {

// Section 5.2, for two elements at this many bits of security.
template <class F, std::size_t security>
std::array<F, 2> hash_to_field(std::string_view message, std::string_view domain) {
  using Prime = typename F::Prime;
  constexpr std::size_t size = (Prime::Modulus::bits + security + 7) / 8;
  std::array<Prime, 2 * F::degree> coefficients;
  std::array<std::uint8_t, size * 2 * F::degree> uniform;
  expand_message(security <= 128 ? Sha::sha256 : Sha::sha512, message, domain, uniform);
  for (std::size_t i = 0; i < coefficients.size(); ++i) {
    coefficients[i] = Prime::from_bytes(ByteView(uniform).subspan(i * size, size));
  }
  return std::bit_cast<std::array<F, 2>>(coefficients);
}

// Simplified Shallue-van de Woestijne-Ulas, to an isogenous curve and from there (section 6.6.3).
template <class Constants>
struct Sswu {
  using F = typename Constants::Field;
  using K = typename Constants::Map;

  static F denominator(const F& u) {
    const F zuu = K::z * square(u);
    return square(zuu) + zuu;
  }

  static Jacobian<F> map(const F& u, const F& inverse_denominator) {
    const Choice exceptional = is_zero(inverse_denominator);
    const F x1 =
        select(exceptional, K::b_over_za, K::minus_b_over_a * (F::one() + inverse_denominator));
    const Root<F> root =
        sqrt_of_either((square(x1) + K::a) * x1 + K::b, K::z, K::root_of_minus_norm_z);
    // The other candidate is x2 = z u^2 x1, and g(x2) = (z u^3)^2 z g(x1).
    const F zuu = K::z * square(u);
    const F x = select(root.exists, x1, zuu * x1);
    const F y = select(root.exists, root.value, zuu * u * root.value);
    const F signed_y = negate_if(is_odd(y) ^ is_odd(u), y);
    // The isogeny's denominators are the square and the cube of one polynomial, which is Z.
    return {evaluate(K::x_numerator, x), signed_y * evaluate(K::y_numerator, x),
            evaluate(K::kernel, x)};
  }

 private:
  template <std::size_t size>
  static F evaluate(const std::array<F, size>& polynomial, const F& x) {
    F value = polynomial.back();
    for (std::size_t i = size - 1; i-- > 0;) value = value * x + polynomial[i];
    return value;
  }
};

// Shallue-van de Woestijne (section 6.6.1), which is the map of Fouque and Tibouchi made general.
template <class Constants>
struct Svdw {
  using F = typename Constants::Field;
  using K = typename Constants::Map;

  static F denominator(const F& u) { return F::one() - square(square(u) * K::c1); }

  static Jacobian<F> map(const F& u, const F& inverse_denominator) {
    const auto g = [](const F& x) { return y_squared(x, Constants::b); };
    const F t = square(u) * K::c1;
    const F offset = u * (F::one() - t) * inverse_denominator * K::c3;
    const F x1 = K::c2 - offset, x2 = K::c2 + offset;
    const F x3 = square(square(F::one() + t) * inverse_denominator) * K::c4 + K::z;
    const F x = select(is_square(g(x1)), x1, select(is_square(g(x2)), x2, x3));
    const F y = sqrt(g(x)).value;
    return {x, negate_if(is_odd(y) ^ is_odd(u), y), F::one()};
  }
};

// hash_to_curve from the field elements on, without clearing the cofactor.
template <class Map, class F>
void map_to_curve(std::span<const std::array<F, 2>> inputs, std::span<Jacobian<F>> points) {
  std::vector<F> inverses;
  for (const std::array<F, 2>& both : inputs) {
    for (const F& u : both) inverses.push_back(Map::denominator(u));
  }
  invert_all<F>(inverses);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    points[i] =
        Map::map(inputs[i][0], inverses[2 * i]) + Map::map(inputs[i][1], inverses[2 * i + 1]);
  }
}

}  // namespace cpabe
