use vstd::prelude::*;

verus! {

fn first_small(Ghost(model): Ghost<Seq<u8>>, Tracked(token): Tracked<&Token>)
    requires
        model.len() > 0,
        token.held.len() > 1,
        forall|k: int| 0 <= k < model.len() ==> model[k] < 9,
        forall|k: int| 0 <= k < token.held.len() ==> token.held[k] > 9,
    ensures
        model[0] < token.held[1],
{
}

tracked struct Token {
    ghost held: Seq<u8>,
}

spec fn twice(x: int) -> int {
    x + x
}

spec fn thrice(x: int) -> int {
    x + x + x
}

proof fn with_one_hidden(x: int)
    requires
        twice(x) == 4,
    ensures
        thrice(x) == 6,
{
    hide(evens);
}

spec fn evens(n: nat) -> Seq<int> {
    Seq::new(
        n,
        |i: int|
            {
                let next = i + 1;
                next + next
            },
    )
}

proof fn first_even()
    ensures
        evens(3)[0] == 2,
{
}

spec fn everywhere(p: spec_fn(int) -> bool) -> spec_fn(int) -> bool {
    |from: int| forall|i: int| from <= i ==> #[trigger] p(i)
}

proof fn later_too(p: spec_fn(int) -> bool, q: spec_fn(int) -> bool)
    requires
        everywhere(p)(0),
        forall|i: int| #![trigger p(i)] #![trigger q(i)] p(i) ==> q(i),
    ensures
        everywhere(q)(1) && everywhere(p)(2),
{
}

} // verus!

fn main() {}
