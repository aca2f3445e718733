// Secret scalars times a base that is used many times: the signed multi-comb of Hamburg ("Fast and
// compact elliptic-curve cryptography", 2012), over the parts of a split scalar.
#pragma once

#include <algorithm>
#include <limits>

#include "curve/comb_layout.hpp"
#include "curve/signs.hpp"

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

  // The layout that is cheapest to build and use this many times. It has no strands if windows,
  // with no table, are cheaper still.
  static CombLayout layout_for(std::size_t uses) {
    constexpr std::size_t width = Group::window_bits, most_teeth = 6;
    const auto running_cost = [](std::size_t doublings, std::size_t additions) {
      return static_cast<double>(doublings * Group::doubling_cost +
                                 additions * Group::addition_cost);
    };
    const auto times = static_cast<double>(uses);
    CombLayout best;
    double least = times * running_cost(Lattice::bits,
                                        dimensions * Lattice::bits / width + (1 << (width - 1)));
    for (std::size_t columns = 1; columns <= (Lattice::bits + 1) / 2; ++columns) {
      const std::size_t strands = (Lattice::bits + columns - 1) / columns;
      if (strands * columns > Lattice::bits + 32) continue;
      for (std::size_t teeth = 4; teeth <= most_teeth; ++teeth) {
        const CombLayout layout{strands, columns, teeth};
        const std::size_t blocks = (strands * dimensions + teeth - 1) / teeth;
        const double cost = running_cost((strands - 1) * columns, blocks * teeth) +
                            static_cast<double>(entry_count(layout) * Group::entry_cost) +
                            times * running_cost(columns - 1, blocks * columns - 1);
        if (cost < least) {
          least = cost;
          best = layout;
        }
      }
    }
    return best;
  }

  // The base has order r. So has every entry, because no block's signed sum of powers is a vector
  // of the lattice: it is too short.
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

  template <class Fr>
  static Element multiply(const Entry* table, const CombLayout& layout, const Fr& scalar) {
    const Signs<Lattice> signs(scalar, layout.strands * layout.columns);
    const std::size_t bases = layout.strands * dimensions;
    const std::size_t blocks = (bases + layout.teeth - 1) / layout.teeth;
    const auto term = [&](std::size_t column, std::size_t block) {
      const std::size_t first = block * layout.teeth, teeth = std::min(layout.teeth, bases - first);
      unsigned pattern = 0;
      for (std::size_t i = 0; i < teeth; ++i) {
        const std::size_t strand = (first + i) / dimensions;
        pattern |= signs.at((first + i) % dimensions, strand * layout.columns + column) << i;
      }
      const Entry* const entries = table + (block << layout.teeth) / 2;
      return signed_lookup<Group>({entries, (std::size_t{1} << teeth) / 2}, pattern);
    };

    Element sum = Group::lift(term(layout.columns - 1, 0));
    for (std::size_t block = 1; block < blocks; ++block) {
      sum = sum + term(layout.columns - 1, block);
    }
    for (std::size_t column = layout.columns - 1; column-- > 0;) {
      sum = twice(sum);
      for (std::size_t block = 0; block < blocks; ++block) sum = sum + term(column, block);
    }
    return sum;
  }
};

}  // namespace cpabe
