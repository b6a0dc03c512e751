// A branch switches a lemma on, and the postcondition rests on it.
// Expected: the step that takes the lemma stands under the condition of that branch.
use vstd::prelude::*;
verus! {
mod weights {
    use vstd::prelude::*;
    pub closed spec fn weight(x: int) -> int { x + 1 }
    pub broadcast proof fn heavier(x: int)
        ensures #[trigger] weight(x) > x,
    {
    }
}
use weights::*;
proof fn first_is_heavy(s: Seq<int>)
    requires forall|k: int| 0 <= k < s.len() ==> s[k] > 0,
    ensures s.len() > 0 ==> weight(s.push(0)[0]) > 1,
{
    if s.len() > 0 {
        broadcast use heavier;
    }
}
}
fn main() {}
