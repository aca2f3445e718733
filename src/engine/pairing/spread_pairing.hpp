// Miller loops, the final exponentiation, and powers and checks in GT, each on a single value that
// is spread over the SIMD lanes. For the curves of embedding degree 12.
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
    // One or two pairs take less time by themselves than a pass of the lanes does.
    const std::size_t rest = qs.size() % lane_count, alone = rest <= 2 ? rest : 0;
    SecretVector<Pair> pairs;
    SecretVector<Pass> passes;
    pairs.reserve(alone);
    passes.reserve(passes_for(qs.size() - alone));
    for (std::size_t i = 0; i < alone; ++i) pairs.emplace_back(ps[i], qs[i]);
    for (std::size_t first = alone; first < qs.size(); first += lane_count) {
      const std::size_t size = std::min(lane_count, qs.size() - first);
      passes.emplace_back(ps.subspan(first, size), qs.subspan(first, size));
    }
    Value f = Value::one();
    for (const MillerStep& step : Loop::steps) {
      if (&step != Loop::steps.data() && step.sign == 0) f = square(f);
      for (Pair& pair : pairs) pair.multiply(f, step);
      for (Pass& pass : passes) pass.multiply(f, step);
    }
    for (const Pair& pair : pairs) in_group &= pair.ended_in_group();
    for (const Pass& pass : passes) in_group &= pass.ended_in_group();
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

  // As Curve::has_order_r, for an element of the cyclotomic subgroup.
  [[gnu::noinline]] static Choice has_order_r(const Target& a) {
    return Curve::has_order_r(Unitary<Value>{Value::of(a.value)});
  }

 private:
  // Multiplies f by a line at P. Its three terms are in these lanes of `low` and `high`.
  static void times_line(Value& f, const InLanes& low, const InLanes& high, std::size_t constant,
                         std::size_t with_x, std::size_t with_y) {
    if constexpr (m_twist) {
      f = f.template times_sparse<0, 2, 3>(low, high, {constant, with_x, with_y});
    } else {
      f = f.template times_sparse<0, 1, 3>(low, high, {with_y, with_x, constant});
    }
  }

  // Up to eight pairs, which make their lines side by side, one in each lane. The lines then go
  // into f one by one, so only that part of the work grows with their number.
  class Pass {
   public:
    Pass(typename Loop::Points1 ps, typename Loop::Points2 qs)
        : p_(pack_all(ps)[0]), walk_(pack_all(qs)[0]), size_(qs.size()) {}

    void multiply(Value& f, const MillerStep& step) {
      const Line<InLanes> line = walk_.advance(step);
      const InLanes with_x = line.by_x * p_.x, with_y = line.by_y * p_.y;
      // Two values have room for the terms of four lines.
      constexpr std::size_t half = lane_count / 2;
      for (std::size_t first = 0; first < size_; first += half) {
        const LaneBytes from = from_lanes({0, 1, 2, 3, 8, 9, 10, 11}) + first * one_in_each_lane;
        const InLanes both = gather(from, with_x, with_y);
        for (std::size_t i = 0; i < half && first + i < size_; ++i) {
          times_line(f, both, line.constant, lane_count + first + i, i, half + i);
        }
      }
    }

    Choice ended_in_group() const { return walk_.ended_in_group().in_all_lanes(); }

   private:
    Packed<Affine<Prime>> p_;
    typename Miller<Packed<Curve>>::Walk walk_;
    std::size_t size_;
  };

  // One pair, whose running point T is spread over the lanes as well.
  class Pair {
   public:
    Pair(const Affine<Prime>& p, const Affine<Fq>& q) : p_(p), q_(q) {
      const Fq minus_y{-p.y, {}}, three_x{times<3>(p.x), {}};
      scales_ = pack_all<Fq>(std::array{minus_y, three_x})[0];
      const Affine<Fq> start = Loop::addend(Curve::Constants::miller_start, q);
      set_t({start.x, start.y, Fq::one()});
    }

    void multiply(Value& f, const MillerStep& step) {
      if (step.sign == 0) return double_in_place(f);
      add(f, step);
    }

    Choice ended_in_group() const {
      return get_t().is(Loop::addend(Curve::Constants::miller_end, q_));
    }

   private:
    // The formulas of Homogeneous, times -4, in two rounds of products. With e = 3 b Z^2,
    //   X' = 2 X Y (Y^2 - 3 e),   Y' = Y^2 (Y^2 + 3 e) - 3 e (e - Y^2),   Z' = 4 Y^2 2 Y Z.
    // Each comment lists the lanes of the value below it.
    void double_in_place(Value& f) {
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
      times_line(f, second, differences, 9, 6, 5);
    }

    // There are so few additions that they are made outside the lanes.
    void add(Value& f, const MillerStep& step) {
      Homogeneous<Fq> t = get_t();
      const Line<Fq> line = t.add_in_place(Loop::addend(step, q_));
      set_t(t);
      const InLanes terms =
          pack_all<Fq>(std::array{line.constant, line.by_x * p_.x, line.by_y * p_.y})[0];
      times_line(f, terms, terms, 0, 1, 2);
    }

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

template <class Curve>
bool spreading_pays() {
  return has_fast_lanes<typename Curve::G1::Field::Modulus>();
}

}  // namespace cpabe
