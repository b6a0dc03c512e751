// Two quantifiers that become one, with conditions that are written in other words than the contract's.
use vstd::prelude::*;

verus! {

uninterp spec fn is_small(x: int) -> bool;

uninterp spec fn is_safe(x: int) -> bool;

uninterp spec fn is_checked(x: int) -> bool;

proof fn takes_both(bound: int)
    requires
        forall|x: int| #[trigger] is_small(x) && x < bound ==> is_safe(x) || is_checked(x),
        forall|x: int| #[trigger] is_small(x) && x > bound ==> is_checked(x),
{
}

proof fn gives_both(limit: int)
    requires
        forall|x: int| #[trigger] is_small(x) ==> is_safe(x),
        forall|x: int| #[trigger] is_small(x) && x > limit + 1 ==> is_checked(x),
{
    let bound = limit + 1;
    takes_both(limit + 1);
}

} // verus!

fn main() {}
