// Fp4 = Fp2[v] / (v^2 - (1 + u)), with xi = v as the non-residue of the tower above it.
#pragma once

#include "engine/field/fp2.hpp"
#include "engine/field/quadratic.hpp"

namespace cpabe {

template <class M>
using Fp4 = Quadratic<Fp2<M>>;

template <class M>
Fp4<M> frobenius(const Fp4<M>& a) {
  static constexpr std::array<Fp2<M>, 1> of_v = {
      {{Fp<M>::constant(M::twist_frobenius[0]), Fp<M>::constant(M::twist_frobenius[1])}}};
  return frobenius(a, of_v);
}

}  // namespace cpabe
