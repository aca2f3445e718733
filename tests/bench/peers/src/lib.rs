//! The peers' operations by name, for the C++ benchmark to interleave with ours.
mod waters;

use blst::*;
use mcl_rust::{CurveType, G1, G2, GT};
use std::ffi::{c_char, CStr};
use std::{hint::black_box, ptr::null};

type Operation = Box<dyn FnMut()>;

extern "C" {
    // mcl's C interface; the crate links it but does not wrap it.
    fn mclBn_millerLoopVec(z: *mut GT, x: *const G1, y: *const G2, n: usize);
}

fn timed<T>(mut work: impl FnMut() -> T + 'static) -> Operation {
    Box::new(move || drop(black_box(work())))
}

fn baseline(step: &str, count: usize) -> Option<Operation> {
    let names: Vec<String> = (0..count).map(|i| format!("attr{i:03}")).collect();
    let (public, master) = waters::setup();
    let key = waters::keygen(&master, &names)?;
    let (capsule, secret) = waters::encrypt(&public, &names)?;
    assert_eq!(waters::decrypt(&key, &capsule), Some(secret));
    match step {
        "keygen" => Some(timed(move || waters::keygen(&master, &names))),
        "encapsulate" => Some(timed(move || waters::encrypt(&public, &names))),
        "decapsulate" => Some(timed(move || waters::decrypt(&key, &capsule))),
        _ => None,
    }
}

fn blst_pairings(count: usize) -> Operation {
    let (mut ps, mut qs) = (
        vec![blst_p1_affine::default(); count],
        vec![blst_p2_affine::default(); count],
    );
    for (i, (p, q)) in ps.iter_mut().zip(&mut qs).enumerate() {
        unsafe {
            blst_p1_to_affine(p, &waters::hash(&i.to_string()));
            blst_p2_to_affine(q, &waters::mul_q(&waters::random()));
        }
    }
    if count == 1 {
        return timed(move || blst_fp12::miller_loop(&qs[0], &ps[0]).final_exp());
    }
    timed(move || {
        let mut f = blst_fp12::default();
        unsafe {
            blst_miller_loop_n(
                &mut f,
                [qs.as_ptr(), null()].as_ptr(),
                [ps.as_ptr(), null()].as_ptr(),
                count,
            )
        };
        f.final_exp()
    })
}

type HashTo<P> = unsafe extern "C" fn(*mut P, *const u8, usize, *const u8, usize, *const u8, usize);

fn blst_hash<P: Default + 'static>(hash: HashTo<P>) -> Operation {
    let (text, tag) = ([7u8; 16], b"cpabe/speed");
    timed(move || {
        let mut point = P::default();
        unsafe {
            hash(
                &mut point,
                text.as_ptr(),
                text.len(),
                tag.as_ptr(),
                tag.len(),
                null(),
                0,
            )
        };
        point
    })
}

fn blst_operation(name: &str, count: usize) -> Option<Operation> {
    let (p, k) = (waters::hash("base"), waters::random());
    let q = waters::mul_q(&waters::random());
    match name {
        "pairing" => Some(blst_pairings(count)),
        "g1-multiply" => Some(timed(move || waters::mul1(&p, &k))),
        "g2-multiply" => Some(timed(move || {
            let mut product = blst_p2::default();
            unsafe { blst_p2_mult(&mut product, &q, k.b.as_ptr(), 255) };
            product
        })),
        "g1-hash" => Some(blst_hash(blst_hash_to_g1)),
        "g2-hash" => Some(blst_hash(blst_hash_to_g2)),
        _ => None,
    }
}

/// mcl has one curve at a time, so only operations on the same one may be used together.
fn mcl_pairings(curve: CurveType, count: usize) -> Operation {
    assert!(mcl_rust::init(curve));
    let (mut ps, mut qs) = (vec![G1::zero(); count], vec![G2::zero(); count]);
    for (i, (p, q)) in ps.iter_mut().zip(&mut qs).enumerate() {
        assert!(p.set_hash_of(&i.to_be_bytes()) && q.set_hash_of(&i.to_be_bytes()));
    }
    timed(move || {
        let (mut f, mut value) = (GT::zero(), GT::zero());
        if count == 1 {
            mcl_rust::pairing(&mut value, &ps[0], &qs[0]);
        } else {
            unsafe { mclBn_millerLoopVec(&mut f, ps.as_ptr(), qs.as_ptr(), count) };
            mcl_rust::final_exp(&mut value, &f);
        }
        value
    })
}

/// Null for an unknown one.
///
/// # Safety
/// `peer` and `name` are C strings.
#[no_mangle]
pub unsafe extern "C" fn peer_prepare(
    peer: *const c_char,
    name: *const c_char,
    count: usize,
) -> *mut Operation {
    let name = CStr::from_ptr(name).to_string_lossy();
    let operation = match &*CStr::from_ptr(peer).to_string_lossy() {
        "baseline" => baseline(&name, count),
        "blst" => blst_operation(&name, count),
        "mcl" => Some(mcl_pairings(CurveType::BLS12_381, count)),
        "mcl-bn254" => Some(mcl_pairings(CurveType::BN254, count)),
        _ => None,
    };
    operation.map_or(std::ptr::null_mut(), |found| Box::into_raw(Box::new(found)))
}

/// # Safety
/// `operation` is from `peer_prepare`.
#[no_mangle]
pub unsafe extern "C" fn peer_run(operation: *mut Operation) {
    (*operation)();
}
