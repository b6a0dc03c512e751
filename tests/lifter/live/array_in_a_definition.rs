// An array literal that only a definition mentions, so that no goal or hypothesis tells its type.
use vstd::prelude::*;

verus! {

spec fn escaped(bytes: Seq<u8>, mark: u8) -> Seq<u8>
    decreases bytes.len(),
{
    if bytes.len() == 0 {
        bytes
    } else {
        escaped(bytes.drop_last(), mark) + seq![mark, bytes.last()]
    }
}

proof fn twice_as_long(bytes: Seq<u8>, mark: u8)
    ensures
        escaped(bytes, mark).len() == 2 * bytes.len(),
    decreases bytes.len(),
{
    if bytes.len() > 0 {
        twice_as_long(bytes.drop_last(), mark);
    }
}

} // verus!

fn main() {}
