// Each backend's table of kernels for a curve's field.
#pragma once

#include "field/backend.hpp"
#include "field/portable.hpp"

namespace cpabe {

// asm/ and neon/ define these for each curve of the build.
template <class Modulus>
Kernels assembly_kernels();
template <class Modulus>
Kernels neon_kernels();

template <class Modulus>
Kernels kernels_for([[maybe_unused]] Backend backend) {
#ifdef CPABE_HAS_ADX
  if (backend == Backend::adx) return assembly_kernels<Modulus>();
#endif
#ifdef CPABE_HAS_AARCH64
  if (backend == Backend::aarch64) return assembly_kernels<Modulus>();
#endif
#ifdef CPABE_HAS_NEON
  if (backend == Backend::neon) return neon_kernels<Modulus>();
#endif
  return portable_kernels<Modulus>;
}

}  // namespace cpabe
