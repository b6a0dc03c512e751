// Sequences that vstd builds with `Seq::new`, which steps should name as the code does.
use vstd::prelude::*;

verus! {

spec fn primes() -> Seq<u8> {
    seq![2u8, 3u8, 5u8]
}

fn pair(a: u32, b: u32) -> (v: Vec<u32>)
    requires
        a < b,
    ensures
        v.len() == 2,
        v[0] < v[1],
{
    vec![a, b]
}

proof fn of_another_length(s: Seq<u8>, a: u8, b: u8)
    requires
        s.len() == 0,
        primes().len() == 3,
{
    assert(s.push(a).push(b).push(a).push(a) == seq![a, b, a, a]);
}

proof fn ten_pushes(s: Seq<u8>)
    requires
        s.len() == 0,
{
    let half = s.push(0).push(1).push(2).push(3).push(4);
    let whole = half.push(5).push(6).push(7).push(8).push(9);
    assert(whole == seq![0u8, 1, 2, 3, 4, 5, 6, 7, 8, 9]);
}

proof fn rows_joined(rows: Vec<Vec<u8>>, tail: Seq<u8>)
    requires
        rows.len() > 0,
{
    assert(rows.deep_view()[0] + tail == rows[0]@ + tail);
}

proof fn in_a_branch(n: nat) -> (s: Seq<int>)
    ensures
        forall|i: int| 0 <= i < s.len() ==> s[i] == 2 * i,
{
    if n == 0 {
        Seq::empty()
    } else {
        Seq::new(n, |i: int| { let double = 2 * i; double })
    }
}

}

fn main() {}
