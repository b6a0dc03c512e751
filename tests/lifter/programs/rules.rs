// A small proof for each of the rarer rules.
use vstd::prelude::*;

verus! {

spec fn larger(a: int, b: int) -> int {
    if a < b { b } else { a }
}

proof fn open_if(a: int, b: int)
    ensures
        larger(a, b) >= a,
{
}

proof fn two_parts(s: Seq<int>, t: Seq<int>, i: int, j: int)
    requires
        forall|k: int| 0 <= k < s.len() ==> s[k] > 0,
        forall|k: int| 0 <= k < t.len() ==> t[k] < 0,
    ensures
        (0 <= i < s.len() ==> s[i] >= 0) && (0 <= j < t.len() ==> t[j] <= 0),
{
}

proof fn settled(s: Seq<int>, found: bool)
    requires
        (exists|k: int| 0 <= k < s.len() && s[k] == 7) ==> found,
        s.len() > 2,
        s[2] == 7,
    ensures
        found,
{
}

#[verifier::external_body]
fn all_small(v: &Vec<u8>) -> (yes: bool)
    ensures
        (forall|k: int| 0 <= k < v.len() ==> v[k] < 10) ==> yes,
{
    true
}

fn condition_of_a_contract(v: &Vec<u8>) -> (yes: bool)
    requires
        forall|k: int| 0 <= k < v.len() ==> v[k] < 5,
    ensures
        yes,
{
    let answer = all_small(v);
    answer
}

spec fn undivided(n: int, limit: int) -> bool {
    forall|d: int| 2 <= d < limit ==> #[trigger] (n % d) != 0
}

fn witness_ahead_of_the_counter(n: u32) {
    let mut i = 2;
    let mut none = true;
    while i < n
        invariant
            2 <= i,
            none <==> undivided(n as int, i as int),
        decreases n - i,
    {
        if n % i == 0 {
            none = false;
        }
        i += 1;
    }
}

proof fn strings(s: Seq<&str>, x: &str)
    requires
        s.len() > 0,
    ensures
        s.push(x).push(x)[0] == s[0],
{
}

proof fn cast_in_a_trigger(s: Set<u32>, t: Set<u32>)
    requires
        forall|x: u32| x < 5 ==> s.contains(x),
        forall|x: u32| s.contains(x) ==> #[trigger] t.contains(x),
    ensures
        forall|x: int| 0 <= x < 5 ==> #[trigger] t.contains(x as u32),
{
}

fn whole_slice(head: &[u8], tail: &[u8], Ghost(both): Ghost<Seq<u8>>)
    requires
        both.len() == head@.len() + tail.len(),
        both == head@ + tail@.subrange(0, tail.len() as int),
    ensures
        both =~= head@ + tail@,
{
}

proof fn closure_in_a_trigger(s: Seq<u8>)
    ensures
        s.map_values(|x: u8| x as int) =~= s.take(s.len() as int).map_values(|x: u8| x as int),
{
}

fn floats(v: &mut Vec<f32>)
    requires
        forall|k: int| 0 <= k < old(v).len() ==> old(v)[k] == 0.1f32,
    ensures
        forall|k: int| 0 <= k < final(v).len() ==> final(v)[k] == 0.1f32,
{
    v.push(0.1);
}

} // verus!

fn main() {}
