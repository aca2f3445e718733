// What a backend supplies for one prime field.
//
// An element is below p, in Montgomery form with R = 2^(64 words). A wide value has twice the
// limbs, is below p R, and stands for its quotient by R. An element of Fp2 = Fp[u] / (u^2 + 1) is
// two of either, and xi = 1 + u. The output may be an input of its own size, except in times_xi.
#pragma once

#include "engine/field/limbs.hpp"

// clang-format off
#define CPABE_FOR_EACH_KERNEL(X, with)                                \
  X(with, Binary, add)                  /* a + b mod p */             \
  X(with, Binary, sub)                  /* a - b mod p */             \
  X(with, Unary, half)                  /* a / 2 mod p */             \
  X(with, Binary, mul)                  /* a b / R mod p */           \
  X(with, Unary, square)                /* a a / R mod p */           \
  X(with, Repeated, square_repeatedly)  /* at least once */           \
  X(with, Binary, mul_wide)             /* a b */                     \
  X(with, Unary, square_wide)           /* a a */                     \
  X(with, Unary, reduce)                /* wide a / R mod p */        \
  X(with, Binary, wide_add)             /* a + b mod p R */           \
  X(with, Binary, wide_sub)             /* a - b mod p R */           \
  X(with, Binary, fp2_add)                                            \
  X(with, Binary, fp2_sub)                                            \
  X(with, Binary, fp2_triple_minus)     /* 3 a - 2 b */               \
  X(with, Binary, fp2_triple_plus)      /* 3 a + 2 b */               \
  X(with, Unary, fp2_times_xi)                                        \
  X(with, Binary, fp2_mul)                                            \
  X(with, Unary, fp2_square)                                          \
  X(with, Binary, fp2_mul_wide)                                       \
  X(with, Unary, fp2_square_wide)                                     \
  X(with, Unary, fp2_reduce)                                          \
  X(with, Binary, fp2_wide_add)                                       \
  X(with, Binary, fp2_wide_sub)                                       \
  X(with, Unary, fp2_wide_times_xi)
// clang-format on

namespace cpabe {

using UnaryKernel = void(Limb* out, const Limb* a);
using BinaryKernel = void(Limb* out, const Limb* a, const Limb* b);
using RepeatedKernel = void(Limb* out, const Limb* a, std::size_t times);
using TwoWayKernel = void(Limb* out, const Limb* a, const Limb* b, const Limb* c, const Limb* d);

#ifdef CPABE_HAS_NEON
inline constexpr bool built_with_neon = true;
#else
inline constexpr bool built_with_neon = false;
#endif

struct Kernels {
// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is being declared
#define CPABE_MEMBER(with, shape, name) shape##Kernel* name;
  CPABE_FOR_EACH_KERNEL(CPABE_MEMBER, )
#undef CPABE_MEMBER

  // Compute a b and c d together. Null unless the backend can do both in the time of one.
  TwoWayKernel *mul_two = nullptr, *mul_two_wide = nullptr;
};

// Fills a table from the static members of `Set` that have the kernels' names.
template <class Set>
constexpr Kernels kernels_from() {
#define CPABE_ENTRY(set, shape, name) set::name,
  return {CPABE_FOR_EACH_KERNEL(CPABE_ENTRY, Set)};
#undef CPABE_ENTRY
}

// Calls a kernel and returns its output. Copy elision builds the result directly in the caller's
// variable, so a formula that assigns each result to a new variable copies nothing.
template <class Result, class Kernel, class... Operands>
Result run_kernel(Kernel* kernel, const Operands&... operands) {
  CPABE_EXPECT((is_in_range(operands) && ...));
  Result result;
  kernel(limbs_of(result), limbs_of(operands)...);
  return result;
}

}  // namespace cpabe
