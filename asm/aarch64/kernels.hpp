// The routines of aarch64/kernels.S, as static members of ArmKernels<Modulus>.
#pragma once

#include "built_curves.hpp"
#include "engine/field/kernels.hpp"

// reduce_once goes from below 2p to below p. engine/field/kernels.hpp and composition.hpp have the
// others.
// clang-format off
#define CPABE_FOR_EACH_ARM_KERNEL(X, curve)                                           \
  X(curve, Binary, add) X(curve, Binary, sub) X(curve, Unary, half)                   \
  X(curve, Binary, wide_add) X(curve, Binary, wide_sub) X(curve, Unary, reduce_once)  \
  X(curve, Binary, plain_add) X(curve, Binary, plain_wide_sub)                        \
  X(curve, Binary, mul_wide) X(curve, Unary, square_wide) X(curve, Unary, reduce)
// clang-format on

namespace cpabe {

template <class Modulus>
struct ArmKernels;

#define CPABE_DECLARE(curve, shape, name) \
  extern "C" [[gnu::visibility("hidden")]] shape##Kernel cpabe_##curve##_arm_##name;
#define CPABE_MEMBER(curve, shape, name) \
  static constexpr shape##Kernel* name = cpabe_##curve##_arm_##name;
#define CPABE_BIND(curve)                                              \
  CPABE_FOR_EACH_ARM_KERNEL(CPABE_DECLARE, curve)                      \
  template <>                                                          \
  struct ArmKernels<curve::BaseModulus> {                              \
    static constexpr std::size_t n = curve::BaseModulus::value.size(); \
    CPABE_FOR_EACH_ARM_KERNEL(CPABE_MEMBER, curve)                     \
  };
CPABE_FOR_EACH_CURVE_WITH_ALL_KERNELS(CPABE_BIND)
#undef CPABE_BIND
#undef CPABE_MEMBER
#undef CPABE_DECLARE

}  // namespace cpabe
