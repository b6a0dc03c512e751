// Verus accepts all of this. The tests say what the audit should find in each function.
use vstd::prelude::*;

verus! {

spec fn sorted(s: Seq<u8>) -> bool {
    forall|i: int, j: int| 0 <= i <= j < s.len() ==> s[i] <= s[j]
}

fn three_clauses(x: u8, y: u8, z: u8) -> (r: u8)
    requires
        x < y,
        z != 7,
        y < z,
        z < x,
    ensures
        r == 300,
{
    0
}

fn against_the_type(v: &mut Vec<u8>)
    requires
        old(v).len() > 0,
        old(v)[0] > 255,
{
}

fn through_a_definition(v: &[u8])
    requires
        sorted(v@),
        v.len() == 2,
        v[0] > v[1],
{
}

proof fn by_contradiction(x: int)
    requires
        x * 2 == 1,
    ensures
        false,
{
    assert(x > 0 || x <= 0);
}

fn repeats_a_precondition(x: u8) -> (r: u8)
    requires
        x > 3,
    ensures
        x > 1,
        r == x - 1,
{
    x - 1
}

fn ensures_true(x: u8) -> (r: u8)
    ensures
        true,
        r == x / 2,
{
    x / 2
}

fn guard_against_precondition(x: u8) -> (r: u8)
    requires
        x > 3,
    ensures
        x == 0 ==> r == 9,
        r == x - 1,
{
    x - 1
}

fn empty_range(v: &Vec<u8>) -> (r: usize)
    ensures
        forall|i: int| v.len() <= i < 0 ==> v[i] == r,
        r == v.len(),
{
    v.len()
}

fn argument_meets(x: u8, y: u8) -> (r: u8)
    ensures
        r == x || r == y,
{
    if x < y { x } else { y }
}

fn empty_meets(v: &Vec<u8>) -> (r: Vec<u8>)
    ensures
        sorted(r@),
{
    vec![1]
}

fn unchanged_meets(v: &mut Vec<u8>)
    requires
        old(v).len() > 0,
    ensures
        final(v).len() == old(v).len(),
{
    v.set(0, 0);
}

fn none_meets(v: &Vec<u8>) -> (r: Option<usize>)
    ensures
        r matches Some(i) ==> i < v.len(),
{
    if v.len() > 0 { Some(0) } else { None }
}

fn constructor() -> (r: Vec<u8>)
    ensures
        r@.len() == 0,
{
    Vec::new()
}

fn identity<T>(x: T) -> (r: T)
    ensures
        r == x,
{
    x
}

fn copy(v: &Vec<u8>) -> (r: Vec<u8>)
    ensures
        r.len() == v.len(),
        forall|i: int| 0 <= i < v.len() ==> r[i] == v[i],
{
    v.clone()
}

struct Counter {
    count: u8,
}

impl Counter {
    fn bump(&mut self)
        requires
            old(self).count < 9,
        ensures
            final(self).count < 10,
    {
        self.count = self.count + 1;
    }
}

trait Grow {
    fn larger(&self, x: u8) -> (r: u8)
        ensures
            r > x,
    ;
}

trait Halve {
    fn half(&self, x: u8) -> (r: u8)
        requires
            x > 0,
        ensures
            r == x / 2,
    ;
}

impl Halve for Counter {
    fn half(&self, x: u8) -> (r: u8) {
        x / 2
    }
}

#[verifier::exec_allows_no_decreases_clause]
fn never_ends(x: u8) -> (r: u8)
    ensures
        r > x,
        r % 2 == 0,
        r < x,
{
    loop {
    }
}

fn unreachable_loop(n: u8) {
    if n > 200 && n < 100 {
        let mut i: u8 = 0;
        while i < n
            invariant
                i <= n,
                n > 200,
                n < 100,
            decreases n - i,
        {
            i += 1;
        }
    }
}

} // verus!

fn main() {}
