// A quantifier whose trigger stands in only some parts of its body.
use vstd::prelude::*;

verus! {

uninterp spec fn kept(k: int) -> bool;
uninterp spec fn held(k: int) -> bool;
uninterp spec fn counted(k: int) -> bool;

proof fn in_one_branch(at: int)
    requires
        forall|k: int| if k < 0 { !(#[trigger] kept(k)) } else { (held(k) ==> counted(k)) && (kept(k) ==> held(k)) },
        forall|k: int| #[trigger] held(k),
        at >= 0,
    ensures
        kept(at) || counted(at),
{
}

uninterp spec fn near(a: int, b: int) -> bool;

proof fn plus_zero(s: Seq<int>, x: int)
    requires
        forall|i: int| 0 <= #[trigger] (i + 0) < s.len() - 1 ==> near(s.push(x)[i], s.push(x)[i + 1]),
    ensures
        forall|i: int| 0 <= i + 0 < s.len() - 1 ==> near(#[trigger] s[i], s[i + 1]),
{
}

}

fn main() {}
