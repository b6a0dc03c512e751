// Plain Rust, with its contracts and proofs in attributes.
#![feature(proc_macro_hygiene)]
use vstd::prelude::*;

#[verus_spec(out =>
    ensures
        out.len() == xs.len(),
        forall|k: int| 0 <= k < xs.len() ==> out[k] == xs[k] / 2,
)]
fn halves(xs: &Vec<u8>) -> Vec<u8> {
    let mut out: Vec<u8> = Vec::new();
    #[verus_spec(
        invariant
            out.len() == i,
            forall|k: int| 0 <= k < i ==> out[k] == xs[k] / 2,
    )]
    for i in 0..xs.len() {
        out.push(xs[i] / 2);
    }
    out
}

#[verus_spec(small =>
    ensures
        forall|k: int| 0 <= k < small.len() ==> small[k] < 10,
)]
fn below_ten(xs: &Vec<u8>) -> Vec<u8> {
    let mut kept: Vec<u8> = Vec::new();
    #[verus_spec(walk =>
        invariant
            forall|k: int| 0 <= k < kept.len() ==> kept[k] < 10,
    )]
    for i in 0..xs.len() {
        if coin() && xs[i] < 10 {
            kept.push(xs[i]);
        }
    }
    kept
}

#[verus_verify(external_body)]
fn coin() -> bool {
    true
}

#[verus_spec(out =>
    ensures
        out@ == xs@,
)]
fn copied(xs: &Vec<u8>) -> Vec<u8> {
    let mut out: Vec<u8> = Vec::new();
    let mut i: usize = 0;
    #[verus_spec(
        invariant
            i <= xs.len(),
            out@ =~= xs@.subrange(0, i as int),
        decreases xs.len() - i,
    )]
    while i < xs.len() {
        out.push(xs[i]);
        i += 1;
    }
    proof! { assert(out@ =~= xs@); }
    out
}

#[verus_spec]
fn declared(v: &mut Vec<u8>, odd: bool) {
    proof_decl! { let ghost start = v@; }
    if odd {
        v.push(1);
    }
    v.push(2);
    proof_decl! {
        let ghost end = v@;
        assert(forall|k: int| 0 <= k < start.len() ==> end[k] == start[k]);
    }
}

#[verus_verify]
struct Log {
    entries: Vec<u32>,
}

#[verus_verify]
impl Log {
    #[verus_spec(
        ensures
            final(self).entries@.last() == entry,
    )]
    fn add(&mut self, entry: u32) {
        self.entries.push(entry)
    }
}

fn main() {}
