// Scott's KSS-192: y^2 = x^3 + 2, with G2 on the D-type twist y^2 = x^3 + 2 / xi.
#pragma once

#include "engine/curve/encoding.hpp"
#include "engine/curve/maps.hpp"
#include "engine/pairing/families/kss18.hpp"
#include "kss18_511_constants.hpp"

namespace cpabe::kss18_511 {

template <class M = BaseModulus>
struct Curve : Kss18<Constants<Fp3<M>, Fp<ScalarModulus>>> {
  using Flags = ParityFlag;
  template <class GroupConstants>
  using Map = Svdw<GroupConstants>;

  static constexpr std::size_t least_affine_pairs = 3;  // measured

  // xi^3 = -2, so 2 / xi = -xi^2.
  static Fp3<M> times_3_twist_b(const Fp3<M>& a) { return times<-3>(times_xi(times_xi(a))); }
};

}  // namespace cpabe::kss18_511
