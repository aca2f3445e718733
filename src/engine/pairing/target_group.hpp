// The cyclotomic subgroup, which contains GT. It is written additively, so that the scalar
// multiplication algorithms of curve/ work on it.
#pragma once

#include "engine/curve/wnaf.hpp"
#include "engine/field/cyclotomic.hpp"
#include "engine/field/spread.hpp"

namespace cpabe {

// Fq[w] / (w^6 - xi) or Fq[w] / (w^2 - xi), as the degree of the twist is 6 or 2.
template <class Constants, class Fq = typename Constants::G2::Field>
using TargetField = std::conditional_t<Constants::sextic_twist, Sextic<Fq>, Quadratic<Fq>>;

template <class Fk>
struct Unitary {
  Fk value;

  static constexpr Unitary identity() { return {Fk::one()}; }

  friend Unitary operator+(const Unitary& a, const Unitary& b) { return {a.value * b.value}; }
  friend Unitary operator-(const Unitary& a) { return {conjugate(a.value)}; }
  friend Unitary operator-(const Unitary& a, const Unitary& b) { return a + -b; }
  friend Unitary twice(const Unitary& a) { return {cyclotomic_square(a.value)}; }
  friend Choice same(const Unitary& a, const Unitary& b) { return equal(a.value, b.value); }
  friend Choice is_identity(const Unitary& a) { return same(a, identity()); }
};

// What the window method needs of GT, however its elements are stored.
template <class CurveConstants, class Fk>
struct TargetWindows {
  using Lattice = typename CurveConstants::G2::Lattice;  // the Frobenius map has psi's eigenvalue
  using Element = Unitary<Fk>;
  using Entry = Element;

  static constexpr std::size_t window_bits = 4;

  static const Element& lift(const Entry& entry) { return entry; }

  struct Unscaled {};

  template <std::size_t count>
  static Unscaled odd_multiples(const Element& a, std::array<Entry, count>& multiples) {
    const Element step = twice(a);
    multiples[0] = a;
    for (std::size_t i = 1; i < count; ++i) multiples[i] = multiples[i - 1] + step;
    return {};
  }

  static const Element& restore(const Element& sum, Unscaled /*scale*/) { return sum; }
};

template <class CurveConstants, class Fq = typename CurveConstants::G2::Field>
struct SpreadTargetGroup : TargetWindows<CurveConstants, Spread<Fq>> {
  using Element = Unitary<Spread<Fq>>;

  static Element negate_entry_if(Choice choice, const Element& a) {
    return {conjugate_if(choice, a.value)};
  }

  static Element endomorphism(const Element& a) {
    constexpr auto& by = CurveConstants::frobenius_factors;
    static const auto factors = Spread<Fq>::of({{Fq::one(), by[1], by[3]}, {by[0], by[2], by[4]}});
    return {frobenius(a.value, factors)};
  }
};

// The counterpart of PointGroup.
template <class CurveConstants>
struct TargetGroup : TargetWindows<CurveConstants, TargetField<CurveConstants>> {
  using Field = typename CurveConstants::G2::Field;
  using Element = Unitary<TargetField<CurveConstants>>;
  using Entry = Element;

  // Rough costs in products of Field, by which a comb chooses its layout.
  static constexpr std::size_t doubling_cost = CurveConstants::sextic_twist ? 8 : 2,
                               addition_cost = CurveConstants::sextic_twist ? 20 : 4,
                               entry_cost = addition_cost;

  static Entry negate_entry_if(Choice choice, const Entry& entry) {
    return {{entry.value.c0, negate_if(choice, entry.value.c1)}};
  }

  static SecretVector<Entry> to_entries(std::span<const Element> elements) {
    return {elements.begin(), elements.end()};
  }

  static Element endomorphism(const Element& a) {
    return {frobenius(a.value, CurveConstants::frobenius_factors)};
  }

  // a^x for the curve's seed x. It uses compressed squarings while the nonzero digits are far
  // enough apart to save more than decompressing costs.
  static Element times_seed(const Element& a) {
    constexpr auto& digits = CurveConstants::seed;
    constexpr std::size_t kept_count = nonzero_digits(1, last_compressed() + 1);
    std::array<Compressed<Field>, kept_count> kept;
    Compressed<Field> compressed = Compressed<Field>::of(a.value);
    for (std::size_t i = 1, k = 0; k < kept_count; ++i) {
      compressed = square(compressed);
      if (digits[i] != 0) kept[k++] = compressed;
    }
    const auto powers = decompress(kept);

    Element sum = multiply_by_digits_vartime(Element{powers.back()},
                                             std::span(digits).subspan(last_compressed()));
    for (std::size_t i = 0, k = 0; i < last_compressed(); ++i) {
      if (digits[i] == 0) continue;
      const Element term = i == 0 ? a : Element{powers[k++]};
      sum = digits[i] > 0 ? sum + term : sum - term;
    }
    return sum;
  }

 private:
  static constexpr std::size_t nonzero_digits(std::size_t from, std::size_t to) {
    std::size_t count = 0;
    for (std::size_t i = from; i < to; ++i) count += CurveConstants::seed[i] != 0 ? 1 : 0;
    return count;
  }

  static constexpr std::size_t last_compressed() {
    constexpr std::size_t least_gap = 5;  // a squaring saves 3 S; a decompression costs about 14
    std::size_t last = 0;
    for (std::size_t i = 1, previous = 0; i < CurveConstants::seed.size(); ++i) {
      if (CurveConstants::seed[i] == 0) continue;
      if (i - previous >= least_gap) last = i;
      previous = i;
    }
    return last;
  }
};

}  // namespace cpabe
