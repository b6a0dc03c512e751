// Once the loop has ended, its iterator has no name, and its count is a fact away from `xs.len()`.
use vstd::prelude::*;
verus! {
spec fn small(s: Seq<u8>) -> bool { forall|k: int| 0 <= k < s.len() ==> s[k] < 10 }
fn copied(xs: &Vec<u8>) -> (out: Vec<u8>)
    requires small(xs@),
    ensures small(out@),
{
    let mut out: Vec<u8> = Vec::new();
    for x in it: xs.iter()
        invariant small(xs@), out@ == xs@.take(it.index@), it.seq().unref() == xs@,
    {
        out.push(*x);
        assert(out@ =~= xs@.take(it.index@ + 1));
    }
    out
}
}
fn main() {}
