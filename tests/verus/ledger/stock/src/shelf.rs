use crate::measure::*;
use vstd::prelude::*;

verus! {

pub struct Shelf {
    pub counts: Vec<u32>,
    pub limit: u32,
}

impl Shelf {
    pub open spec fn is_sound(&self) -> bool {
        all_at_most(self.counts@, self.limit)
    }

    pub fn add(&mut self, count: u32)
        requires
            old(self).is_sound(),
            count <= old(self).limit,
        ensures
            final(self).is_sound(),
            final(self).limit == old(self).limit,
            final(self).counts.len() == old(self).counts.len() + 1,
    {
        proof {
            lemma_push_keeps_limit(self.counts@, count, self.limit);
        }
        self.counts.push(count);
    }
}

impl Measure for Shelf {
    open spec fn size(&self) -> nat {
        self.counts@.len()
    }

    fn measure(&self) -> (n: usize) {
        self.counts.len()
    }
}

} // verus!
