// BN254 (Nogami's, not Ethereum's): y^2 = x^3 + 2, with G2 on the D-type twist y^2 = x^3 + 1 - u.
#pragma once

#include "bn254_constants.hpp"
#include "engine/curve/encoding.hpp"
#include "engine/curve/maps.hpp"
#include "engine/pairing/families/bn.hpp"

namespace cpabe::bn254 {

template <class M = BaseModulus>
struct Curve : Bn<Constants<Fp2<M>, Fp<ScalarModulus>>> {
  using Flags = ParityFlag;
  template <class GroupConstants>
  using Map = Svdw<GroupConstants>;

  static constexpr std::size_t least_affine_pairs = 8;  // measured

  static Fp2<M> times_3_twist_b(const Fp2<M>& a) {
    return times<3>(Fp2<M>{a.c0 + a.c1, a.c1 - a.c0});
  }
};

}  // namespace cpabe::bn254
