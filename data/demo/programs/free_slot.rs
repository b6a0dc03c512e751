use vstd::prelude::*;

verus! {

/// Takes the first free slot. One is known to exist, so the search needs no end test.
fn take_free_slot(taken: &mut Vec<bool>) -> (slot: usize)
    requires
        exists|k: int| 0 <= k < old(taken).len() && !old(taken)[k],
    ensures
        slot < old(taken).len(),
        !old(taken)[slot as int],
        final(taken).len() == old(taken).len(),
        forall|k: int| 0 <= k <= slot ==> final(taken)[k],
{
    let mut slot: usize = 0;
    while taken[slot]
        invariant
            slot < taken.len(),
            exists|k: int| slot <= k < taken.len() && !taken[k],
            forall|k: int| 0 <= k < slot ==> taken[k],
        decreases taken.len() - slot,
    {
        slot += 1;
    }
    taken.set(slot, true);
    slot
}

} // verus!

fn main() {}
