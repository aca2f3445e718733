// Miller loops, the final exponentiation and powers in GT, each on a single value that is spread
// over the SIMD lanes. For the curves of embedding degree 12.
#pragma once

#include "engine/curve/window.hpp"
#include "engine/pairing/miller.hpp"
#include "engine/pairing/target_group.hpp"

namespace cpabe {

template <class Curve>
class SpreadPairing {
  using Loop = Miller<Curve>;
  using Prime = typename Loop::Prime;
  using Fq = typename Loop::Fq;
  using Fk = typename Loop::Fk;
  using Target = typename Curve::Target;
  using Value = Spread<Fq>;
  using InLanes = Packed<Fq>;
  static constexpr bool m_twist = Curve::Constants::m_twist;

 public:
  // As Miller::product.
  [[gnu::noinline]] static Fk product(typename Loop::Points1 ps, typename Loop::Points2 qs,
                                      Choice& in_group) {
    SecretVector<Pair> pairs;
    for (std::size_t i = 0; i < qs.size(); ++i) pairs.emplace_back(ps[i], qs[i]);
    Value f = Value::one();
    for (const MillerStep& step : Loop::steps) {
      if (&step != Loop::steps.data() && step.sign == 0) f = square(f);
      for (Pair& pair : pairs) {
        constexpr std::size_t power_of_x = m_twist ? 2 : 1;
        const auto line = step.sign == 0 ? pair.double_in_place() : pair.add(step);
        f = f.template times_sparse<0, power_of_x, 3>(line);
      }
    }
    for (const Pair& pair : pairs) in_group &= pair.ended_in_group();
    return f.whole();
  }

  // The easy part is mostly an inversion, which has nothing to spread.
  [[gnu::noinline]] static Target final_exponentiation(const Fk& f) {
    const Unitary<Value> easy{Value::of(Curve::easy_part(f).value)};
    return {Curve::hard_part(easy).value.whole()};
  }

  [[gnu::noinline]] static Target power(const Target& base, const typename Curve::Fr& exponent) {
    using Gt = SpreadTargetGroup<typename Curve::Constants>;
    return {multiply_by_windows<Gt>({Value::of(base.value)}, exponent).value.whole()};
  }

 private:
  // P, Q and the running point T. Both steps return their line at P, with each coefficient in the
  // lane of its power of w.
  class Pair {
   public:
    Pair(const Affine<Prime>& p, const Affine<Fq>& q) : p_(p), q_(q) {
      const Fq minus_y{-p.y, {}}, three_x{times<3>(p.x), {}};
      scales_ = pack_all<Fq>(std::array{minus_y, three_x})[0];
      const Affine<Fq> start = Loop::addend(Curve::Constants::miller_start, q);
      set_t({start.x, start.y, Fq::one()});
    }

    // The formulas of Homogeneous, times -4, in two rounds of products. With e = 3 b Z^2,
    //   X' = 2 X Y (Y^2 - 3 e),   Y' = Y^2 (Y^2 + 3 e) - 3 e (e - Y^2),   Z' = 4 Y^2 2 Y Z.
    // Each comment lists the lanes of the value below it.
    InLanes double_in_place() {
      // 2 X Y, Y^2, 2 Y Z, 2 Y (3 b Z), X^2, e
      const InLanes first = pick({0, 1, 2, 3, 0, 2}, t_) * pick({9, 1, 9, 9, 0, 3}, t_, twice(t_));
      const InLanes doubled = twice(first);
      // 3 e, 4 Y^2
      const InLanes multiples = pick({5, 9}, first, doubled) + pick({5, 1}, doubled);
      // Y^2 + 3 e in lane 0
      const InLanes sum = pick({1}, first) + multiples;
      // Y^2 - 3 e, e - Y^2
      const InLanes differences = pick({1, 5}, first) - pick({8, 1}, first, multiples);
      // Y^2 - 3 e, Y^2 + 3 e, 4 Y^2, 4 Y^2, e - Y^2, -yP, 3 xP
      const InLanes factors = pick({0, 1, 8, 8, 2, 9, 10}, pick({0, 8, 1}, differences, sum),
                                   pick({1, 8, 9}, multiples, scales_));
      // X', Y^2 (Y^2 + 3 e), Z', 3 b Z', 3 e (e - Y^2), -2 Y Z yP, 3 X^2 xP
      const InLanes second = pick({0, 1, 2, 3, 8, 2, 4}, first, multiples) * factors;
      t_ = pick({0, 9, 2, 3}, second, second - pick({0, 4}, second));
      return m_twist ? pick({9, 0, 6, 5}, second, differences)
                     : pick({5, 6, 0, 9}, second, differences);
    }

    // There are so few additions that they are made outside the lanes.
    InLanes add(const MillerStep& step) {
      Homogeneous<Fq> t = get_t();
      const Line<Fq> line = t.add_in_place(Loop::addend(step, q_));
      set_t(t);
      const Fq x = line.by_x * p_.x, y = line.by_y * p_.y;
      return pack_all<Fq>(m_twist ? std::array{line.constant, x, x, y}
                                  : std::array{y, x, x, line.constant})[0];
    }

    Choice ended_in_group() const {
      return get_t().is(Loop::addend(Curve::Constants::miller_end, q_));
    }

   private:
    [[gnu::always_inline]] static InLanes pick(std::initializer_list<unsigned> lanes,
                                               const InLanes& low, const InLanes& high) {
      return gather(from_lanes(lanes), low, high);
    }
    [[gnu::always_inline]] static InLanes pick(std::initializer_list<unsigned> lanes,
                                               const InLanes& only) {
      return pick(lanes, only, only);
    }

    void set_t(const Homogeneous<Fq>& t) {
      t_ = pack_all<Fq>(std::array{t.x, t.y, t.z, Curve::times_3_twist_b(t.z)})[0];
    }

    Homogeneous<Fq> get_t() const {
      std::array<Fq, 3> t;
      unpack<Fq>(t_, t);
      return {t[0], t[1], t[2]};
    }

    InLanes t_;       // X, Y, Z, 3 b Z
    InLanes scales_;  // -yP, 3 xP
    Affine<Prime> p_;
    Affine<Fq> q_;
  };
};

template <class Curve>
inline constexpr bool can_spread = has_lanes<typename Curve::G1::Field::Modulus>&&
    std::is_same_v<typename Curve::Fk, Sextic<Fp2<typename Curve::G1::Field::Modulus>>>;

// Whether the active backend's lanes are fast enough for that to pay.
template <class Curve>
bool spreading_pays() {
  constexpr double break_even = 3;
  const LaneKernels* const lanes = lane_kernels<typename Curve::G1::Field::Modulus>;
  return lanes != nullptr && lanes->cost < break_even;
}

}  // namespace cpabe
