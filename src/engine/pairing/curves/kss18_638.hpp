// KSS18-638: y^2 = x^3 + 6, with G2 on the M-type twist y^2 = x^3 + 6 xi.
#pragma once

#include "engine/curve/encoding.hpp"
#include "engine/curve/maps.hpp"
#include "engine/pairing/families/kss18.hpp"
#include "kss18_638_constants.hpp"

namespace cpabe::kss18_638 {

template <class M = BaseModulus>
struct Curve : Kss18<Constants<Fp3<M>, Fp<ScalarModulus>>> {
  using Flags = ParityFlag;
  template <class GroupConstants>
  using Map = Svdw<GroupConstants>;

  static constexpr std::size_t least_affine_pairs = 2;  // measured

  static Fp3<M> times_3_twist_b(const Fp3<M>& a) { return times<18>(times_xi(a)); }
};

}  // namespace cpabe::kss18_638
