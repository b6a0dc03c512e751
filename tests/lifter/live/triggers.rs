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

}

fn main() {}
