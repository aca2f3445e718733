// A secret scalar times a base that is used once: GLV in G1, GS in G2 and GT.
#pragma once

#include "engine/curve/lookup.hpp"
#include "engine/curve/signs.hpp"

namespace cpabe {

// The scalar is split into short parts, which share their doublings. Each part takes a window of
// signs at a time, and looks it up in the table of odd multiples, mapped by that part's power of
// the endomorphism. The base must lie in the group.
template <class Group, class Fr>
typename Group::Element multiply_by_windows(const typename Group::Element& base, const Fr& scalar) {
  using Lattice = typename Group::Lattice;
  constexpr std::size_t width = Group::window_bits, size = std::size_t{1} << (width - 1);
  constexpr std::size_t windows = (Lattice::bits + width - 1) / width;

  SecretVector<std::array<typename Group::Entry, size>> tables(Lattice::dimensions);
  const auto scale = Group::odd_multiples(base, tables[0]);
  for (std::size_t d = 1; d < Lattice::dimensions; ++d) {
    for (std::size_t i = 0; i < size; ++i) tables[d][i] = Group::endomorphism(tables[d - 1][i]);
  }

  const SignsFor<Group> signs(scalar, windows * width);
  const auto term = [&](std::size_t window, std::size_t d) {
    LaneBytes pattern = 0;
    for (std::size_t i = 0; i < width; ++i) pattern |= signs.at(d, window * width + i) << i;
    return signed_lookup<Group, typename Group::Entry>(tables[d], pattern);
  };

  auto sum = Group::lift(term(windows - 1, 0));
  for (std::size_t d = 1; d < Lattice::dimensions; ++d) sum = sum + term(windows - 1, d);
  for (std::size_t window = windows - 1; window-- > 0;) {
    for (std::size_t i = 0; i < width; ++i) sum = twice(sum);
    for (std::size_t d = 0; d < Lattice::dimensions; ++d) sum = sum + term(window, d);
  }
  return Group::restore(sum, scale);
}

}  // namespace cpabe
