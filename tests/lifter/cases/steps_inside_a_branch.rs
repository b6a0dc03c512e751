// A call in a branch has steps, and the postcondition needs one of them again at the end of that branch.
// Expected: no leap, and no step is withdrawn, though the checker does not see the first ones after the branch.
use vstd::prelude::*;
verus! {
fn halved(x: u64) -> (half: u64)
    requires x > 1,
    ensures half > 0,
{
    x / 2
}
fn more() -> (found: Option<u64>)
    ensures found matches Some(x) ==> x > 0,
{
    None
}
fn extend(v: &mut Vec<u64>)
    requires
        old(v).len() > 0,
        forall|k: int| 0 <= k < old(v).len() ==> old(v)[k] > 1,
    ensures
        forall|k: int| 0 <= k < final(v).len() ==> final(v)[k] > 0,
        final(v).len() > old(v).len() ==> final(v)[0] + final(v)[old(v).len() as int] > 2,
{
    if let Some(x) = more() {
        v.push(x);
        let half = halved(v[0]);
        v.push(half);
    }
}
}
fn main() {}
