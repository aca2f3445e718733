// PBC's type A: the supersingular y^2 = x^3 + x. It is its own quadratic twist, so G2 is G1, and
// the pairing is symmetric.
#pragma once

#include "engine/curve/encoding.hpp"
#include "engine/curve/maps.hpp"
#include "engine/pairing/families/tate.hpp"
#include "type_a_constants.hpp"

namespace cpabe::type_a {

template <class M = BaseModulus>
struct Curve : Tate<Constants<Fp<M>, Fp<ScalarModulus>>> {
  using Flags = ParityByte;
  template <class GroupConstants>
  using Map = Svdw<GroupConstants>;

  static constexpr std::size_t least_affine_pairs = 8;  // measured
};

}  // namespace cpabe::type_a
