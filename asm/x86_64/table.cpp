// The tables of the kernels that kernels.S defines for each curve.
#include "built_curves.hpp"
#include "engine/field/backend_kernels.hpp"

#ifdef _WIN32
#define ENTRY(curve, name) cpabe_##curve##_adx_##name##_win64
#else
#define ENTRY(curve, name) cpabe_##curve##_adx_##name
#endif
#define DECLARE(curve, shape, name) extern "C" shape##Kernel ENTRY(curve, name);
#define LIST(curve, shape, name) ENTRY(curve, name),
#define BIND(curve)                                \
  CPABE_FOR_EACH_KERNEL(DECLARE, curve)            \
  template <>                                      \
  Kernels assembly_kernels<curve::BaseModulus>() { \
    return {CPABE_FOR_EACH_KERNEL(LIST, curve)};   \
  }

namespace cpabe {
CPABE_FOR_EACH_CURVE(BIND)
}
