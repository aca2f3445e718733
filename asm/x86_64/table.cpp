// The tables of the kernels that kernels.S defines for each curve.
#include "built_curves.hpp"
#include "engine/field/backend_kernels.hpp"

#define DECLARE(curve, shape, name) extern "C" shape##Kernel cpabe_##curve##_adx_##name;
#define LIST(curve, shape, name) cpabe_##curve##_adx_##name,
#define BIND(curve)                                \
  CPABE_FOR_EACH_KERNEL(DECLARE, curve)            \
  template <>                                      \
  Kernels assembly_kernels<curve::BaseModulus>() { \
    return {CPABE_FOR_EACH_KERNEL(LIST, curve)};   \
  }

namespace cpabe {
CPABE_FOR_EACH_CURVE(BIND)
}
