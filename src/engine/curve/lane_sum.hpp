// One long sum of points, as eight shorter ones in the SIMD lanes.
#pragma once

#include "engine/curve/point.hpp"
#include "engine/field/packing.hpp"

namespace cpabe {

// The lanes of larger points would need more stack than the entry points wipe.
template <class Entry>
inline constexpr bool can_sum_in_lanes = false;
template <MadeOfLimbs F>
inline constexpr bool can_sum_in_lanes<Affine<F>> =
    has_lanes<typename F::Prime::Modulus>&& F::degree <= 2;

// There are at least eight terms.
template <class F>
[[gnu::noinline]] Jacobian<F> sum_in_lanes(std::span<const Affine<F>> terms) {
  CPABE_EXPECT(terms.size() >= lane_count);
  const auto pass_at = [&](std::size_t first) {
    return pack_all(terms.subspan(first, lane_count))[0];
  };
  auto sums = Packed<Jacobian<F>>::from(pass_at(0));
  std::size_t done = lane_count;
  for (; done + lane_count <= terms.size(); done += lane_count) sums = sums + pass_at(done);

  std::array<Jacobian<F>, lane_count> parts;
  unpack<Jacobian<F>>(sums, parts);
  Jacobian<F> sum = parts[0];
  for (std::size_t lane = 1; lane < lane_count; ++lane) sum = sum + parts[lane];
  for (const Affine<F>& term : terms.subspan(done)) sum = sum + term;
  return sum;
}

}  // namespace cpabe
