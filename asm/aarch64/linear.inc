// Additions and subtractions of WORDS limbs, as macros over lists of registers, lowest limb first.

// Loads or stores, two limbs at a time.
.macro move how, base, offset, first, second, others:vararg
    \how    \first, \second, [\base, #\offset]
    .ifnb \others
        move \how, \base, (\offset+16), \others
    .endif
.endm

// Calls `first x, y` on the heads of two lists, and `next x, y` on the other pairs. A macro takes
// only one list, so the other is passed in quotes.
.macro zip first, next, xs, y, ys:vararg
    zip_heads \first, \next, \y, "\ys", \xs
.endm

.macro zip_heads first, next, y, ys, x, xs:vararg
    \first  \x, \y
    .ifnb \xs
        zip \next, \next, "\xs", \ys
    .endif
.endm

// The same, with OPERAND as the second list.
.macro with_operand first, next, xs:vararg
    zip     \first, \next, "\xs", OPERAND
.endm

.irp operation, adds, adcs, subs, sbcs
    .macro \operation\()_into x, y
        \operation \x, \x, \y
    .endm
.endr

.irp operation, subs, sbcs
    .macro \operation\()_over x, y
        \operation \y, \x, \y
    .endm
.endr

.macro keep_if_borrowed x, y
    csel    \x, \x, \y, lo
.endm

.macro load_modulus
    adr     TERM, .Lmodulus
    move    ldp, TERM, 0, OPERAND
.endm

// SUM = a (op) b, from this offset of both.
.macro combine first, next, offset
    move    ldp, A, \offset, SUM
    move    ldp, B, \offset, OPERAND
    with_operand \first\()_into, \next\()_into, SUM
.endm

// From below 2p to below p.
.macro store_reduced offset, limbs:vararg
    load_modulus
    with_operand subs_over, sbcs_over, \limbs
    with_operand keep_if_borrowed, keep_if_borrowed, \limbs
    move    stp, OUT, \offset, \limbs
.endm

// SUM += p and FACTOR.
.macro add_masked_modulus
    load_modulus
    .irp limb, OPERAND
        and     \limb, \limb, FACTOR
    .endr
    with_operand adds_into, adcs_into, SUM
.endm

// Adds p to the result of a subtraction that has just ended, if it borrowed.
.macro store_nonnegative offset
    sbc     FACTOR, xzr, xzr
    add_masked_modulus
    move    stp, OUT, \offset, SUM
.endm

.macro shift_right low, next, others:vararg
    .ifb \next
        lsr     \low, \low, #1
    .else
        extr    \low, \next, \low, #1
        shift_right \next, \others
    .endif
.endm
