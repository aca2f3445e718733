// What a backend supplies for one prime field.
//
// An element is below p, in Montgomery form with R = 2^(64 words). A wide value has twice the
// limbs, is below p R, and stands for its quotient by R. An element of Fp2 = Fp[u] / (u^2 + 1) is
// two of either, and xi = 1 + u. The output may be an input of its own size, except in times_xi.
#pragma once

#include "field/limbs.hpp"

// clang-format off
#define CPABE_FOR_EACH_KERNEL(X)                                \
  X(Binary, add)               /* a + b mod p */                \
  X(Binary, sub)               /* a - b mod p */                \
  X(Unary, half)               /* a / 2 mod p */                \
  X(Binary, mul)               /* a b / R mod p */              \
  X(Unary, square)             /* a a / R mod p */              \
  X(Repeated, square_repeatedly) /* at least once */            \
  X(Binary, mul_wide)          /* a b */                        \
  X(Unary, square_wide)        /* a a */                        \
  X(Unary, reduce)             /* wide a / R mod p */           \
  X(Binary, wide_add)          /* a + b mod p R */              \
  X(Binary, wide_sub)          /* a - b mod p R */              \
  X(Binary, fp2_add)                                            \
  X(Binary, fp2_sub)                                            \
  X(Binary, fp2_triple_minus)  /* 3 a - 2 b */                  \
  X(Binary, fp2_triple_plus)   /* 3 a + 2 b */                  \
  X(Unary, fp2_times_xi)                                        \
  X(Binary, fp2_mul)                                            \
  X(Unary, fp2_square)                                          \
  X(Binary, fp2_mul_wide)                                       \
  X(Unary, fp2_square_wide)                                     \
  X(Unary, fp2_reduce)                                          \
  X(Binary, fp2_wide_add)                                       \
  X(Binary, fp2_wide_sub)                                       \
  X(Unary, fp2_wide_times_xi)
// clang-format on

namespace cpabe {

using UnaryKernel = void(Limb* out, const Limb* a);
using BinaryKernel = void(Limb* out, const Limb* a, const Limb* b);
using RepeatedKernel = void(Limb* out, const Limb* a, std::size_t times);

struct Kernels {
// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is being declared
#define CPABE_MEMBER(shape, name) shape##Kernel* name;
  CPABE_FOR_EACH_KERNEL(CPABE_MEMBER)
#undef CPABE_MEMBER
};

// Returns a kernel's output. The compiler builds it in the caller's own variable, so a formula
// that names each result once copies nothing.
template <class Result, class Kernel, class... Operands>
Result run_kernel(Kernel* kernel, const Operands&... operands) {
  Result result;
  kernel(limbs_of(result), limbs_of(operands)...);
  return result;
}

}  // namespace cpabe
