// Secret scalars times a base that is used many times: the signed multi-comb of Hamburg ("Fast and
// compact elliptic-curve cryptography", 2012), over the parts of a split scalar.
#pragma once

#include <algorithm>
#include <limits>

#include "engine/curve/affine_sums.hpp"
#include "engine/curve/comb_layout.hpp"
#include "engine/curve/lane_sum.hpp"
#include "engine/curve/lookup.hpp"
#include "engine/curve/signs.hpp"

namespace cpabe {

template <class Group>
class Comb {
  using Lattice = typename Group::Lattice;
  using Element = typename Group::Element;
  using Entry = typename Group::Entry;
  static constexpr std::size_t dimensions = Lattice::dimensions;

 public:
  static std::size_t entry_count(const CombLayout& layout) {
    const std::size_t bases = layout.strands * dimensions, left_over = bases % layout.teeth;
    return (bases / layout.teeth << layout.teeth) / 2 + (std::size_t{1} << left_over) / 2;
  }

  // The layout with the lowest cost of building the table and using it this many times. It has no
  // strands if the window method, which needs no stored table, is cheaper.
  static CombLayout layout_for(double uses) {
    constexpr std::size_t width = Group::window_bits, most_teeth = 6;
    const auto running_cost = [](std::size_t doublings, std::size_t additions) {
      return static_cast<double>(doublings * Group::doubling_cost +
                                 additions * Group::addition_cost);
    };
    CombLayout best;
    double least =
        uses * running_cost(Lattice::bits, dimensions * Lattice::bits / width + (1 << (width - 1)));
    for (std::size_t columns = 1; columns <= (Lattice::bits + 1) / 2; ++columns) {
      const std::size_t strands = (Lattice::bits + columns - 1) / columns;
      if (strands * columns > Lattice::bits + Lattice::padding) continue;
      for (std::size_t teeth = 4; teeth <= most_teeth; ++teeth) {
        const CombLayout layout{strands, columns, teeth};
        const double cost = running_cost((strands - 1) * columns, blocks(layout) * teeth) +
                            static_cast<double>(entry_count(layout) * Group::entry_cost) +
                            uses * running_cost(columns - 1, blocks(layout) * columns - 1);
        if (cost < least) {
          least = cost;
          best = layout;
        }
      }
    }
    return best;
  }

  // The base has order r. So has every entry, because no block's signed sum of powers is a vector
  // of the lattice: it is too short. In one dimension it need not be, and derive/groups.py checks.
  static SecretVector<Entry> build(const Element& base, const CombLayout& layout) {
    SecretVector<Element> bases{base};
    for (std::size_t i = 1; i < layout.strands * dimensions; ++i) {
      if (i % dimensions != 0) {
        bases.push_back(Group::endomorphism(bases.back()));
        continue;
      }
      bases.push_back(bases[i - dimensions]);
      for (std::size_t j = 0; j < layout.columns; ++j) bases.back() = twice(bases.back());
    }

    SecretVector<Element> sums;
    sums.reserve(entry_count(layout));
    for (std::size_t first = 0; first < bases.size(); first += layout.teeth) {
      const std::size_t last = std::min(first + layout.teeth, bases.size()) - 1;
      const std::size_t start = sums.size();
      sums.push_back(bases[last]);
      for (std::size_t i = first; i < last; ++i) sums.back() = sums.back() - bases[i];
      for (std::size_t i = first; i < last; ++i) {
        const Element flip = twice(bases[i]);
        const std::size_t end = sums.size();
        for (std::size_t j = start; j < end; ++j) sums.push_back(sums[j] + flip);
      }
    }
    return Group::to_entries(sums);
  }

  // The table holds single elements, even if Group works in SIMD lanes.
  template <class Stored, class Fr>
  static void multiply(const Stored* table, const CombLayout& layout, std::span<const Fr> scalars,
                       std::span<Element> products) {
    if constexpr (std::is_same_v<Entry, Affine<typename Group::Field>>) {
      if (scalars.size() >= Group::least_affine_sums) {
        return multiply_together(table, layout, scalars, products);
      }
    }
    if constexpr (can_sum_in_lanes<Entry>) {
      if (layout.columns == 1 && has_fast_lanes<typename Group::Field::Prime::Modulus>()) {
        for (std::size_t i = 0; i < scalars.size(); ++i) {
          products[i] = sum_in_lanes<typename Group::Field>(terms_of(table, layout, scalars[i]));
        }
        return;
      }
    }
    for (std::size_t i = 0; i < scalars.size(); ++i) {
      const SignsFor<Group> signs(scalars[i], layout.strands * layout.columns);
      Element sum = Group::lift(term(table, layout, signs, 0));
      for (std::size_t step = 1; step < blocks(layout) * layout.columns; ++step) {
        if (step % blocks(layout) == 0) sum = twice(sum);
        sum = sum + term(table, layout, signs, step);
      }
      products[i] = sum;
    }
  }

 private:
  static std::size_t blocks(const CombLayout& layout) {
    return (layout.strands * dimensions + layout.teeth - 1) / layout.teeth;
  }

  // The steps go through the blocks of each column, from the highest column down.
  template <class Stored>
  static Entry term(const Stored* table, const CombLayout& layout, const SignsFor<Group>& signs,
                    std::size_t step) {
    const std::size_t column = layout.columns - 1 - step / blocks(layout);
    const std::size_t block = step % blocks(layout), first = block * layout.teeth;
    const std::size_t teeth = std::min(layout.teeth, layout.strands * dimensions - first);
    LaneBytes pattern = 0;
    for (std::size_t i = 0; i < teeth; ++i) {
      const std::size_t strand = (first + i) / dimensions;
      pattern |= signs.at((first + i) % dimensions, strand * layout.columns + column) << i;
    }
    const Stored* const entries = table + (block << layout.teeth) / 2;
    return signed_lookup<Group, Stored>({entries, (std::size_t{1} << teeth) / 2}, pattern);
  }

  // With one column there is no doubling, and the product is simply the sum of these.
  template <class Fr>
  static SecretVector<Entry> terms_of(const Entry* table, const CombLayout& layout,
                                      const Fr& scalar) {
    const SignsFor<Group> signs(scalar, layout.strands);
    SecretVector<Entry> terms(blocks(layout));
    for (std::size_t i = 0; i < terms.size(); ++i) terms[i] = term(table, layout, signs, i);
    return terms;
  }

  // Multiplies by all scalars in lockstep, so that the additions share their inversions and each
  // block of the table is read while it is in the cache.
  template <class Stored, class Fr>
  static void multiply_together(const Stored* table, const CombLayout& layout,
                                std::span<const Fr> scalars, std::span<Element> products) {
    SecretVector<SignsFor<Group>> signs;
    signs.reserve(scalars.size());
    for (const Fr& scalar : scalars) signs.emplace_back(scalar, layout.strands * layout.columns);
    SecretVector<Entry> terms(scalars.size());
    const auto terms_at = [&](std::size_t step) -> const SecretVector<Entry>& {
      for (std::size_t i = 0; i < terms.size(); ++i) terms[i] = term(table, layout, signs[i], step);
      return terms;
    };
    AffineSums<typename Group::Field> sums(terms_at(0));
    for (std::size_t step = 1; step < blocks(layout) * layout.columns; ++step) {
      if (step % blocks(layout) == 0) sums.double_all();
      sums.add(terms_at(step));
    }
    for (std::size_t i = 0; i < products.size(); ++i) products[i] = sums[i];
  }
};

}  // namespace cpabe
