use vstd::prelude::*;

verus! {

trait Weighed {
    spec fn grams(&self) -> nat;

    fn weigh(&self) -> (grams: u64)
        ensures
            grams == self.grams(),
    ;
}

struct Parcel {
    contents: u32,
    wrapping: u32,
}

impl Weighed for Parcel {
    spec fn grams(&self) -> nat {
        (self.contents + self.wrapping) as nat
    }

    fn weigh(&self) -> (grams: u64) {
        self.contents as u64 + self.wrapping as u64
    }
}

/// The position of an item that no other outweighs.
fn heaviest<T: Weighed>(items: &Vec<T>) -> (best: usize)
    requires
        items.len() > 0,
    ensures
        best < items.len(),
        forall|k: int| 0 <= k < items.len() ==> items[k].grams() <= items[best as int].grams(),
{
    let mut best: usize = 0;
    for i in 1..items.len()
        invariant
            best < items.len(),
            forall|k: int| 0 <= k < i ==> items[k].grams() <= items[best as int].grams(),
    {
        if items[i].weigh() > items[best].weigh() {
            best = i;
        }
    }
    best
}

} // verus!

fn main() {}
