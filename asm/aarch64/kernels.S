// The AArch64 kernels of one prime field, with mul and umulh (AAPCS64). kernels.hpp lists
// them. The including file defines FIELD, WORDS, MODULUS_WORDS and MINUS_INVERSE; 4 p < R.
//
// Every kernel is  void name(Limb* out, const Limb* a[, const Limb* b]).
// No branch and no address depends on an operand.

#define OUT x0
#define A x1
#define B x2       // in a reduction, -1 / p
#define FACTOR x3  // a round's multiplier, or a mask
#define TERM x4    // half of a product, or an address
#define TOP x5     // with SUM, the first round's accumulator

#if WORDS == 4
#define SUM x6, x7, x8, x9
#define OPERAND x10, x11, x12, x13
#define SAVED
#elif WORDS == 6
#define SUM x6, x7, x8, x9, x10, x11
#define OPERAND x12, x13, x14, x15, x16, x17
#define SAVED
#elif WORDS == 8
#define SUM x6, x7, x8, x9, x10, x11, x12, x13
#define OPERAND x14, x15, x16, x17, x19, x20, x21, x22
#define SAVED x19, x20, x21, x22
#elif WORDS == 10
#define SUM x6, x7, x8, x9, x10, x11, x12, x13, x14, x15
#define OPERAND x16, x17, x19, x20, x21, x22, x23, x24, x25, x26
#define SAVED x19, x20, x21, x22, x23, x24, x25, x26
#else
#error "name the registers for this number of words"
#endif

#define JOIN(field, name) SYMBOL(cpabe_##field##_arm_##name)
#define EXPAND(field, name) JOIN(field, name)
#define NAME(name) EXPAND(FIELD, name)

.set SIZE, 8*WORDS

#include "../object_format.inc"
#include "linear.inc"
#include "rounds.inc"

.macro save first, second, others:vararg
    .ifnb \first
        stp     \first, \second, [sp, #-16]!
        .cfi_adjust_cfa_offset 16
        .cfi_rel_offset \first, 0
        .cfi_rel_offset \second, 8
        save    \others
    .endif
.endm

.macro restore first, second, others:vararg
    .ifnb \first
        restore \others
        ldp     \first, \second, [sp], #16
        .cfi_adjust_cfa_offset -16
        .cfi_restore \first
        .cfi_restore \second
    .endif
.endm

.macro end_kernel
.endm

// Opens a function, and defines end_kernel to close it.
.macro kernel name
    share   \name
    .p2align 4
    begin_function \name
    hint    #34  // bti c, in the spelling that assemblers for ARMv8.0 accept
    save    SAVED
    .purgem end_kernel
    .macro end_kernel
        restore SAVED
        ret
        end_function \name
    .endm
.endm

    .text
    .p2align 4
.Lmodulus:       .quad MODULUS_WORDS
.Lminus_inverse: .quad MINUS_INVERSE

kernel NAME(add)
    combine adds, adcs, 0
    store_reduced 0, SUM
end_kernel

kernel NAME(sub)
    combine subs, sbcs, 0
    store_nonnegative 0
end_kernel

kernel NAME(plain_add)
    combine adds, adcs, 0
    move    stp, OUT, 0, SUM
end_kernel

// Only the upper half of a wide sum is corrected, so the modulus is p R.
kernel NAME(wide_add)
    combine adds, adcs, 0
    move    stp, OUT, 0, SUM
    combine adcs, adcs, SIZE
    store_reduced SIZE, SUM
end_kernel

kernel NAME(wide_sub)
    combine subs, sbcs, 0
    move    stp, OUT, 0, SUM
    combine sbcs, sbcs, SIZE
    store_nonnegative SIZE
end_kernel

kernel NAME(plain_wide_sub)
    combine subs, sbcs, 0
    move    stp, OUT, 0, SUM
    combine sbcs, sbcs, SIZE
    move    stp, OUT, SIZE, SUM
end_kernel

kernel NAME(reduce_once)
    move    ldp, A, 0, SUM
    store_reduced 0, SUM
end_kernel

kernel NAME(half)
    move    ldp, A, 0, SUM
    ldr     FACTOR, [A]
    sbfx    FACTOR, FACTOR, #0, #1
    add_masked_modulus
    shift_right SUM
    move    stp, OUT, 0, SUM
end_kernel

kernel NAME(mul_wide)
    move    ldp, A, 0, OPERAND
    rounds  0, product_round, store_upper_half, TOP, SUM
end_kernel

kernel NAME(square_wide)
    move    ldp, A, 0, OPERAND
    with_operand adds_into, adcs_into, OPERAND
    rounds  0, square_round, store_upper_half, TOP, SUM
end_kernel

kernel NAME(reduce)
    load_modulus
    ldr     B, .Lminus_inverse
    move    ldp, A, 0, SUM
    rounds  0, reduction_round, add_upper_half, TOP, SUM
end_kernel

// GNU_PROPERTY_AARCH64_FEATURE_1_AND: BTI, pointer authentication and guarded control stacks. The
// last two need no code, because no kernel makes a call or stores its return address.
end_object 0xc0000000, 7
