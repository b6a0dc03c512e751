// A `choose` has its type only where there is a value to choose, which a later step shows.
use vstd::prelude::*;

verus! {

pub uninterp spec fn fits(shelf: int, slot: nat) -> bool;

pub open spec fn has_room(shelf: int) -> bool {
    exists|slot: nat| fits(shelf, slot)
}

pub open spec fn some_slot(shelf: int) -> nat {
    choose|slot: nat| fits(shelf, slot)
}

proof fn chosen_by_a_definition(shelves: Seq<int>, at: int)
    requires
        0 <= at < shelves.len(),
        at >= 0 ==> forall|i: int| 0 <= i < shelves.len() ==> has_room(#[trigger] shelves[i]),
    ensures
        fits(shelves[at], some_slot(shelves[at])),
{
}

} // verus!

fn main() {}
