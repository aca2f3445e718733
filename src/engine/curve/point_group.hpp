// G1 or G2, with the interface that the scalar multiplication algorithms expect.
// engine/pairing/target_group.hpp gives GT the same one, so each algorithm is written once.
#pragma once

#include "engine/curve/point.hpp"

namespace cpabe {

template <class GroupConstants>
struct PointGroup {
  using Constants = GroupConstants;
  using Field = typename Constants::Field;
  using Lattice = typename Constants::Lattice;
  using Element = Jacobian<Field>;
  using Entry = Affine<Field>;  // of a table

  static constexpr std::size_t window_bits = HoldsLanes<Field> ? 4 : 5;  // measured
  // Rough costs in products of Field, by which a comb chooses its layout.
  static constexpr std::size_t doubling_cost = 7, addition_cost = 12, entry_cost = 24;
  // With this many sums or more, affine additions that share an inversion are faster than Jacobian
  // ones. Measured in G1 and over Fp2.
  static constexpr std::size_t least_affine_sums =
      (HoldsLanes<Field> ? 24 : 12) / (Field::degree * (Field::degree + 1) / 2) + 1;

  static Element generator() { return lift({Constants::generator_x, Constants::generator_y}); }
  static Element lift(const Entry& entry) { return Element::from(entry); }

  static Entry negate_entry_if(Choice choice, const Entry& entry) {
    return {entry.x, negate_if(choice, entry.y)};
  }

  static SecretVector<Entry> to_entries(std::span<const Element> elements) {
    return to_affine(elements);
  }

  // (beta x, y) in G1. In G2, psi: the Frobenius map, carried over to the twist. A group that has
  // neither has a lattice of one dimension, and never calls this.
  static Entry endomorphism(const Entry& p) {
    if constexpr (Field::degree == 1) {
      return {p.x * Constants::endomorphism_x, p.y};
    } else {
      return {frobenius(p.x) * Constants::endomorphism_x,
              frobenius(p.y) * Constants::endomorphism_y};
    }
  }

  static Element endomorphism(const Element& p) {
    const Entry image = endomorphism(Entry{p.x, p.y});
    return {image.x, image.y, frobenius(p.z)};
  }

  // Fills `multiples` with P, 3 P, 5 P, ... and returns the Z that they share. They are affine
  // points of an isomorphic curve, on which the same formulas work, so nothing is inverted;
  // `restore` brings a sum of them back. Z lies in Fp, so the endomorphism keeps it.
  // P has order r or is the identity, which gives Z = 0.
  template <std::size_t count>
  requires(curve_a<Field> == 0) static Field
      odd_multiples(const Element& p, std::array<Entry, count>& multiples) {
    const Element doubled = twice(p);
    Entry step{doubled.x, doubled.y};
    Field z = doubled.z;
    std::array<Field, count> growth;
    multiples[0] = rescale(p.x, p.y, p.y);
    for (std::size_t i = 1; i < count; ++i) {
      // Meloni's co-Z addition (WAIFI 2007), 5 M + 2 S, which also rescales `step`.
      const Entry& last = multiples[i - 1];
      const Field run = last.x - step.x, rise = last.y - step.y, run_squared = square(run);
      const Field step_x = step.x * run_squared, last_x = last.x * run_squared;
      const Field step_y = step.y * (last_x - step_x), x = square(rise) - step_x - last_x;
      multiples[i] = {x, rise * (step_x - x) - step_y};
      step = {step_x, step_y};
      growth[i] = run;
      z *= run;
    }
    Field factor = other_conjugates(z);
    z *= factor;
    for (std::size_t i = count; i-- > 0;) {
      multiples[i] = rescale(multiples[i].x, multiples[i].y, factor);
      if (i > 0) factor *= growth[i];
    }
    return z;
  }

  // An isomorphic curve would have another a, so here the multiples are made affine.
  template <std::size_t count>
  static Field odd_multiples(const Element& p, std::array<Entry, count>& multiples) {
    const Element doubled = twice(p);
    SecretVector<Element> sums{p};
    while (sums.size() < count) sums.push_back(sums.back() + doubled);
    std::ranges::copy(to_entries(sums), multiples.begin());
    return select(is_identity(p), Field::zero(), Field::one());
  }

  static Element restore(const Element& sum, const Field& shared_z) {
    return {sum.x, sum.y, sum.z * shared_z};
  }
};

}  // namespace cpabe
