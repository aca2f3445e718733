// Additions and subtractions of WORDS limbs, as macros over a list of registers, lowest limb first.
// A memory operand is an offset and a base register.

// Applies `first` to the lowest limb and `next` to the others, with a source in memory.
.macro chain first, next, offset, base, low, others:vararg
    \first  \offset(\base), \low
    .ifnb \others
        chain \next, \next, \offset+8, \base, \others
    .endif
.endm

.macro load offset, base, limbs:vararg
    chain   mov, mov, \offset, \base, \limbs
.endm

.macro store offset, base, low, others:vararg
    mov     \low, \offset(\base)
    .ifnb \others
        store \offset+8, \base, \others
    .endif
.endm

// Adds p to the result of a subtraction that has just ended, if it borrowed. LOW is zero or takes
// p's limbs in turn, as the zero flag says; adcx leaves that flag alone.
.macro make_nonnegative limbs:vararg
    sbb     LOW, LOW
    test    LOW, LOW
    .set    .Lat, 0
    .irp limb, \limbs
        cmovnz  .Lmodulus+.Lat(%rip), LOW
        adcx    LOW, \limb
        .set    .Lat, .Lat+8
    .endr
.endm

// From below 2p to below p.
.macro make_reduced limbs:vararg
    chain   sub, sbb, .Lmodulus, %rip, \limbs
    make_nonnegative \limbs
.endm

.macro store_nonnegative offset, base, limbs:vararg
    make_nonnegative \limbs
    store   \offset, \base, \limbs
.endm

.macro store_reduced offset, base, limbs:vararg
    make_reduced \limbs
    store   \offset, \base, \limbs
.endm

// out = a (op) b, where `finish` is one of the three ways to store.
.macro combine first, next, finish, out, out_base, a, a_base, b, b_base
    load    \a, \a_base, SUM
    chain   \first, \next, \b, \b_base, SUM
    \finish \out, \out_base, SUM
.endm

// The same on 2 WORDS limbs. Only the upper half is corrected, so the modulus is p R.
.macro combine_wide first, next, finish, out, out_base, a, a_base, b, b_base
    combine \first, \next, store, \out, \out_base, \a, \a_base, \b, \b_base
    combine \next, \next, \finish, \out+SIZE, \out_base, \a+SIZE, \a_base, \b+SIZE, \b_base
.endm

.macro shift_right low, next, others:vararg
    .ifb \next
        shr     $1, \low
    .else
        shrd    $1, \next, \low
        shift_right \next, \others
    .endif
.endm
