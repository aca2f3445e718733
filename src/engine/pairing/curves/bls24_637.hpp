// Scott's BLS-256: y^2 = x^3 + 6, with G2 on the D-type twist y^2 = x^3 + 6 / xi.
#pragma once

#include "bls24_637_constants.hpp"
#include "engine/curve/encoding.hpp"
#include "engine/curve/maps.hpp"
#include "engine/pairing/families/bls.hpp"

namespace cpabe::bls24_637 {

template <class M = BaseModulus>
struct Curve : Bls<Constants<Fp4<M>, Fp<ScalarModulus>>> {
  using Flags = ParityFlag;
  template <class GroupConstants>
  using Map = Svdw<GroupConstants>;

  static constexpr std::size_t least_affine_pairs = 3;  // measured

  static Fp4<M> times_3_twist_b(const Fp4<M>& a) { return times<18>(Fp4<M>{a.c1, over_xi(a.c0)}); }
};

}  // namespace cpabe::bls24_637
