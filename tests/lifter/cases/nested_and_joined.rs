// Quantifiers that stand inside others, or beside others in one precondition.
// Expected: no step is withdrawn, and no step only repeats the author's line or sets off a matching loop.
use vstd::prelude::*;
verus! {

spec fn lists(s: Seq<int>, t: Seq<int>) -> bool {
    forall|j: int| 0 <= j < s.len() ==> 0 <= #[trigger] s[j] < t.len()
        && forall|k: int| 0 <= k < s.len() - 1 ==> s[k] < s[k + 1] && #[trigger] t[s[k]] < t[s[k + 1]]
}

proof fn rises(s: Seq<int>, t: Seq<int>)
    requires lists(s, t), s.len() > 2, s[0] >= 0,
    ensures t[s[0]] < t[s[1]],
{
}

proof fn says_it_itself(a: Seq<int>, b: Seq<int>)
    requires
        a.len() > 0,
        forall|i: int| 0 <= i < a.len() && #[trigger] a[i] > 0 ==> exists|j: int| 0 <= j < b.len() && b[j] == i,
        a[0] > 0,
{
    assert(exists|j: int| 0 <= j < b.len() && b[j] == 0);
}

spec fn fits(n: int) -> bool {
    exists|s: Seq<int>| #[trigger] s.len() == n && forall|i: int| 0 <= i < n - 1 ==> #[trigger] s[i] > 0
}

proof fn chosen_again(n: int)
    requires n > 3, fits(n + 1),
{
    let s = choose|s: Seq<int>| #[trigger] s.len() == n + 1 && forall|i: int| 0 <= i < n ==> #[trigger] s[i] > 0;
    assert(s[2] > 0);
}

uninterp spec fn on(i: nat) -> bool;
uninterp spec fn state(i: nat) -> int;

proof fn needs_both(a: Seq<int>, b: Seq<int>)
    requires
        forall|i: int| 0 <= i < a.len() ==> #[trigger] a[i] >= 0,
        forall|i: int| 0 <= i < b.len() - 1 ==> #[trigger] b[i] < b[i + 1],
{
}

proof fn passes_both_on(a: Seq<int>, b: Seq<int>)
    requires
        forall|i: int| 0 <= i < a.len() ==> #[trigger] a[i] >= 0,
        forall|i: int| 0 <= i < b.len() - 1 ==> #[trigger] b[i] < b[i + 1],
{
    needs_both(a, b);
}

proof fn stays_positive(n: nat)
    requires
        forall|i: nat| #[trigger] on(i) && state(i) > 0 ==> state(i + 1) >= 0,
        forall|i: nat| #[trigger] state(i) != 0,
    decreases n,
{
    if n > 0 {
        stays_positive((n - 1) as nat);
    }
}

}
fn main() {}
