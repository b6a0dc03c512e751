// Sets that a closure with a quantifier defines.
use vstd::prelude::*;

verus! {

proof fn image_of_a_member<A, B>(s: ISet<A>, f: spec_fn(A) -> B, x: A)
    requires
        s.contains(x),
    ensures
        s.map(f).contains(f(x)),
{
}

proof fn image_of_nothing<A, B>(f: spec_fn(A) -> B, y: B)
    ensures
        !ISet::<A>::empty().map(f).contains(y),
{
}

spec fn members(s: Seq<int>) -> ISet<int> {
    ISet::new(|x: int| exists|i: int| 0 <= i && i < s.len() && s[i] == x)
}

proof fn members_are_positive(s: Seq<int>, x: int)
    requires
        forall|i: int| 0 <= i < s.len() ==> s[i] > 0,
        members(s).contains(x),
    ensures
        x > 0,
{
}

spec fn held(s: Seq<u8>) -> ISet<u8> {
    ISet::new(|x: u8| exists|i: int| 0 <= i < s.len() && s[i] == x)
}

proof fn first_is_held(s: Seq<u8>)
    requires
        s.len() > 0,
    ensures
        held(s).contains(s[0]),
        s[0] == 3 ==> held(s).contains(3),
{
}

proof fn at_other_types(s: ISet<int>, f: spec_fn(int) -> u8)
    requires
        s.contains(1),
    ensures
        s.map(f).contains(f(1)),
{
}

spec fn repeats<T>(s: Seq<T>, item: T) -> ISet<int> {
    ISet::new(|i: int| exists|j: int| j != i && s[j] == item)
}

proof fn with_a_captured_value(s: Seq<u8>)
    requires
        s[1] == 7,
    ensures
        repeats(s, 7).contains(0),
{
}

}

fn main() {}
