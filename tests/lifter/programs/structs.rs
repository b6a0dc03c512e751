use vstd::prelude::*;

verus! {

struct Stream {
    at: spec_fn(nat) -> int,
}

impl Stream {
    spec fn from(self, start: nat) -> Stream {
        Stream { at: |i: nat| (self.at)(i + start) }
    }
}

uninterp spec fn calm(stream: Stream) -> bool;

uninterp spec fn settled(stream: Stream) -> bool;

#[verifier::external_body]
proof fn stays_calm(stream: Stream)
    requires
        settled(stream),
    ensures
        forall|i: nat| calm(#[trigger] stream.from(i)),
{
}

proof fn calm_later(stream: Stream)
    requires
        settled(stream),
        forall|s: Stream| #[trigger] calm(s) ==> (s.at)(0) > 0,
    ensures
        (stream.from(2).at)(0) > 0 && calm(stream.from(3)),
{
    stays_calm(stream);
}

spec fn both_present(a: Option<int>, b: Option<int>) -> bool {
    match (a, b) {
        (Some(x), Some(y)) => x < y,
        _ => false,
    }
}

proof fn not_both_ways(a: Option<int>, b: Option<int>)
    ensures
        both_present(a, b) != both_present(b, a) || !both_present(a, b),
{
}

spec fn distance_from_the_first_marker(x: int) -> int {
    x - 1
}

spec fn above(x: int, y: int) -> bool {
    x > y
}

proof fn far_enough(x: int)
    requires
        above(distance_from_the_first_marker(x), 7),
        above(9, distance_from_the_first_marker(x)),
    ensures
        x == 9,
{
}

} // verus!

fn main() {}
