use vstd::prelude::*;

verus! {

pub trait Measure {
    spec fn size(&self) -> nat;

    fn measure(&self) -> (n: usize)
        ensures
            n == self.size(),
    ;
}

pub open spec fn all_at_most(counts: Seq<u32>, limit: u32) -> bool {
    forall|k: int| 0 <= k < counts.len() ==> counts[k] <= limit
}

pub proof fn lemma_push_keeps_limit(counts: Seq<u32>, count: u32, limit: u32)
    requires
        all_at_most(counts, limit),
        count <= limit,
    ensures
        all_at_most(counts.push(count), limit),
{
    assert(counts.push(count).len() == counts.len() + 1);
}

} // verus!
