// The x86-64 kernels of one prime field, for processors with BMI2 and ADX (System V ABI).
// src/engine/field/kernels.hpp gives each one's equation and bounds. The including file defines
// FIELD, WORDS, MODULUS_WORDS and MINUS_INVERSE. 5 p < R must hold, for the accumulator of a
// square.
//
// Every kernel is  void name(Limb* out, const Limb* a[, const Limb* b]).
// No branch and no address depends on an operand.

#define OUT %rdi
#define A %rsi
#define B %rbx    // in products, where mulx needs rdx; in sums b stays in rdx
#define LOW %rax  // a product's lower word, and scratch

#if WORDS == 3
#define SUM %r8, %r9, %r10
#define SAVED_IN_SUMS
#define ACCUMULATOR %rcx, %r8, %r9, %r10
#define SAVED %rbx
#elif WORDS == 4
#define SUM %r8, %r9, %r10, %r11
#define SAVED_IN_SUMS
#define ACCUMULATOR %rcx, %r8, %r9, %r10, %r11
#define SAVED %rbx
#elif WORDS == 6
#define SUM %r8, %r9, %r10, %r11, %rcx, %rbp
#define SAVED_IN_SUMS %rbp
#define ACCUMULATOR %rcx, %r8, %r9, %r10, %r11, %rbp, %r12
#define SAVED %rbx, %rbp, %r12
#elif WORDS == 8
#define SUM %r8, %r9, %r10, %r11, %rcx, %rbp, %r12, %r13
#define SAVED_IN_SUMS %rbp, %r12, %r13
#define ACCUMULATOR %rcx, %r8, %r9, %r10, %r11, %rbp, %r12, %r13, %r14
#define SAVED %rbx, %rbp, %r12, %r13, %r14
#elif WORDS == 9
#define SUM %r8, %r9, %r10, %r11, %rcx, %rbp, %r12, %r13, %r14
#define SAVED_IN_SUMS %rbp, %r12, %r13, %r14
#define ACCUMULATOR %rcx, %r8, %r9, %r10, %r11, %rbp, %r12, %r13, %r14, %r15
#define SAVED %rbx, %rbp, %r12, %r13, %r14, %r15
#elif WORDS == 10
#define SUM %r8, %r9, %r10, %r11, %rcx, %rbp, %r12, %r13, %r14, %r15
#define SAVED_IN_SUMS %rbp, %r12, %r13, %r14, %r15
#define ACCUMULATOR %rcx, %r8, %r9, %r10, %r11, %rbp, %r12, %r13, %r14, %r15, B
#define SAVED %rbx, %rbp, %r12, %r13, %r14, %r15
#define PARKED_B %xmm0  // where B waits while the accumulator has its register
#else
#error "name the registers for this number of words"
#endif

#define JOIN(field, name) SYMBOL(cpabe_##field##_adx_##name)
#define EXPAND(field, name) JOIN(field, name)
#define NAME(name) EXPAND(FIELD, name)

.set SIZE, 8*WORDS
.set WIDE, 2*SIZE
.set TWICE, -SIZE

#include "../object_format.inc"
#include "linear.inc"
#include "rounds.inc"

// Opens a function, and defines end_kernel to close it.
.macro routine name
    .p2align 5
    begin_function \name
    .purgem end_kernel
    .macro end_kernel
        ret
        end_function \name
    .endm
.endm

.macro end_kernel
.endm

// Windows passes arguments in other registers, and has the callee keep rdi and rsi. No kernel uses a
// vector register that it would have to keep.
.macro entry_for_windows name
    .globl  \name\()_win64
    .p2align 5
    .seh_proc \name\()_win64
\name\()_win64:
    push    %rdi
    .seh_pushreg %rdi
    push    %rsi
    .seh_pushreg %rsi
    .seh_endprologue
    mov     %rcx, %rdi
    mov     %rdx, %rsi
    mov     %r8, %rdx
    call    \name
    pop     %rsi
    pop     %rdi
    ret
    .seh_endproc
.endm

.macro kernel name
#ifdef _WIN32
    entry_for_windows \name
#endif
    share   \name
    routine \name
    endbr64  // kernels may be called through pointers; processors without CET ignore this
.endm

.macro save first, others:vararg
    .ifnb \first
        push    \first
        .cfi_adjust_cfa_offset 8
        .cfi_rel_offset \first, 0
        save    \others
    .endif
.endm

.macro restore first, others:vararg
    .ifnb \first
        restore \others
        pop     \first
        .cfi_adjust_cfa_offset -8
        .cfi_restore \first
    .endif
.endm

.macro sum_kernel name
    kernel  \name
    save    SAVED_IN_SUMS
.endm

.macro end_sum_kernel
    restore SAVED_IN_SUMS
    end_kernel
.endm

.macro reserve bytes
    sub     $(\bytes), %rsp
    .cfi_adjust_cfa_offset \bytes
.endm

// A product kernel, and its rounds once more as a routine for the Fp2 kernels. The routine keeps
// OUT, A and B, and expects SAVED to be saved.
.macro product_kernel name, rounds_alone, feed, retire, finish
    kernel  \name
    save    SAVED
    mov     %rdx, B
    rounds  \feed, \retire, \finish
    restore SAVED
    end_kernel
    .ifnb \rounds_alone
        routine \rounds_alone
        rounds  \feed, \retire, \finish
        end_kernel
    .endif
.endm

    read_only_data
    .p2align 6
.Lmodulus:       .quad MODULUS_WORDS
.Lminus_inverse: .quad MINUS_INVERSE
.Lzero:          .quad 0
.Lones:          .quad -1

    .text

// ---- Fp

// The kernel `one` works on an element of Fp, and `both` on the two halves of one of Fp2.
.macro sum_kernels one, both, size, how, first, next, finish
    sum_kernel \one
    \how    \first, \next, \finish, 0, OUT, 0, A, 0, %rdx
    end_sum_kernel
    sum_kernel \both
    \how    \first, \next, \finish, 0, OUT, 0, A, 0, %rdx
    \how    \first, \next, \finish, \size, OUT, \size, A, \size, %rdx
    end_sum_kernel
.endm

sum_kernels NAME(add), NAME(fp2_add), SIZE, combine, add, adc, store_reduced
sum_kernels NAME(sub), NAME(fp2_sub), SIZE, combine, sub, sbb, store_nonnegative
sum_kernels NAME(wide_add), NAME(fp2_wide_add), WIDE, combine_wide, add, adc, store_reduced
sum_kernels NAME(wide_sub), NAME(fp2_wide_sub), WIDE, combine_wide, sub, sbb, store_nonnegative

sum_kernel NAME(half)
    load    0, A, SUM
    chain   add, adc, .Lmodulus, %rip, SUM
    testb   $1, (A)
    chain   cmovz, cmovz, 0, A, SUM
    shift_right SUM
    store   0, OUT, SUM
end_sum_kernel

product_kernel NAME(mul), mul_rounds, feed_product, retire_reduced, finish_reduced
product_kernel NAME(mul_wide), mul_wide_rounds, feed_product, retire_stored, finish_upper_half
product_kernel NAME(reduce), reduce_rounds, feed_wide, retire_reduced, finish_with_upper_half
product_kernel NAME(square), , feed_square, retire_reduced, finish_reduced
product_kernel NAME(square_wide), , feed_square, retire_stored, finish_upper_half

// The third argument is the number of squarings. Between them the value is only kept below 2p.
kernel NAME(square_repeatedly)
    save    SAVED
    mov     %rdx, B
1:  rounds  feed_square, retire_reduced, finish_below_2p
    mov     OUT, A
    dec     B
    jnz     1b
    load    0, OUT, SUM
    store_reduced 0, OUT, SUM
    restore SAVED
end_kernel

#include "fp2.inc"

// GNU_PROPERTY_X86_FEATURE_1_AND: indirect branch tracking, and shadow stacks, which need only that
// every return matches its call.
end_object 0xc0000002, 3
