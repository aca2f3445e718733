// Scott's CP-80: y^2 = x^3 - 3 x + b, with G2 on the quadratic twist y^2 = x^3 - 3 x - b.
#pragma once

#include "cp_80_constants.hpp"
#include "engine/curve/encoding.hpp"
#include "engine/curve/maps.hpp"
#include "engine/pairing/families/tate.hpp"

namespace cpabe::cp_80 {

template <class M = BaseModulus>
struct Curve : Tate<Constants<Fp<M>, Fp<ScalarModulus>>> {
  using Flags = ParityByte;
  template <class GroupConstants>
  using Map = Svdw<GroupConstants>;

  static constexpr std::size_t least_affine_pairs = 8;  // measured
};

}  // namespace cpabe::cp_80
