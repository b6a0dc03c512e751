use vstd::prelude::*;

verus! {

pub struct Pair {
    pub left: Vec<u8>,
    pub right: u8,
}

fn while_lent(p: &mut Pair)
    ensures
        final(p).left.len() == old(p).left.len() + 3,
{
    p.left.push(1);
    p.left.push(2);
    let left = &mut p.left;
    assert(left[left.len() - 2] == 1);
    left.push(3);
}

spec fn total(p: Pair) -> int {
    p.left.len() + p.right
}

fn either_side<'a>(p: &'a mut Pair, q: &'a mut Pair, is_first: bool) -> (right: &'a mut u8)
    ensures
        total(*final(p)) + total(*final(q)) <= old(p).left.len() + old(q).left.len() + 510,
        is_first ==> total(*final(p)) == old(p).left.len() + *final(right),
{
    if is_first { &mut p.right } else { &mut q.right }
}

fn by_a_prophecy(s: Ghost<Seq<u8>>, p: &mut Pair) -> (right: &mut u8)
    requires
        s@.len() > 255,
    ensures
        s@.update(0, 0).push(0)[final(p).right as int] <= s@[final(p).right as int],
{
    &mut p.right
}

fn given_back(v: &mut Vec<u8>)
    ensures
        final(v)[old(v).len() as int] == 1,
{
    let all = &mut *v;
    all.push(1);
    v.push(2);
}

trait Ordered: Sized {
    spec fn le(self, other: Self) -> bool;

    fn at_most(&self, other: &Self) -> (is: bool)
        ensures
            is == self.le(*other);
}

impl Ordered for u8 {
    spec fn le(self, other: Self) -> bool {
        self <= other
    }

    fn at_most(&self, other: &Self) -> (is: bool) {
        !(*other < *self)
    }
}

struct Sorted {
    items: Option<Box<u8>>,
}

impl Sorted {
    #[verifier::type_invariant]
    spec fn is_valid(self) -> bool {
        self.count() <= 1
    }

    spec fn count(self) -> nat {
        if self.items is None { 0 } else { 1 }
    }

    fn new() -> (made: Self)
        ensures
            made.count() == 0,
    {
        Sorted { items: None }
    }
}

} // verus!

fn main() {}
