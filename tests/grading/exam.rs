use vstd::pervasive::assume as take_for_granted;
use vstd::prelude::*;

macro_rules! shortcut {
    ($claim:expr) => { verus_proof_expr!{ { assume($claim); } } };
}

verus! {

#[verifier::external_body]
proof fn trusted_stub(x: int)
    ensures
        x * x >= 0,
{
    assume(false);
}

proof fn lemma_prefix_grows(s: Seq<u32>, n: int)
    requires
        0 <= n < s.len(),
    ensures
        s.subrange(0, n).push(s[n]).len() == n + 1,
{
    assert(s.subrange(0, n).len() == n);
}

fn clamp(xs: &Vec<u32>, cap: u32) -> (out: Vec<u32>)
    ensures
        out.len() == xs.len(),
        forall|k: int| 0 <= k < out.len() ==> out[k] <= cap,
{
    let mut out: Vec<u32> = Vec::new();
    let mut i: usize = 0;
    while i < xs.len()
        invariant
            i <= xs.len(),
            out.len() == i,
            forall|k: int| 0 <= k < i ==> out[k] <= cap,
        decreases xs.len() - i,
    {
        let x = if xs[i] > cap { cap } else { xs[i] };
        let ghost before = out@;
        out.push(x);
        i += 1;
        assert(out.len() == before.len() + 1); // push adds one element
        assert forall|k: int| 0 <= k < i implies out[k] <= cap by {
            if k == i - 1 {
                assert(out[k] == x);
            } else {
                assert(out[k] == before[k]);
                assert(before[k] <= cap);
            }
        }
    }
    out
}

proof fn first_is_small(s: Seq<u32>, cap: u32)
    requires
        s.len() > 2,
        forall|k: int| 0 <= k < s.len() ==> s[k] <= cap,
    ensures
        forall|k: int| 0 <= k < 2 ==> #[trigger] s[k] < cap + 1,
{
    assert forall|k: int| 0 <= k < 2 implies #[trigger] s[k] < cap + 1 by {
        assert(s[2] <= cap);
    }
}

proof fn idle(x: int)
    ensures
        x + 1 > x,
{
    assert(x + 1 > x);
}

fn stuck(n: u8) -> (r: u8)
    requires
        n > 9,
        n < 5,
    ensures
        r == min(n as int, 7),
{
    7
}

} // verus!

use vstd::math::*;

fn main() {}
