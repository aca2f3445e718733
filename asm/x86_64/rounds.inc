// Products and Montgomery reduction, round by round, with mulx and the two carry chains of adx.
//
// The accumulator is a list of WORDS + 1 registers: the top limb, then the others from the lowest
// up. A round retires the lowest limb, whose register becomes the next round's top. So shifting the
// accumulator is rotating the list, and costs no instruction.

// limbs += rdx * (the limbs in memory). `high` brings in and takes out a product's upper word.
.macro accumulate offset, base, high, limb, others:vararg
    .ifnb \limb
        adcx    \high, \limb
        mulx    \offset(\base), LOW, \high
        adox    LOW, \limb
        accumulate \offset+8, \base, \high, \others
    .endif
.endm

// accumulator += rdx * (the limbs in memory), leaving out the lowest `skip` of both.
.macro product_round skip, offset, base, top, low, others:vararg
    .if \skip
        product_round (\skip-1), \offset+8, \base, \top, \others
    .else
        xor     %eax, %eax
        mulx    \offset(\base), LOW, \top
        adox    LOW, \low
        accumulate \offset+8, \base, \top, \others
        adcx    .Lzero(%rip), \top
        adox    .Lzero(%rip), \top
    .endif
.endm

.macro first_round_rest offset, base, limb, next, others:vararg
    .ifb \next
        adc     $0, \limb
    .else
        mulx    \offset(\base), LOW, \next
        adc     LOW, \limb
        first_round_rest \offset+8, \base, \next, \others
    .endif
.endm

// accumulator = rdx * (the limbs in memory).
.macro first_round offset, base, top, low, next, others:vararg
    xor     %eax, %eax
    mulx    \offset(\base), \low, \next
    first_round_rest \offset+8, \base, \next, \others, \top
.endm

// accumulator += m p, with m chosen to clear the lowest limb. That limb carries unless it is
// zero, so its register is free for the upper words from the start.
.macro reduction_round top, low, others:vararg
    mov     \low, %rdx
    imul    .Lminus_inverse(%rip), %rdx
    xor     %eax, %eax
    adcx    .Lones(%rip), \low
    mulx    .Lmodulus(%rip), LOW, \low
    accumulate .Lmodulus+8, %rip, \low, \others
    adcx    \low, \top
    adox    .Lzero(%rip), \top
.endm

// ---- What goes into round i

// A * B[i].
.macro feed_product i, accumulator:vararg
#ifdef PARKED_B
    movq    PARKED_B, %rdx
    mov     8*\i(%rdx), %rdx
#else
    mov     8*\i(B), %rdx
#endif
    .if \i
        product_round 0, 0, A, \accumulator
    .else
        first_round 0, A, \accumulator
    .endif
.endm

// A[i] * (A[i] + 2 (the limbs of A above i)), which sums to A^2 with no product made twice.
// TWICE, in the red zone, starts as 2 A; each round mends the two limbs at its lower end.
.macro feed_square i, top, limbs:vararg
    .if \i == 0
        load    0, A, \limbs
        chain   add, adc, 0, A, \limbs
        store   TWICE, %rsp, \limbs
    .endif
    .if \i+1 < WORDS
        mov     8*\i+8(A), LOW
        add     LOW, LOW
        mov     LOW, TWICE+8*\i+8(%rsp)
    .endif
    mov     8*\i(A), %rdx
    mov     %rdx, TWICE+8*\i(%rsp)
    .if \i
        product_round \i, TWICE, %rsp, \top, \limbs
    .else
        first_round TWICE, %rsp, \top, \limbs
    .endif
.endm

// The lower half of the wide value at A, all of it in the first round.
.macro feed_wide i, top, limbs:vararg
    .if \i == 0
        load    0, A, \limbs
    .endif
    xor     \top, \top
.endm

// ---- How round i's lowest limb leaves

.macro retire_reduced i, accumulator:vararg
    reduction_round \accumulator
.endm

.macro retire_stored i, top, low, others:vararg
    mov     \low, 8*\i(OUT)
.endm

// ---- Where the last WORDS limbs go

.macro finish_reduced limbs:vararg
    store_reduced 0, OUT, \limbs
.endm

.macro finish_below_2p limbs:vararg
    store   0, OUT, \limbs
.endm

.macro finish_upper_half limbs:vararg
    store   SIZE, OUT, \limbs
.endm

.macro finish_with_upper_half limbs:vararg
    chain   add, adc, SIZE, A, \limbs
    store_reduced 0, OUT, \limbs
.endm

.macro rounds_from i, feed, retire, finish, top, limbs:vararg
    .if \i < WORDS
        \feed   \i, \top, \limbs
        \retire \i, \top, \limbs
        rounds_from (\i+1), \feed, \retire, \finish, \limbs, \top
    .else
        \finish \limbs
    .endif
.endm

.macro rounds feed, retire, finish
#ifdef PARKED_B
    movq    B, PARKED_B
#endif
    rounds_from 0, \feed, \retire, \finish, ACCUMULATOR
#ifdef PARKED_B
    movq    PARKED_B, B
#endif
.endm
