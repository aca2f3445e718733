// Points of y^2 = x^3 + a x + b in Jacobian coordinates: x = X / Z^2 and y = Y / Z^3, and Z = 0 at
// infinity.
//
// No formula here uses b, and none has an exceptional input. M and S are a product and a square.
// Products go in pairs wherever two are ready, as in Sanchez and Rodriguez-Henriquez, section 4.
#pragma once

#include <span>

#include "engine/field/batch_inverse.hpp"
#include "engine/field/two_way.hpp"

namespace cpabe {

// A small integer, and zero on all but the papers' small curves. Over Fp the curve and its twist
// have the same one.
template <class F>
inline constexpr int curve_a = F::degree == 1 ? F::Prime::Modulus::a : F::Prime::Modulus::twist_a;

// Adds a Z^4, which is what the curve's a becomes for points with that Z.
template <class F>
decltype(auto) plus_a(const F& value, const F& z) {
  if constexpr (curve_a<F> == 0) {
    return value;  // by reference, at no cost
  } else {
    return add_times<curve_a<F>>(value, square(square(z)));
  }
}

// x^3 + a x + b.
template <class F>
F y_squared(const F& x, const F& b) {
  return add_times<curve_a<F>>(square(x) * x + b, x);
}

// 3 x^2 + a, the numerator of a tangent's slope.
template <class F>
F tangent_rise(const F& x) {
  if constexpr (curve_a<F> == 0) {
    return times<3>(square(x));
  } else {
    return add_times<curve_a<F>>(times<3>(square(x)), F::one());
  }
}

// Never the point at infinity, except as to_affine writes it: (0, 0), which is in no group. If b is
// zero, that is also a point of order 2, and every formula here takes it as such.
template <class F>
struct Affine {
  F x, y;

  friend Affine operator-(const Affine& p) { return {p.x, -p.y}; }
};

template <class F>
struct Jacobian {
  F x, y, z;

  static constexpr Jacobian identity() { return {F::one(), F::one(), F::zero()}; }
  static Jacobian from(const Affine<F>& p) { return {p.x, p.y, F::one()}; }

  friend Choice is_identity(const Jacobian& p) { return is_zero(p.z); }
  friend Jacobian operator-(const Jacobian& p) { return {p.x, -p.y, p.z}; }

  // 3 M + 4 S, and 2 S more unless a is zero. The usual result is scaled by 1/2, which spares most
  // of its additions.
  friend Jacobian twice(const Jacobian& p) {
    const auto [xx, yy] = two_squares(p.x, p.y);
    const auto [s, z3] = two_products(p.x, yy, p.y, p.z);
    const F slope = xx + half(plus_a(xx, p.z));
    const F x3 = square(slope) - twice(s);
    return {x3, product_minus_square(slope, s - x3, yy), z3};
  }

  // 7 M + 5 S.
  friend Jacobian operator+(const Jacobian& p, const Affine<F>& q) {
    const auto [zz, yz] = square_and_product(p.z, q.y, p.z);
    const auto [x2, y2] = two_products(q.x, zz, yz, zz);
    return select(is_identity(p), from(q), sum(p.x, p.y, x2, y2, p.z));
  }

  // 11 M + 6 S.
  friend Jacobian operator+(const Jacobian& p, const Jacobian& q) {
    const auto [p_zz, q_zz] = two_squares(p.z, q.z);
    const auto [p_yz, q_yz] = two_products(p.y, q.z, q.y, p.z);
    const auto [x1, y1] = two_products(p.x, q_zz, p_yz, q_zz);
    const auto [x2, y2] = two_products(q.x, p_zz, q_yz, p_zz);
    const Jacobian both = sum(x1, y1, x2, y2, p.z * q.z);
    return select(is_identity(p), q, select(is_identity(q), p, both));
  }

  friend Jacobian operator-(const Jacobian& p, const Jacobian& q) { return p + -q; }

  friend Choice same(const Jacobian& p, const Jacobian& q) { return is_identity(p - q); }

  friend Choice is_on_curve(const Jacobian& p, const F& b) {
    const F zzz = square(p.z) * p.z;
    return equal(square(p.y), plus_a(square(p.x), p.z) * p.x + square(zzz) * b);
  }

 private:
  // Of two finite points that share z. The slope (x1^2 + x1 x2 + x2^2 + a) / (y1 + y2) of Brier and
  // Joye (PKC 2002) serves for equal points too. Where y1 = -y2 it is 0 / 0 or infinite, and the
  // chord's (y1 - y2) / (x1 - x2) takes over; that gives Z = 0 for opposite points.
  static Jacobian sum(const F& x1, const F& y1, const F& x2, const F& y2, const F& z) {
    const F x_sum = x1 + x2, y_sum = y1 + y2;
    const Choice chord = is_zero(y_sum);
    const F rise = select(chord, twice(y1), plus_a(square_minus_product(x_sum, x1, x2), z));
    const F run = select(chord, x1 - x2, y_sum);
    const auto [rise_squared, run_squared] = two_squares(rise, run);
    const auto [scaled_sum, z3] = two_products(x_sum, run_squared, z, run);
    const F x3 = rise_squared - scaled_sum;
    // run^3 (y1 + y2) is run^4 or zero.
    const F root = select(chord, y_sum, run_squared);
    return {x3, half(product_minus_square(rise, scaled_sum - twice(x3), root)), z3};
  }
};

// (X, Y) of the same point when its Z is multiplied by `factor`.
template <class F>
Affine<F> rescale(const F& x, const F& y, const F& factor) {
  const auto [squared, y_once] = square_and_product(factor, y, factor);
  const auto [new_x, new_y] = two_products(x, squared, y_once, squared);
  return {new_x, new_y};
}

// Converts all the points with a single inversion.
template <class F>
SecretVector<Affine<F>> to_affine(std::span<const Jacobian<F>> points) {
  SecretVector<F> inverses;
  inverses.reserve(points.size());
  for (const Jacobian<F>& point : points) inverses.push_back(point.z);
  invert_all<F>(inverses);
  SecretVector<Affine<F>> affine;
  affine.reserve(points.size());
  for (std::size_t i = 0; i < points.size(); ++i) {
    affine.push_back(rescale(points[i].x, points[i].y, inverses[i]));
  }
  return affine;
}

}  // namespace cpabe
