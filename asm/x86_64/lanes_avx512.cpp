// The lanes of the avx512 backend. This file alone is compiled for AVX-512F.
#include "asm/x86_64/vector_unit.hpp"
#include "built_curves.hpp"
#include "engine/field/backend_kernels.hpp"
#include "engine/field/lane_kernels.hpp"

namespace cpabe {

template <class Modulus>
const LaneKernels* avx512_lanes() {
  static constexpr LaneKernels table = lane_kernels_from<VectorUnit, Modulus>(4.5);
  return &table;
}

#define INSTANTIATE(curve) template const LaneKernels* avx512_lanes<curve::BaseModulus>();
CPABE_FOR_EACH_CURVE_WITH_ALL_KERNELS(INSTANTIATE)

}  // namespace cpabe
