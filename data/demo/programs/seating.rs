use vstd::prelude::*;

verus! {

/// Each guest with a seat is on the list.
spec fn all_invited(seats: Map<int, nat>, invited: Set<int>) -> bool {
    forall|guest: int| seats.contains_key(guest) ==> #[trigger] invited.contains(guest)
}

/// Each seat is one of the hall's.
spec fn all_inside(seats: Map<int, nat>, capacity: nat) -> bool {
    forall|guest: int| seats.contains_key(guest) ==> #[trigger] seats[guest] < capacity
}

proof fn lemma_late_guest(seats: Map<int, nat>, invited: Set<int>, late: int, seat: nat)
    requires
        all_invited(seats, invited),
    ensures
        all_invited(seats.insert(late, seat), invited.insert(late)),
{
}

proof fn lemma_extra_seat(seats: Map<int, nat>, capacity: nat, late: int)
    requires
        all_inside(seats, capacity),
    ensures
        all_inside(seats.insert(late, capacity), capacity + 1),
{
}

} // verus!

fn main() {}
