use vstd::prelude::*;

verus! {

spec fn ascending(times: Seq<u64>) -> bool {
    forall|a: int, b: int| 0 <= a <= b < times.len() ==> times[a] <= times[b]
}

/// The position of the first departure at or after `now`, by bisection.
fn first_at_least(times: &Vec<u64>, now: u64) -> (at: usize)
    requires
        ascending(times@),
    ensures
        at <= times.len(),
        forall|k: int| 0 <= k < at ==> times[k] < now,
        forall|k: int| at <= k < times.len() ==> now <= times[k],
{
    let mut low: usize = 0;
    let mut high: usize = times.len();
    while low < high
        invariant
            ascending(times@),
            low <= high <= times.len(),
            forall|k: int| 0 <= k < low ==> times[k] < now,
            forall|k: int| high <= k < times.len() ==> now <= times[k],
        decreases high - low,
    {
        let middle = low + (high - low) / 2;
        if times[middle] < now {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    low
}

} // verus!

fn main() {}
