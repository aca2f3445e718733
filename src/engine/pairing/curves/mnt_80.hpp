// Scott's MNT-80: y^2 = x^3 - 3 x + b, with G2 on the quadratic twist y^2 = x^3 - 12 x + 8 b.
#pragma once

#include "engine/curve/encoding.hpp"
#include "engine/curve/maps.hpp"
#include "engine/pairing/families/mnt6.hpp"
#include "mnt_80_constants.hpp"

namespace cpabe::mnt_80 {

template <class M = BaseModulus>
struct Curve : Mnt6<Constants<Fp3<M>, Fp<ScalarModulus>>> {
  using Flags = ParityByte;
  template <class GroupConstants>
  using Map = Svdw<GroupConstants>;

  static constexpr std::size_t least_affine_pairs = 2;  // measured
};

}  // namespace cpabe::mnt_80
