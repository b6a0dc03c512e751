use vstd::prelude::*;

verus! {

proof fn never_agree(left: Seq<u8>, right: Seq<u8>)
    requires
        left != right,
        left.len() == right.len(),
    ensures
        !(forall|at: int| 0 <= at < left.len() ==> left[at] == right[at]),
{
    if forall|at: int| 0 <= at < left.len() ==> left[at] == right[at] {
        assert(left =~= right);
    }
}

} // verus!

fn main() {}
