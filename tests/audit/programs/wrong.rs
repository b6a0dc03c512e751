// Verus rejects each function.
use vstd::prelude::*;

verus! {

fn off_by_one(x: u8, y: u8) -> (r: u8)
    requires
        x > 10,
    ensures
        r >= x,
        r >= y,
{
    if x as u16 + 1 < y as u16 { y } else { x }
}

fn wrong_end(v: &Vec<u8>) -> (r: u8)
    requires
        v.len() > 0,
        forall|i: int| 0 <= i < v.len() ==> v[i] > 5,
    ensures
        r == v[v.len() - 1],
{
    v[0]
}

// True, but Z3 needs a hint.
fn only_unproved(x: u8) -> (r: u16)
    requires
        x < 16,
    ensures
        r == (x & 15),
{
    x as u16
}

} // verus!

fn main() {}
