use vstd::prelude::*;

verus! {

/// Pushing keeps the earlier elements.
proof fn lemma_push_keeps(s: Seq<u8>, x: u8)
    ensures
        forall|k: int| 0 <= k < s.len() ==> s.push(x)[k] == s[k],
{
    assert(s.push(x).len() == s.len() + 1); // push adds one element
}

fn fill(n: usize, x: u8) -> (out: Vec<u8>)
    ensures
        out.len() == n,
        forall|k: int| 0 <= k < n ==> out[k] == x,
{
    let mut out: Vec<u8> = Vec::new();
    let mut i: usize = 0;
    assert(out.len() == 0); // the empty sequence has no elements
    while i < n
        invariant
            i <= n,
            out.len() == i,
            forall|k: int| 0 <= k < out.len() ==> out[k] == x,
        decreases n - i,
    {
        let ghost before = out@;
        out.push(x);
        assert(out@ == before.push(x)); // what push ensures
        assert(out[i as int] == x); // the pushed element is last
        proof {
            lemma_push_keeps(before, x);
        }
        i += 1;
    }
    assert(i >= n); // the loop has ended
    out
}

} // verus!

fn main() {}
