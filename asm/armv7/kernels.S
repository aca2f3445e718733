// The integer unit's share of the neon backend on ARMv7 (Thumb-2, AAPCS): the sums, and the
// products that have no partner for the other lane. ../arm_kernels.hpp lists them. The including
// file defines FIELD, WORDS, MODULUS_WORDS and MINUS_INVERSE; WORDS is even and 4 p < R.
//
// Every kernel is  void name(Limb* out, const Limb* a[, const Limb* b]). A pass moves four limbs at
// a time and leaves its pointers past their ends. No branch and no address depends on an operand.

#define OUT r0
#define A r1
#define B r2
#define XS {r3, r4, r5, r6}
#define YS {r7, r8, r12, lr}
#define MASK r9
#define FACTOR r9  // a round's multiplier
#define CARRY r10
#define NEXT r11   // what a round's multiplier comes from

#define JOIN(field, name) cpabe_##field##_arm_##name
#define EXPAND(field, name) JOIN(field, name)
#define NAME(name) EXPAND(FIELD, name)

    .syntax unified
    .thumb
    .set SIZE, 8*WORDS

.macro end_kernel
.endm

// Opens a function, and defines end_kernel to close it.
.macro kernel name, last_saved=r9
    .globl  \name
    .hidden \name
    .type   \name, %function
    .p2align 2
    .thumb_func
\name:
    push    {r4-\last_saved, lr}
    .purgem end_kernel
    .macro end_kernel
        pop     {r4-\last_saved, pc}
        .size   \name, . - \name
    .endm
.endm

.macro block first, next, masked
    ldmia   A!, XS
    ldmia   B!, YS
    .if \masked
        .irp limb, r7, r8, r12, lr
            and     \limb, \limb, MASK
        .endr
    .endif
    \first  r3, r3, r7
    \next   r4, r4, r8
    \next   r5, r5, r12
    \next   r6, r6, lr
    stmia   OUT!, XS
.endm

// out = a (op) b over this many bytes, with b cut by MASK if `masked`.
.macro pass first, next, bytes, masked=0
    block   \first, \next, \masked
    .rept \bytes/16 - 1
        block   \next, \next, \masked
    .endr
.endm

.macro point_at_modulus
    movw    B, #:lower16:(.Lmodulus - (.Lhere\@ + 4))
    movt    B, #:upper16:(.Lmodulus - (.Lhere\@ + 4))
.Lhere\@:
    add     B, pc
.endm

// Makes the element just written the next pass's input and output.
.macro rewind
    sub     OUT, OUT, #SIZE
    mov     A, OUT
.endm

// Adds p to the result of a subtraction that has just ended, if it borrowed.
.macro make_nonnegative
    sbc     MASK, r3, r3
    rewind
    point_at_modulus
    pass    adds, adcs, SIZE, 1
.endm

// From below 2p at A to below p at OUT.
.macro make_reduced
    point_at_modulus
    pass    subs, sbcs, SIZE
    make_nonnegative
.endm

// Only the upper half of a wide sum is corrected, so the modulus is p R.
.macro sum_kernels plus, minus, bytes
    kernel  \plus
    pass    adds, adcs, \bytes
    rewind
    make_reduced
    end_kernel

    kernel  \minus
    pass    subs, sbcs, \bytes
    make_nonnegative
    end_kernel
.endm

    .text
    .p2align 3
.Lmodulus: .quad MODULUS_WORDS

sum_kernels NAME(add), NAME(sub), SIZE
sum_kernels NAME(wide_add), NAME(wide_sub), 2*SIZE

kernel NAME(plain_add)
    pass    adds, adcs, SIZE
end_kernel

kernel NAME(plain_wide_sub)
    pass    subs, sbcs, 2*SIZE
end_kernel

kernel NAME(reduce_once)
    make_reduced
end_kernel

// The even sum is below 2p, so it leaves the carry clear; rrx shifts it down from the top.
kernel NAME(half)
    ldr     MASK, [A]
    sbfx    MASK, MASK, #0, #1
    point_at_modulus
    pass    adds, adcs, SIZE, 1
    .rept SIZE/16
        ldmdb   OUT!, XS
        .irp limb, r6, r5, r4, r3
            rrxs    \limb, \limb
        .endr
        stmia   OUT, XS
    .endr
end_kernel

// Adds FACTOR times the element at B to that at OUT, and stores the limb above it. Then OUT is one
// limb further on than it was, and B is where it was. umaal cannot overflow.
.macro round first=0
    mov     CARRY, #0
    .rept SIZE/16
        .if \first
            .irp limb, r3, r4, r5, r6
                mov     \limb, #0
            .endr
        .else
            ldmia   OUT, XS
        .endif
        ldmia   B!, YS
        umaal   r3, CARRY, r7, FACTOR
        umaal   r4, CARRY, r8, FACTOR
        umaal   r5, CARRY, r12, FACTOR
        umaal   r6, CARRY, lr, FACTOR
        stmia   OUT!, XS
    .endr
    str     CARRY, [OUT], #4-SIZE
    sub     B, B, #SIZE
.endm

kernel NAME(mul_wide), r11
    add     NEXT, A, #SIZE
    ldr     FACTOR, [A], #4
    round   1
1:  ldr     FACTOR, [A], #4
    round
    cmp     A, NEXT
    bne     1b
end_kernel

kernel NAME(square_wide), r10
    mov     B, A
    bl      NAME(mul_wide)
end_kernel

// The lower half is copied to the stack, and moves up through it as the rounds clear its limbs.
kernel NAME(reduce), r11
    push    {OUT}
    sub     sp, sp, #2*SIZE
    mov     OUT, sp
    .rept SIZE/16
        ldmia   A!, XS
        stmia   OUT!, XS
    .endr
    mov     OUT, sp
    movw    NEXT, #MINUS_INVERSE & 0xffff
    movt    NEXT, #(MINUS_INVERSE >> 16) & 0xffff
    point_at_modulus
1:  ldr     FACTOR, [OUT]
    mul     FACTOR, FACTOR, NEXT
    round
    add     r3, sp, #SIZE
    cmp     OUT, r3
    bne     1b
    mov     B, OUT
    ldr     OUT, [sp, #2*SIZE]
    pass    adds, adcs, SIZE
    rewind
    make_reduced
    add     sp, sp, #2*SIZE+4
end_kernel

    .section .note.GNU-stack, "", %progbits
