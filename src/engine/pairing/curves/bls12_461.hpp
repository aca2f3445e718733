// BLS12-461: y^2 = x^3 + 4, with G2 on the M-type twist y^2 = x^3 + 4 xi.
#pragma once

#include "bls12_461_constants.hpp"
#include "engine/curve/encoding.hpp"
#include "engine/curve/maps.hpp"
#include "engine/pairing/families/bls.hpp"

namespace cpabe::bls12_461 {

template <class M = BaseModulus>
struct Curve : Bls<Constants<Fp2<M>, Fp<ScalarModulus>>> {
  using Flags = ParityFlag;
  template <class GroupConstants>
  using Map = Svdw<GroupConstants>;

  static constexpr std::size_t least_affine_pairs = 7;  // measured

  static Fp2<M> times_3_twist_b(const Fp2<M>& a) { return times<12>(times_xi(a)); }
};

}  // namespace cpabe::bls12_461
