// The products of Fp2 = Fp[u] / (u^2 + 1), built on the round routines of kernels.S.

// (a0 + a1 u)(1 + u) = (a0 - a1) + (a0 + a1) u.
.macro times_xi_kernel name, size, how
    sum_kernel \name
    \how    sub, sbb, store_nonnegative, 0, OUT, 0, A, \size, A
    \how    add, adc, store_reduced, \size, OUT, 0, A, \size, A
    end_sum_kernel
.endm

times_xi_kernel NAME(fp2_times_xi), SIZE, combine
times_xi_kernel NAME(fp2_wide_times_xi), WIDE, combine_wide

.macro double low, others:vararg
    add     \low, \low
    .irp limb, \others
        adc     \limb, \limb
    .endr
.endm

// 2 (a - b) + a or 2 (a + b) + a, with the sum kept in registers.
.macro triple_kernel name, first, next, correct
    sum_kernel \name
    .irp at, 0, SIZE
        load    \at, A, SUM
        chain   \first, \next, \at, %rdx, SUM
        \correct SUM
        double  SUM
        make_reduced SUM
        chain   add, adc, \at, A, SUM
        store_reduced \at, OUT, SUM
    .endr
    end_sum_kernel
.endm

triple_kernel NAME(fp2_triple_minus), sub, sbb, make_nonnegative
triple_kernel NAME(fp2_triple_plus), add, adc, make_reduced

.macro advance bytes, pointers:vararg
    .irp pointer, \pointers
        add     $(\bytes), \pointer
    .endr
.endm

// Karatsuba: a0 b0 - a1 b1 + ((a0 + a1)(b0 + b1) - a0 b0 - a1 b1) u. The sums are not reduced, so
// the second coefficient is exact and never negative.
.set SUM_A, 0
.set SUM_B, SIZE
.set A1_B1, WIDE
.set KEPT_OUT, 2*WIDE
kernel NAME(fp2_mul_wide)
    save    SAVED
    reserve 2*WIDE+8
    mov     %rdx, B
    mov     OUT, KEPT_OUT(%rsp)
    combine add, adc, store, SUM_A, %rsp, 0, A, SIZE, A
    combine add, adc, store, SUM_B, %rsp, 0, B, SIZE, B
    call    mul_wide_rounds
    advance SIZE, A, B
    lea     A1_B1(%rsp), OUT
    call    mul_wide_rounds
    mov     KEPT_OUT(%rsp), OUT
    advance WIDE, OUT
    lea     SUM_A(%rsp), A
    lea     SUM_B(%rsp), B
    call    mul_wide_rounds
    // Both carry chains at once: x - y - z is the complement of (the complement of x) + y + z.
    xor     %eax, %eax
    .set    .Lat, 0
    .rept 2*WORDS
        mov     .Lat(OUT), LOW
        not     LOW
        adcx    .Lat-WIDE(OUT), LOW
        adox    .Lat+A1_B1(%rsp), LOW
        not     LOW
        mov     LOW, .Lat(OUT)
        .set    .Lat, .Lat+8
    .endr
    combine_wide sub, sbb, store_nonnegative, -WIDE, OUT, -WIDE, OUT, A1_B1, %rsp
    reserve -2*WIDE-8
    restore SAVED
end_kernel

kernel NAME(fp2_reduce)
    save    SAVED
    call    reduce_rounds
    advance SIZE, OUT
    advance WIDE, A
    call    reduce_rounds
    restore SAVED
end_kernel

kernel NAME(fp2_mul)
    save    OUT
    reserve 2*WIDE
    mov     %rsp, OUT
    call    NAME(fp2_mul_wide)
    mov     2*WIDE(%rsp), OUT
    mov     %rsp, A
    call    NAME(fp2_reduce)
    reserve -2*WIDE
    restore OUT
end_kernel

// (a0 + a1)(a0 - a1 + p) + 2 a0 a1 u. Every factor is below 2p, and 4 p^2 < p R.
.set PLUS, 0
.set MINUS, SIZE
.set DOUBLED, 2*SIZE
.macro square_kernel name, size, routine
    kernel  \name
    save    SAVED
    reserve 3*SIZE
    combine add, adc, store, DOUBLED, %rsp, 0, A, 0, A
    combine add, adc, store, PLUS, %rsp, 0, A, SIZE, A
    load    0, A, SUM
    chain   add, adc, .Lmodulus, %rip, SUM
    chain   sub, sbb, SIZE, A, SUM
    store   MINUS, %rsp, SUM
    advance \size, OUT
    advance SIZE, A
    lea     DOUBLED(%rsp), B
    call    \routine
    advance -\size, OUT
    lea     PLUS(%rsp), A
    lea     MINUS(%rsp), B
    call    \routine
    reserve -3*SIZE
    restore SAVED
    end_kernel
.endm

square_kernel NAME(fp2_square), SIZE, mul_rounds
square_kernel NAME(fp2_square_wide), WIDE, mul_wide_rounds
