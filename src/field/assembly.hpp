// Binds a field's assembly kernels to the table of kernels.hpp.
#pragma once

#include "field/backend.hpp"
#include "field/portable.hpp"

// Inside a curve's namespace, with CPABE_ADX_SYMBOL(name) defined to paste its symbols together,
// this defines  Kernels kernels_for(Backend).
#ifdef CPABE_HAS_ADX
#define CPABE_DECLARE_ADX(shape, name) extern "C" shape##Kernel CPABE_ADX_SYMBOL(name);
#define CPABE_LIST_ADX(shape, name) CPABE_ADX_SYMBOL(name),
#define CPABE_BIND_KERNELS(Modulus)                                              \
  CPABE_FOR_EACH_KERNEL(CPABE_DECLARE_ADX)                                       \
  inline Kernels kernels_for(Backend backend) {                                  \
    if (backend == Backend::adx) return {CPABE_FOR_EACH_KERNEL(CPABE_LIST_ADX)}; \
    return portable_kernels<Modulus>;                                            \
  }
#else
#define CPABE_BIND_KERNELS(Modulus) \
  inline Kernels kernels_for(Backend /*backend*/) { return portable_kernels<Modulus>; }
#endif
