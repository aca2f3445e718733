// The engine's inner techniques on fixed inputs, for `cpabe speed`.
#pragma once

#include <memory>

#include "engine/field/packing.hpp"
#include "engine/field/roots.hpp"
#include "engine/pairing/merged_lines.hpp"
#include "engine/pairing/spread_pairing.hpp"
#include "speed/technique.hpp"

namespace cpabe::speed {

template <class Curve>
struct TechniqueInputs {
  using Loop = Miller<Curve>;
  using Prime = typename Loop::Prime;
  using Fq = typename Loop::Fq;
  static constexpr std::size_t many = 20;

  template <class Pairs>
  typename Curve::Fk miller(std::size_t count) const {
    Pairs pairs({ps.data(), count}, {qs.data(), count});
    return Loop::loop(pairs);
  }

  static typename Loop::Lines lines_of(const Affine<Fq>& q) {
    typename Loop::Lines lines;
    Choice unused = Choice::yes();
    Loop::precompute(q, lines, unused);
    return lines;
  }

  typename Curve::Fk fixed_miller() const {
    const std::array one{&lines};
    typename Loop::FixedPairs pairs({ps.data(), 1}, one);
    return Loop::loop(pairs);
  }

  typename Curve::Point1 p = twice(Curve::G1::generator());
  typename Curve::Point2 q = twice(Curve::G2::generator());
  std::vector<typename Curve::Point1> points{many, p};
  std::vector<Affine<Prime>> ps{many, to_affine<Prime>({&p, 1})[0]};
  std::vector<Affine<Fq>> qs{many, to_affine<Fq>({&q, 1})[0]};
  typename Curve::Fk f = miller<typename Loop::ProjectivePairs>(1);
  typename Curve::Target unitary = Loop::final_exponentiation(f);
  typename Loop::Lines lines = lines_of(qs[0]);
  MergedLines<Curve> merged{lines};
  Line<Fq> line{q.x, q.y, q.z};
  UnitLine<Fq> unit_line{q.x, q.y};
  UnitPoint<Prime> unit_point{p.x, p.y};
};

template <class Curve>
std::vector<Technique> techniques_of() {
  using In = TechniqueInputs<Curve>;
  using Loop = Miller<Curve>;
  using ProjectivePairs = typename Loop::ProjectivePairs;
  using AffinePairs = typename Loop::AffinePairs;
  static constexpr bool m_twist = Curve::Constants::m_twist;

  const auto inputs = std::make_shared<const In>();
  const auto timed = [&](auto work) -> std::function<void()> {
    return [inputs, work] {
      const auto result = work(*inputs);
      asm volatile("" : : "r"(&result) : "memory");  // or the optimiser might drop the work
    };
  };
  const auto projective = [&](std::size_t count) {
    return timed([count](const In& in) { return in.template miller<ProjectivePairs>(count); });
  };
  const auto affine = [&](std::size_t count) {
    return timed([count](const In& in) { return in.template miller<AffinePairs>(count); });
  };

  std::vector<Technique> all = {
      {"fp-multiply", timed([](const In& in) { return in.p.x * in.p.y; })},
      {"fp-square", timed([](const In& in) { return square(in.p.x); })},
      {"fp-invert", timed([](const In& in) { return inverse(in.p.x); })},
      {"fp-sqrt", timed([](const In& in) { return sqrt(in.p.x); })},
      {"twist-field-add", timed([](const In& in) { return in.q.x + in.q.y; })},
      {"twist-field-multiply", timed([](const In& in) { return in.q.x * in.q.y; })},
      {"twist-field-square", timed([](const In& in) { return square(in.q.x); })},
      {"twist-field-invert", timed([](const In& in) { return inverse(in.q.x); })},
      {"target-field-multiply", timed([](const In& in) { return in.f * in.unitary.value; })},
      {"target-field-square", timed([](const In& in) { return square(in.f); })},
      {"sparse-line-product",
       timed([](const In& in) { return times_line<m_twist>(in.f, in.line, in.ps[0]); })},
      {"unit-line-product",
       timed([](const In& in) { return times_line<m_twist>(in.f, in.unit_line, in.unit_point); })},
      {"g1-normalise", timed([](const In& in) {
         return to_affine<typename In::Prime>({&in.p, 1});
       })},
      {"g1-normalise-batched",
       timed([](const In& in) { return to_affine<typename In::Prime>(in.points); }),
       {},
       In::many},
      {"g2-clear-cofactor",
       timed([](const In& in) { return Curve::clear_cofactor(typename Curve::G2(), in.q); })},
      {"affine-miller-loop", affine(1)},
      {"projective-miller-loop", projective(1)},
      {"fixed-miller-loop", timed([](const In& in) { return in.fixed_miller(); })},
      {"merged-miller-loop", timed([](const In& in) { return in.merged.loop(in.ps[0]); })},
      {"final-exponentiation",
       timed([](const In& in) { return Loop::final_exponentiation(in.f); })},
      {"affine-pairing", timed([](const In& in) {
         return Loop::final_exponentiation(in.template miller<AffinePairs>(1));
       })},
      {"projective-pairing", timed([](const In& in) {
         return Loop::final_exponentiation(in.template miller<ProjectivePairs>(1));
       })},
      {"affine-one-more-pair", affine(In::many), affine(1), In::many - 1},
      {"projective-one-more-pair", projective(In::many), projective(1), In::many - 1},
  };
  if constexpr (Curve::Constants::sextic_twist) {
    using Fq = typename In::Fq;
    const auto compressed = Compressed<Fq>::of(inputs->unitary.value);
    const std::vector<Technique> of_sextic = {
        {"chung-hasan-square", timed([](const In& in) { return chung_hasan_square(in.f); })},
        {"cubic-multiply", timed([](const In& in) { return in.f.c0 * in.f.c1; })},
        {"cubic-square", timed([](const In& in) { return reduce(square_wide(in.f.c0)); })},
        {"granger-scott-square", timed([](const In& in) { return twice(in.unitary); })},
        {"karabina-square", timed([compressed](const In& /*in*/) { return square(compressed); })},
        {"sparser-line-product",
         timed([](const In& in) { return line_times_line<m_twist>(in.line, in.line, in.ps[0]); })},
        {"sparser-unit-line-product", timed([](const In& in) {
           return line_times_line<m_twist>(in.unit_line, in.unit_line, in.unit_point);
         })}};
    all.insert(all.end(), of_sextic.begin(), of_sextic.end());
  }
  if constexpr (has_lanes<typename In::Prime::Modulus>) {
    if (lane_kernels<typename In::Prime::Modulus> == nullptr) return all;
    const auto packed = pack_all<Affine<typename In::Prime>>(inputs->ps);
    const auto product = [packed](const In& /*in*/) { return packed[0].x * packed[0].y; };
    all.push_back({"fp-multiply-lanes", timed(product), {}, lane_count});
  }
  if constexpr (can_spread<Curve>) {
    using Spreading = SpreadPairing<Curve>;
    all.push_back({"spread-miller-loop", timed([](const In& in) {
                     Choice unused = Choice::yes();
                     return Spreading::product({in.ps.data(), 1}, {in.qs.data(), 1}, unused);
                   })});
    all.push_back({"spread-final-exponentiation",
                   timed([](const In& in) { return Spreading::final_exponentiation(in.f); })});
    all.push_back({"spread-gt-power", timed([](const In& in) {
                     return Spreading::power(in.unitary, -Curve::Fr::one());
                   })});
  }
  return all;
}

}  // namespace cpabe::speed
