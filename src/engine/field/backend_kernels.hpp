// Each backend's table of kernels for a curve's field.
#pragma once

#include "engine/field/backend.hpp"
#include "engine/field/fp.hpp"

namespace cpabe {

// asm/, neon/ and wasm/ define these for each curve of the build that has them.
template <class Modulus>
Kernels assembly_kernels();
template <class Modulus>
Kernels neon_kernels();
template <class Modulus>
Kernels wasm_kernels();
template <class Modulus>
const LaneKernels* avx2_lanes();
template <class Modulus>
const LaneKernels* avx512_lanes();
template <class Modulus>
const LaneKernels* ifma_lanes();

template <class Modulus>
Kernels kernels_for([[maybe_unused]] Backend backend) {
#ifdef CPABE_HAS_ADX
  if (backend != Backend::portable && backend != Backend::avx2) return assembly_kernels<Modulus>();
#endif
  if constexpr (Modulus::has_all_kernels) {
#ifdef CPABE_HAS_AARCH64
    if (backend == Backend::aarch64) return assembly_kernels<Modulus>();
#endif
#if defined(CPABE_HAS_NEON) && !defined(CPABE_HAS_DIGITS)
    if (backend == Backend::neon) return neon_kernels<Modulus>();
#endif
  }
  return portable_kernels<Modulus>;
}

template <class Modulus>
Kernels digit_kernels() {
  if constexpr (built_with_neon) {
    return neon_kernels<Modulus>();
  } else {
    return wasm_kernels<Modulus>();
  }
}

// Calls use(curve), where `curve` is the type Curve<M> or Curve<Digits<M>>, as the active backend
// stores its elements.
template <template <class> class Curve, class M, class Use>
decltype(auto) in_active_form([[maybe_unused]] std::type_identity<Curve<M>> curve, Use use) {
  using OverDigits = std::type_identity<Curve<Digits<M>>>;
  if constexpr (!has_digits<M>) {
    return use(curve);
  } else if constexpr (built_with_neon) {
    return active_backend() == Backend::neon ? use(OverDigits()) : use(curve);
  } else {
    return use(OverDigits());
  }
}

// The SIMD kernels, or null if the backend has none.
template <class Modulus>
const LaneKernels* lanes_for([[maybe_unused]] Backend backend) {
  if constexpr (has_lanes<Modulus>) {
    if (backend == Backend::avx2) return avx2_lanes<Modulus>();
    if (backend == Backend::avx512) return avx512_lanes<Modulus>();
    if (backend == Backend::avx512_ifma) return ifma_lanes<Modulus>();
  }
  return nullptr;
}

// Must be called before the field is first used.
template <class Modulus>
void install_lanes(const LaneKernels* lanes) {
  lane_kernels<Modulus> = lanes;
  if (lanes == nullptr) return;
  kernels<Lanes<Modulus>> = lanes->field;
  lane_moves = &lanes->moves;
}

}  // namespace cpabe
