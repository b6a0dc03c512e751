use vstd::prelude::*;

verus! {

enum Event {
    Pay(u8),
    Pass,
}

struct Turnstile {
    credit: u32,
    fares: Vec<u8>,
}

impl Turnstile {
    spec fn well_formed(&self) -> bool {
        &&& self.credit <= 1000
        &&& forall|k: int| 0 <= k < self.fares.len() ==> self.fares[k] > 0
    }

    /// Takes a fare or lets one person through, and says whether the event was accepted.
    fn handle(&mut self, event: Event) -> (accepted: bool)
        requires
            old(self).well_formed(),
        ensures
            final(self).well_formed(),
            !accepted ==> final(self).credit == old(self).credit,
    {
        match event {
            Event::Pay(fare) => {
                if fare == 0 || self.credit + fare as u32 > 1000 {
                    return false;
                }
                self.fares.push(fare);
                self.credit = self.credit + fare as u32;
                true
            },
            Event::Pass => {
                if self.credit == 0 {
                    return false;
                }
                self.credit = self.credit - 1;
                true
            },
        }
    }
}

} // verus!

fn main() {}
