// Names, paths and reasons that are easy to get wrong.
// use shapes::area;
use vstd::prelude::*;

verus! {

mod shapes {
    use vstd::prelude::*;

    pub open spec fn area(w: int) -> int {
        w + w + 1
    }

    pub open spec fn margin(w: int) -> int {
        w + 4
    }
}

mod elsewhere {
    use crate::shapes::area;
    use vstd::prelude::*;

    proof fn imported_here(w: int)
        ensures
            area(w) > w + w,
    {
    }
}

use shapes::margin as border;

proof fn not_imported_here(w: int)
    ensures
        shapes::area(w) > w + w,
        border(w) > w,
{
}

struct Point {
    x: u8,
}

fn renamed_field(x: &Vec<u8>, p: Point) -> u8
    requires
        x.len() > 0,
        forall|k: int| 0 <= k < x.len() ==> x[k] < 100,
{
    let Point { x: a } = p;
    x[0] + 1
}

fn rotated(a: &mut Vec<i32>)
    requires
        old(a).len() == 3,
    ensures
        final(a)[0] == old(a)[1],
{
    let tmp = a[0];
    a[0] = a[1];
    a[1] = a[2];
    a[2] = tmp;
}

struct Ring {
    size: nat,
}

impl Ring {
    uninterp spec fn push(self, x: int) -> Ring;

    uninterp spec fn len(self) -> nat;
}

broadcast axiom fn full_ring(r: Ring, x: int)
    ensures
        #[trigger] r.push(x).len() == r.len(),
;

proof fn own_push(r: Ring)
    ensures
        r.push(1).push(2).len() == r.len(),
{
    broadcast use full_ring;
}

fn counted(xs: &Vec<u8>, n: usize)
    requires
        n < xs.len(),
{
    for i in 0..n
        invariant
            n < xs.len(),
    {
        let x = xs[i];
    }
}

spec fn half(x: real) -> real {
    x / 2real
}

proof fn halves(x: real)
    requires
        x > 0real,
    ensures
        half(x) < x,
{
}

spec fn up(x: int) -> int {
    x + 1
}

proof fn nested(x: int)
    ensures
        up(up(up(up(up(up(up(up(up(up(up(up(up(up(up(up(up(up(up(up(up(up(up(up(up(up(up(up(x)))))))))))))))))))))))))))) == x + 28,
{
}

} // verus!

fn main() {}
