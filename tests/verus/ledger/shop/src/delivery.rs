use stock::measure::Measure;
use stock::shelf::Shelf;
use vstd::prelude::*;

verus! {

pub fn capped(wanted: &Vec<u32>, limit: u32) -> (granted: Vec<u32>)
    ensures
        granted.len() == wanted.len(),
        forall|k: int| 0 <= k < granted.len() ==> granted[k] <= limit,
{
    let mut granted: Vec<u32> = Vec::new();
    let mut i: usize = 0;
    while i < wanted.len()
        invariant
            i <= wanted.len(),
            granted.len() == i,
            forall|k: int| 0 <= k < i ==> granted[k] <= limit,
        decreases wanted.len() - i,
    {
        granted.push(if wanted[i] > limit { limit } else { wanted[i] });
        i += 1;
    }
    granted
}

pub fn deliver(shelf: &mut Shelf, count: u32) -> (size: usize)
    requires
        old(shelf).is_sound(),
    ensures
        final(shelf).is_sound(),
        size > 0,
{
    shelf.add(if count > shelf.limit { shelf.limit } else { count });
    shelf.measure()
}

} // verus!
