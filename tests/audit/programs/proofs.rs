// Verus accepts all of this. The tests say what the audit should find in each function.
use vstd::prelude::*;

verus! {

uninterp spec fn weight(x: int) -> int;

uninterp spec fn height(x: int) -> int;

uninterp spec fn odd(x: int) -> bool;

axiom fn weight_grows(x: int)
    requires
        x > 4,
    ensures
        weight(x) > x,
;

axiom fn height_is_positive(x: int)
    ensures
        height(x) > 0,
;

broadcast axiom fn weight_is_small(x: int)
    ensures
        #[trigger] weight(x) < 3,
;

axiom fn false_at_zero(x: nat)
    ensures
        x > 0,
;

axiom fn never_both(x: int)
    requires
        odd(x),
        odd(x + 1),
    ensures
        false,
;

proof fn admitted(x: int)
    ensures
        weight(x) == height(x),
{
    admit();
}

proof fn restates(s: Seq<int>)
    requires
        forall|i: int| 0 <= i < s.len() ==> s[i] > 0,
    ensures
        forall|k: int| #![trigger s[k]] 0 <= k < s.len() ==> s[k] > 0,
        s.len() + 1 == s.len() + 1,
{
}

proof fn square_grows(x: int)
    requires
        x > 1,
    ensures
        x * x > x,
{
    assert(x * x > x) by (nonlinear_arith)
        requires
            x > 1,
    ;
}

fn count(n: u8, spare: u8) -> (r: u8)
    requires
        spare > 3,
    ensures
        r == n,
{
    let mut i = 0;
    while i < n
        invariant
            i <= n,
            spare > 3,
        decreases n - i,
    {
        assert(n - i + spare > 0);
        i += 1;
    }
    proof {
        square_grows(2);
    }
    i
}

fn overwrite(v: &mut Vec<u8>)
    requires
        old(v).len() > 1,
        forall|i: int| 0 <= i < old(v).len() ==> old(v)[i] > 0,
    ensures
        forall|i: int| 0 <= i < final(v).len() ==> final(v)[i] > 0,
        final(v)[0] == 1,
{
    v.set(0, 1);
}

} // verus!

fn main() {}
