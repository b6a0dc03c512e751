// Constants of an `impl`, a `while let` that changes a vector, and the author's own way to write things.
// Expected: no leap is left, and each step reads as its function does.
use vstd::arithmetic::power::*;
use vstd::prelude::*;
verus! {

pub struct Dial;

impl Dial {
    pub const CAP: u32 = 7;
}

fn top_up(v: &mut Vec<u32>)
    requires forall|i: int| 0 <= i < old(v).len() ==> old(v)[i] <= Dial::CAP,
    ensures forall|i: int| 0 <= i < final(v).len() ==> final(v)[i] <= Dial::CAP,
{
    v.push(Dial::CAP);
}

fn drain(v: &mut Vec<u32>)
    requires forall|i: int| 0 <= i < old(v).len() ==> old(v)[i] < 5,
{
    while let Some(x) = v.pop()
        invariant forall|i: int| 0 <= i < v.len() ==> v[i] < 5,
        decreases v.len(),
    {
        assert(x < 5);
    }
}

fn shifted(v: &mut Vec<u32>)
    requires old(v).len() > 2, forall|i: int| 0 <= i < old(v).len() ==> old(v)[i] < 5,
    ensures forall|i: int| 0 <= i < final(v).len() ==> final(v)[i] < 5,
{
    v.insert(1, 0);
    v.remove(0);
    v.swap_remove(0);
}

proof fn prepended(s: Seq<int>, x: int)
    ensures (seq![x] + s)[0] == x,
{
}

proof fn keyed(m: Map<int, int>, k: int, j: int)
    requires m.contains_key(j), j != k,
    ensures m.insert(k, 0).contains_key(j),
{
}

proof fn nothing_to_map<A>(s: Set<A>, f: spec_fn(A) -> int)
    requires s == Set::<A>::empty(),
{
    vstd::assert_sets_equal!(s.map(|a: A| f(a) + 1) == set![]);
}

proof fn split_power(a: int, s: Seq<nat>, n: nat)
    requires s.len() > 1, forall|i: int| 0 <= i < s.len() ==> s[i] == n,
{
    assert(pow(a, s.drop_last()[0] + n) == pow(a, s[0]) * pow(a, n)) by {
        broadcast use lemma_pow_adds;
    }
}

}
fn main() {}
