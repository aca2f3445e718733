// The aarch64 backend: kernels.S, and the rest composed from it.
#include "asm/aarch64/kernels.hpp"
#include "engine/field/backend_kernels.hpp"

namespace cpabe {

template <class Modulus>
Kernels assembly_kernels() {
  return kernels_from<WithFp2<WithProducts<ArmKernels<Modulus>>>>();
}

#define INSTANTIATE(curve) template Kernels assembly_kernels<curve::BaseModulus>();
CPABE_FOR_EACH_CURVE_WITH_ALL_KERNELS(INSTANTIATE)

}  // namespace cpabe
