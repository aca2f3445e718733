// The lines of a Miller loop, and their sparse products with its value.
//
// A line through points of the twist, evaluated at P, is  by_y yP + by_x xP w + constant w^3  on a
// D-type twist, and  constant + by_x xP w^2 + by_y yP w^3  on an M-type one. Factors from proper
// subfields vanish in the final exponentiation, so by_y yP can be scaled to 1. A quadratic twist
// counts as one of M type, with w^2 = xi.
#pragma once

#include "engine/curve/point.hpp"
#include "engine/field/sextic.hpp"

namespace cpabe {

template <class F>
struct Line {
  F by_y, by_x, constant;
};

// With by_y = 1 and by_x = -slope.
template <class F>
struct UnitLine {
  F slope, constant;
};

// A point of G1 as unit lines need it: -x / y and 1 / y. Both are zero for the identity.
template <class Prime>
struct UnitPoint {
  Prime minus_x_over_y, inverse_y;
};

template <class Prime>
SecretVector<UnitPoint<Prime>> to_unit_points(std::span<const Affine<Prime>> points) {
  SecretVector<Prime> inverses;
  for (const Affine<Prime>& point : points) inverses.push_back(point.y);
  invert_all<Prime>(inverses);
  SecretVector<UnitPoint<Prime>> units;
  for (std::size_t i = 0; i < points.size(); ++i) {
    units.push_back({-(points[i].x * inverses[i]), inverses[i]});
  }
  return units;
}

// The sparse product: 11 M, and 4 products in Fp.
template <bool m_twist, class F>
Sextic<F> times_line(const Sextic<F>& f, const Line<F>& line, const Affine<typename F::Prime>& p) {
  const F y = line.by_y * p.y, x = line.by_x * p.x;
  const auto times_y = [&](const Cubic<F>& a) {
    return WideCubic<F>{mul_wide(a.c0, y), mul_wide(a.c1, y), mul_wide(a.c2, y)};
  };
  if constexpr (m_twist) {  // (constant + x v) + (y v) w
    const WideCubic<F> even = mul_wide(f.c0, Linear(line.constant, x));
    const WideCubic<F> odd_over_v = times_y(f.c1);
    const WideCubic<F> both = mul_wide(f.c0 + f.c1, Linear(line.constant, x + y));
    const auto wrapped = times_xi(odd_over_v.c2);
    return {{reduce(even.c0 + times_xi(odd_over_v.c1)), reduce(even.c1 + wrapped),
             reduce(even.c2 + odd_over_v.c0)},
            {reduce(both.c0 - even.c0 - wrapped), reduce(both.c1 - even.c1 - odd_over_v.c0),
             reduce(both.c2 - even.c2 - odd_over_v.c1)}};
  } else {  // y + (x + constant v) w
    const WideCubic<F> even = times_y(f.c0), odd = mul_wide(f.c1, Linear(x, line.constant));
    const WideCubic<F> both = mul_wide(f.c0 + f.c1, Linear(x + y, line.constant));
    return {reduce(add_times_v(even, odd)), reduce(both - even - odd)};
  }
}

// With a unit line: 8 M, and 4 products in Fp.
template <bool m_twist, class F>
Sextic<F> times_line(const Sextic<F>& f, const UnitLine<F>& line,
                     const UnitPoint<typename F::Prime>& p) {
  const F x = line.slope * p.minus_x_over_y, constant = line.constant * p.inverse_y;
  if constexpr (m_twist) {  // (constant + x v) + v w
    const Linear factor(constant, x);
    const Cubic<F> even = reduce(mul_wide(f.c0, factor));
    return {{even.c0 + times_xi(f.c1.c1), even.c1 + times_xi(f.c1.c2), even.c2 + f.c1.c0},
            add_times_v(reduce(mul_wide(f.c1, factor)), f.c0)};
  } else {  // 1 + (x + constant v) w
    const Linear factor(x, constant);
    return {add_times_v(f.c0, reduce(mul_wide(f.c1, factor))),
            f.c1 + reduce(mul_wide(f.c0, factor))};
  }
}

// On a quadratic twist: 3 M, and 2 products of Fq by Fp.
template <bool m_twist, class F>
Quadratic<F> times_line(const Quadratic<F>& f, const Line<F>& line,
                        const Affine<typename F::Prime>& p) {
  return f * Quadratic<F>{line.constant + times_xi(line.by_x * p.x), times_xi(line.by_y * p.y)};
}

// The same with a unit line, which is g + xi w: 2 M, and 2 products of Fq by Fp.
template <bool m_twist, class F>
Quadratic<F> times_line(const Quadratic<F>& f, const UnitLine<F>& line,
                        const UnitPoint<typename F::Prime>& p) {
  const F g = line.constant * p.inverse_y + times_xi(line.slope * p.minus_x_over_y);
  return {f.c0 * g + times_xi(times_xi(f.c1)), f.c1 * g + times_xi(f.c0)};
}

// The product of two lines, from Aranha et al.: 6 M. It must be followed by a full product, and the
// two together measured slower than two sparse products, so the Miller loop does not use it.
template <bool m_twist, class F>
Sextic<F> line_times_line(const Line<F>& a, const Line<F>& b, const Affine<typename F::Prime>& p) {
  // Each is low + x w^k + high w^3, where k is 2 on an M-type twist and 1 on a D-type one.
  const F a_x = a.by_x * p.x, a_y = a.by_y * p.y, b_x = b.by_x * p.x, b_y = b.by_y * p.y;
  const F &a_low = m_twist ? a.constant : a_y, &a_high = m_twist ? a_y : a.constant;
  const F &b_low = m_twist ? b.constant : b_y, &b_high = m_twist ? b_y : b.constant;
  const auto low = mul_wide(a_low, b_low), xx = mul_wide(a_x, b_x), high = mul_wide(a_high, b_high);
  const F w0 = reduce(low + times_xi(high)), w2k = reduce(xx);
  const F w3 = reduce(mul_wide(a_low + a_high, b_low + b_high) - low - high);
  const F wk = reduce(mul_wide(a_low + a_x, b_low + b_x) - low - xx);
  const F w3k = reduce(mul_wide(a_x + a_high, b_x + b_high) - xx - high);
  if constexpr (m_twist) return {{w0, wk, w2k}, {F::zero(), w3, w3k}};
  return {{w0, w2k, w3k}, {wk, w3, F::zero()}};
}

// The same for two unit lines, as in their affine loop: 3 M. It too measured slower.
template <bool m_twist, class F>
Sextic<F> line_times_line(const UnitLine<F>& a, const UnitLine<F>& b,
                          const UnitPoint<typename F::Prime>& p) {
  // Each is c + x w^2 + w^3 on an M-type twist, and 1 + x w + c w^3 on a D-type one.
  const F a_x = a.slope * p.minus_x_over_y, a_c = a.constant * p.inverse_y;
  const F b_x = b.slope * p.minus_x_over_y, b_c = b.constant * p.inverse_y;
  const auto cc = mul_wide(a_c, b_c), xx = mul_wide(a_x, b_x);
  const F cross = reduce(mul_wide(a_c + a_x, b_c + b_x) - cc - xx);
  if constexpr (m_twist) {
    return {{reduce(cc) + times_xi(F::one()), cross, reduce(xx)}, {{}, a_c + b_c, a_x + b_x}};
  }
  return {{F::one() + times_xi(reduce(cc)), reduce(xx), cross}, {a_x + b_x, a_c + b_c, {}}};
}

// The Miller loop's running point in homogeneous coordinates, x = X / Z and y = Y / Z, with the
// formulas of Aranha et al., "The realm of the pairings", section 4.3. Only a point outside G2 can
// meet an exceptional case. That gives Z = 0, which then stays.
template <class F>
struct Homogeneous {
  F x, y, z;

  // 3 M + 6 S. `times_3b` multiplies by three times the twist's b.
  template <class Times3b>
  Line<F> double_in_place(Times3b times_3b) {
    const F yy = square(y), zz = square(z), e = times_3b(zz), three_e = times<3>(e);
    Line<F> tangent{yy + zz - square(y + z), times<3>(square(x)), e - yy};
    const auto ee = square_wide(e);
    // The paper's point, negated in all three coordinates: by_y is -2 Y Z.
    x = half(x * y) * (three_e - yy);
    y = reduce(ee + ee + ee - square_wide(half(yy + three_e)));
    z = yy * tangent.by_y;
    return tangent;
  }

  // Where a is not zero: 8 M + 6 S, by Bernstein and Lange's doubling (Asiacrypt 2007).
  Line<F> double_in_place() {
    const F xx = square(x), rise = add_times<curve_a<F>>(times<3>(xx), square(z));
    const F run = twice(y * z), run_y = run * y, run_y_squared = square(run_y);
    Line<F> tangent{run * z, -(rise * z), rise * x - run_y};
    const F g = square(x + run_y) - xx - run_y_squared, h = square(rise) - twice(g);
    x = h * run;
    y = rise * (g - h) - twice(run_y_squared);
    z = square(run) * run;
    return tangent;
  }

  // 11 M + 2 S.
  Line<F> add_in_place(const Affine<F>& q) {
    const F rise = q.y * z - y, run = x - q.x * z;  // the slope is -rise / run
    const F run_squared = square(run), run_cubed = run_squared * run, g = x * run_squared;
    const F h = run_cubed + z * square(rise) - twice(g);
    x = run * h;
    y = reduce(mul_wide(rise, h - g) - mul_wide(y, run_cubed));
    z *= run_cubed;
    return {run, rise, -reduce(mul_wide(rise, q.x) + mul_wide(run, q.y))};
  }

  Choice is(const Affine<F>& q) const {
    return ~is_zero(z) & equal(x, q.x * z) & equal(y, q.y * z);
  }
};

}  // namespace cpabe
