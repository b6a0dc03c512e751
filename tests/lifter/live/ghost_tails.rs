// A function whose drop order counts, and whose last statement ends in ghost code.
use vstd::prelude::*;

verus! {

#[verifier::external_body]
struct Guard { id: u8 }

#[verifier::external_body]
fn guard() -> Guard { Guard { id: 1 } }

fn grown(v: &mut Vec<u8>, item: Option<u8>)
    ensures
        final(v).len() >= old(v).len(),
{
    let held = guard();
    if let Some(x) = item {
        v.push(x);
        assert forall|k: int| 0 <= k < 1 implies #[trigger] v[k] <= 255 by {}
    }
}

fn grown_in_an_arm(v: &mut Vec<u8>, item: Option<u8>)
    ensures
        final(v).len() >= old(v).len(),
{
    let held = guard();
    match item {
        Some(x) => {
            v.push(x);
            proof { assert(x <= 255); }
        }
        None => assert(item is None),
    }
}

}

fn main() {}
