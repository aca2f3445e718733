// Products and Montgomery reduction, round by round.
//
// The accumulator is a list of WORDS + 1 registers: the top limb, then the others from the lowest
// up. A round retires the lowest limb, whose register becomes the next round's top. There is one
// carry flag, so a round adds the lower words of its products in one pass and the upper words in
// another.

.irp multiply, mul, umulh
    .irp add, adds, adcs
        .macro \multiply\()_\add limb, operand
            \multiply TERM, \operand, FACTOR
            \add    \limb, \limb, TERM
        .endm
    .endr
.endr

.macro mul_alone limb, operand
    mul     \limb, \operand, FACTOR
.endm

// The multiple of p makes the lowest limb zero, so it carries unless it was zero already.
.macro carry_of_clearing limb, operand
    cmp     \limb, #1
.endm

// accumulator += FACTOR * operands. `first` and `next` take in the lower words.
.macro round first, next, operands, top, low, others:vararg
    .ifb \others
        zip     \first, \next, "\low", \operands
        adc     \top, xzr, xzr
        zip     umulh_adds, umulh_adcs, "\top", \operands
    .else
        zip     \first, \next, "\low, \others", \operands
        .ifc \first, mul_alone
            mov     \top, xzr
        .else
            adc     \top, xzr, xzr
        .endif
        zip     umulh_adds, umulh_adcs, "\others, \top", \operands
    .endif
.endm

.macro round_of_operands first, next, accumulator, operands:vararg
    round   \first, \next, "\operands", \accumulator
.endm

.macro round_of_product i, accumulator, operands:vararg
    .if \i
        round_of_operands mul_adds, mul_adcs, "\accumulator", \operands
    .else
        round_of_operands mul_alone, mul_alone, "\accumulator", \operands
    .endif
.endm

// A * B[i].
.macro product_round i, top, low, others:vararg
    ldr     FACTOR, [B, #8*\i]
    round_of_product \i, "\top, \low, \others", OPERAND
    str     \low, [OUT, #8*\i]
.endm

// A[i] * (A[i] + 2 (the limbs of A above i)), which sums to A^2 with no product made twice.
// OPERAND starts as 2 A; each round drops a limb from it, and mends the two at its lower end.
.macro square_round i, top, low, others:vararg
    square_round_above \i, \i, \top, "\low, \others", OPERAND
    str     \low, [OUT, #8*\i]
.endm

.macro square_round_above i, skip, top, limbs, own, next, operands:vararg
    .if \skip
        drop_limb \i, (\skip-1), \top, "\next, \operands", \limbs
    .else
        ldr     FACTOR, [A, #8*\i]
        .ifb \next
            round_of_product \i, "\top, \limbs", FACTOR
        .else
            ldr     \next, [A, #8*\i+8]
            lsl     \next, \next, #1
            round_of_product \i, "\top, \limbs", FACTOR, \next, \operands
        .endif
    .endif
.endm

.macro drop_limb i, skip, top, operands, low, others:vararg
    square_round_above \i, \skip, \top, "\others", \operands
.endm

// accumulator += m p, with m chosen to clear the lowest limb. OPERAND holds p.
.macro reduction_round i, top, low, others:vararg
    mul     FACTOR, \low, B
    round_of_operands carry_of_clearing, mul_adcs, "\top, \low, \others", OPERAND
.endm

.macro store_upper_half limbs:vararg
    move    stp, OUT, SIZE, \limbs
.endm

.macro add_upper_half limbs:vararg
    move    ldp, A, SIZE, OPERAND
    with_operand adds_into, adcs_into, \limbs
    store_reduced 0, \limbs
.endm

.macro rounds i, step, finish, top, limbs:vararg
    .if \i < WORDS
        \step   \i, \top, \limbs
        rounds  (\i+1), \step, \finish, \limbs, \top
    .else
        \finish \limbs
    .endif
.endm
