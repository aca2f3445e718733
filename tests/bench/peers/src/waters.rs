//! Baseline: a plain Waters CP-ABE KEM on blst (BLS12-381), AND policies, one thread.
//! Every timed call takes bytes and returns bytes; every point read is subgroup-checked.
//! No caches, no fixed-base tables, no CCA transform. This is the fixed yardstick: the work that
//! it does must not change.
//!
//!   pk  = A (G1), Y = e(P,Q)^alpha (GT)          msk = [alpha]P, A
//!   key = K = [alpha]P + [t]A, L = [t]Q, K_x = [t]H(x)
//!   ct  = C' = [s]Q, C_i = [l_i]A - [r_i]H(x_i), D_i = [r_i]Q, with sum l_i = s
//!   Y^s = e(K,C') * e(-sum C_i, L) * prod e(-K_i, D_i)          (n + 2 pairs)
use blst::*;
use std::{hint::black_box, ptr::null};

const DST: &[u8] = b"WATERS-BENCH-V01-with-BLS12381G1_XMD:SHA-256_SSWU_RO_";
type Secret = [u8; 32];

pub fn random() -> blst_scalar {
    let (mut b, mut s) = ([0u8; 48], blst_scalar::default());
    getrandom::getrandom(&mut b).expect("getrandom");
    unsafe { blst_scalar_from_le_bytes(&mut s, b.as_ptr(), b.len()) };
    s
}
fn sub(a: &blst_scalar, b: &blst_scalar) -> blst_scalar {
    let mut r = blst_scalar::default();
    unsafe { blst_sk_sub_n_check(&mut r, a, b) };
    r
}
pub fn mul1(p: &blst_p1, k: &blst_scalar) -> blst_p1 {
    let mut r = blst_p1::default();
    unsafe { blst_p1_mult(&mut r, p, k.b.as_ptr(), 255) };
    r
}
pub fn mul_q(k: &blst_scalar) -> blst_p2 {
    let mut r = blst_p2::default();
    unsafe { blst_p2_mult(&mut r, blst_p2_generator(), k.b.as_ptr(), 255) };
    r
}
fn add1(a: &blst_p1, b: &blst_p1) -> blst_p1 {
    let mut r = blst_p1::default();
    unsafe { blst_p1_add_or_double(&mut r, a, b) };
    r
}
fn neg1(mut p: blst_p1) -> blst_p1 {
    unsafe { blst_p1_cneg(&mut p, true) };
    p
}
fn proj1(a: &blst_p1_affine) -> blst_p1 {
    let mut r = blst_p1::default();
    unsafe { blst_p1_from_affine(&mut r, a) };
    r
}
pub fn hash(x: &str) -> blst_p1 {
    let mut r = blst_p1::default();
    unsafe {
        blst_hash_to_g1(
            &mut r,
            x.as_ptr(),
            x.len(),
            DST.as_ptr(),
            DST.len(),
            null(),
            0,
        )
    };
    r
}
fn words(f: &mut blst_fp12) -> &mut [u64; 72] {
    unsafe { &mut *(f as *mut blst_fp12 as *mut [u64; 72]) }
}
/// blst has no GT exponentiation: fixed 4-bit window with a masked table scan.
fn gt_pow(y: &blst_fp12, k: &blst_scalar) -> blst_fp12 {
    let mut table = [blst_fp12::default(); 16]; // default is one
    for i in 1..16 {
        table[i] = table[i - 1] * *y;
    }
    let mut r = blst_fp12::default();
    for w in (0..64).rev() {
        let digit = ((k.b[w / 2] >> (w % 2 * 4)) & 15) as usize;
        let mut m = blst_fp12::default();
        for (i, t) in table.iter_mut().enumerate() {
            let mask = black_box(((i == digit) as u64).wrapping_neg());
            for (d, s) in words(&mut m).iter_mut().zip(words(t).iter()) {
                *d ^= (*d ^ s) & mask;
            }
        }
        let p = &raw mut r;
        for _ in 0..4 {
            unsafe { blst_fp12_cyclotomic_sqr(p, p) };
        }
        r *= m;
    }
    r
}
fn kdf(z: &blst_fp12) -> Secret {
    let (b, mut out) = (z.to_bendian(), [0; 32]);
    unsafe { blst_sha256(out.as_mut_ptr(), b.as_ptr(), b.len()) };
    out
}

#[derive(Default)]
struct Writer(Vec<u8>);
impl Writer {
    fn g1(&mut self, p: &blst_p1) {
        let mut b = [0; 48];
        unsafe { blst_p1_compress(b.as_mut_ptr(), p) };
        self.0.extend(b);
    }
    fn g2(&mut self, p: &blst_p2) {
        let mut b = [0; 96];
        unsafe { blst_p2_compress(b.as_mut_ptr(), p) };
        self.0.extend(b);
    }
    fn gt(&mut self, y: &blst_fp12) {
        for c in y.fp6.iter().flat_map(|a| &a.fp2).flat_map(|a| &a.fp) {
            let mut b = [0; 48];
            unsafe { blst_bendian_from_fp(b.as_mut_ptr(), c) };
            self.0.extend(b);
        }
    }
    fn name(&mut self, x: &str) {
        self.0.push(x.len().try_into().expect("attribute too long"));
        self.0.extend(x.as_bytes());
    }
}
struct Reader<'a>(&'a [u8]);
impl<'a> Reader<'a> {
    fn take(&mut self, n: usize) -> Option<&'a [u8]> {
        let (head, rest) = self.0.split_at_checked(n)?;
        self.0 = rest;
        Some(head)
    }
    fn g1(&mut self) -> Option<blst_p1_affine> {
        let (b, mut p) = (self.take(48)?, blst_p1_affine::default());
        unsafe {
            blst_p1_uncompress(&mut p, b.as_ptr()) == BLST_ERROR::BLST_SUCCESS
                && !blst_p1_affine_is_inf(&p)
                && blst_p1_affine_in_g1(&p)
        }
        .then_some(p)
    }
    fn g2(&mut self) -> Option<blst_p2_affine> {
        let (b, mut p) = (self.take(96)?, blst_p2_affine::default());
        unsafe {
            blst_p2_uncompress(&mut p, b.as_ptr()) == BLST_ERROR::BLST_SUCCESS
                && !blst_p2_affine_is_inf(&p)
                && blst_p2_affine_in_g2(&p)
        }
        .then_some(p)
    }
    fn gt(&mut self) -> Option<blst_fp12> {
        let mut y = blst_fp12::default();
        for c in y
            .fp6
            .iter_mut()
            .flat_map(|a| &mut a.fp2)
            .flat_map(|a| &mut a.fp)
        {
            unsafe { blst_fp_from_bendian(c, self.take(48)?.as_ptr()) };
        }
        y.in_group().then_some(y)
    }
    fn name(&mut self) -> Option<&'a [u8]> {
        let n = self.take(1)?[0];
        self.take(n as usize)
    }
}

pub fn setup() -> (Vec<u8>, Vec<u8>) {
    let p = unsafe { &*blst_p1_generator() };
    let (a, alpha_p) = (mul1(p, &random()), mul1(p, &random()));
    let mut aff = blst_p1_affine::default();
    unsafe { blst_p1_to_affine(&mut aff, &alpha_p) };
    let y = blst_fp12::miller_loop(unsafe { &*blst_p2_affine_generator() }, &aff).final_exp();
    let (mut pk, mut msk) = (Writer::default(), Writer::default());
    pk.g1(&a);
    pk.gt(&y);
    msk.g1(&alpha_p);
    msk.g1(&a);
    (pk.0, msk.0)
}
pub fn keygen(msk: &[u8], attrs: &[String]) -> Option<Vec<u8>> {
    let mut r = Reader(msk);
    let (alpha_p, a) = (proj1(&r.g1()?), proj1(&r.g1()?));
    let (t, mut w) = (random(), Writer::default());
    w.g1(&add1(&alpha_p, &mul1(&a, &t)));
    w.g2(&mul_q(&t));
    for x in attrs {
        w.name(x);
        w.g1(&mul1(&hash(x), &t));
    }
    Some(w.0)
}
pub fn encrypt(pk: &[u8], all_of: &[String]) -> Option<(Vec<u8>, Secret)> {
    let mut r = Reader(pk);
    let (a, y) = (proj1(&r.g1()?), r.gt()?);
    let (s, mut w) = (random(), Writer::default());
    w.g2(&mul_q(&s));
    let mut rest = s.clone();
    for (i, x) in all_of.iter().enumerate() {
        let share = if i + 1 == all_of.len() {
            rest.clone()
        } else {
            random()
        };
        rest = sub(&rest, &share);
        let ri = random();
        w.name(x);
        w.g1(&add1(&mul1(&a, &share), &neg1(mul1(&hash(x), &ri))));
        w.g2(&mul_q(&ri));
    }
    Some((w.0, kdf(&gt_pow(&y, &s))))
}
pub fn decrypt(key: &[u8], ct: &[u8]) -> Option<Secret> {
    let (mut kr, mut cr) = (Reader(key), Reader(ct));
    let (mut ps, l) = (vec![kr.g1()?], kr.g2()?);
    let mut held = std::collections::HashMap::new();
    while !kr.0.is_empty() {
        held.insert(kr.name()?, kr.take(48)?); // decoded only if used
    }
    let (mut qs, mut sum) = (vec![cr.g2()?], blst_p1::default());
    while !cr.0.is_empty() {
        let mut kx = Reader(held.get(cr.name()?)?).g1()?;
        let y = &raw mut kx.y;
        unsafe { blst_fp_cneg(y, y, true) };
        sum = add1(&sum, &proj1(&cr.g1()?));
        ps.push(kx);
        qs.push(cr.g2()?);
    }
    if unsafe { blst_p1_is_inf(&sum) } {
        return None;
    }
    let mut c = blst_p1_affine::default();
    unsafe { blst_p1_to_affine(&mut c, &neg1(sum)) };
    ps.push(c);
    qs.push(l);
    let mut f = blst_fp12::default();
    unsafe {
        blst_miller_loop_n(
            &mut f,
            [qs.as_ptr(), null()].as_ptr(),
            [ps.as_ptr(), null()].as_ptr(),
            ps.len(),
        )
    };
    Some(kdf(&f.final_exp()))
}
