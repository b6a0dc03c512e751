// One trigger has two terms, and one `exists` has arithmetic in its only term.
// Expected: no step is withdrawn. A step mentions both terms first, and the `choose` marks its trigger.
use vstd::prelude::*;
verus! {
proof fn both_are_small(a: Seq<int>, b: Seq<int>, c: Seq<int>)
    requires
        a.len() > 0,
        forall|k: int| 0 <= k < a.len() ==> c[k] >= 0,
        forall|k: int| 0 <= k < a.len() ==> 0 <= #[trigger] a[k] <= 9 && 0 <= #[trigger] b[k] <= 9,
    ensures a[0] + b[0] <= 18 + c[0],
{
}
proof fn has_zero(s: Seq<int>)
    ensures exists|k: int| 0 <= k < s.len() && s[k] == 0,
{
    admit();
}
proof fn has_zero_early(s: Seq<int>)
    requires s.len() > 0,
    ensures exists|k: int| 0 <= k < s.len() - 1 && s[k] == 0,
{
    has_zero(s.subrange(0, s.len() - 1));
}
}
fn main() {}
