// Verus accepts all of this. `test_loose.py` says what each specification leaves open.
use vstd::prelude::*;

verus! {

fn upper_bound(a: u8, b: u8) -> (r: u16)
    ensures
        a + b <= r,
        r <= 2 * (a + b),
{
    a as u16 + b as u16
}

fn open_length(first: u8, out: &mut Vec<u8>)
    requires
        old(out).len() == 1,
    ensures
        final(out).len() > 0,
        final(out)[0] == first,
{
    out.set(0, first);
}

spec fn total(s: Seq<u8>) -> int
    decreases s.len(),
{
    if s.len() == 0 { 0 } else { total(s.drop_last()) + s.last() }
}

fn same_total(v: &[u8; 2]) -> (r: Vec<u8>)
    ensures
        total(r@) >= v[0] + v[1],
{
    let r = vec![v[1], v[0]];
    proof {
        reveal_with_fuel(total, 3);
    }
    r
}

pub struct Span {
    pub start: u8,
    pub end: u8,
}

impl Span {
    fn widen(&mut self)
        requires
            old(self).end < 100,
        ensures
            final(self).end == old(self).end + 1,
    {
        self.end = self.end + 1;
    }
}

mod text {
    use vstd::prelude::*;

    fn one_way(word: &str, letter: char) -> (r: Option<char>)
        requires
            word@.len() > 0,
        ensures
            word@[0] == letter ==> r == Some(letter),
            r is Some ==> r == Some(letter),
            word@[0] != letter && word@.len() == 2 ==> r is None,
    {
        if word.get_char(0) == letter { Some(letter) } else { None }
    }
}

fn any_index(v: &Vec<u8>) -> (r: usize)
    requires
        v.len() == 4,
        (v[0] == 7 && v[2] == 7) || (v[1] == 7 && v[3] == 7),
    ensures
        r < 4,
        v[r as int] == 7,
{
    if v[0] == 7 { 0 } else { 1 }
}

fn any_order(a: u8, b: u8) -> (r: Vec<u8>)
    ensures
        r.len() == 2,
        (r[0] == a && r[1] == b) || (r[0] == b && r[1] == a),
{
    vec![a, b]
}

fn idle_unless_found(a: u8) -> (r: (bool, u8))
    ensures
        r.0 == (a > 5),
        r.0 ==> r.1 == a - 5,
{
    if a > 5 { (true, a - 5) } else { (false, 0) }
}

fn scratch_space(a: u8, room: &mut Vec<u8>) -> (r: u8)
    ensures
        r == a / 2,
{
    room.push(a);
    a / 2
}

fn exact(a: i8, b: i8) -> (r: (i8, i8))
    ensures
        r.0 <= r.1,
        r == (a, b) || r == (b, a),
{
    if a < b { (a, b) } else { (b, a) }
}

#[verifier::external_body]
fn trusted(a: u8) -> (r: u16)
    ensures
        r > a,
        r < a + 9,
{
    a as u16 + 1
}

fn generic<T: Copy>(v: &Vec<T>) -> (r: T)
    requires
        v.len() > 0,
    ensures
        v@.contains(r),
{
    v[0]
}

spec fn has_zero(s: Seq<u8>) -> bool {
    exists|i: int| 0 <= i < s.len() ==> s[i] == 0
}

proof fn through_a_definition(s: Seq<u8>)
    requires
        has_zero(s),
    ensures
        s.len() + 1 > 0,
{
}

proof fn exists_with_and(s: Seq<u8>)
    requires
        exists|i: int| 0 <= i < s.len() && (s[i] > 3 ==> s[i] == 9),
    ensures
        s.len() > 0,
{
}

fn all_pairs_ordered(v: &Vec<u8>)
    requires
        forall|i: int, j: int| 0 <= i < v.len() && 0 <= j < v.len() ==> v[i] <= v[j],
{
}

fn only_empty(v: &Vec<u8>)
    requires
        forall|i: int| 0 <= i < v.len() ==> v[i] > 300,
{
}

fn only_four(n: u8)
    requires
        3 < n < 5,
{
}

fn narrow_outright(n: u8, v: &Vec<u8>, zeros: &[u8])
    requires
        n == 4,
        v.len() == 0,
        forall|i: int| 0 <= i < zeros.len() ==> zeros[i] == 0,
{
}

spec fn parsed(digits: Seq<u8>) -> int {
    if digits.len() == 0 { 0 } else { 0 }
}

spec fn twice_parsed(digits: Seq<u8>) -> int {
    2 * parsed(digits)
}

spec fn is_near(a: int, b: int) -> bool {
    a < 10
}

spec fn anything(digits: Seq<u8>) -> bool {
    true
}

spec fn forgotten(n: nat) -> nat {
    1
}

fn parse(digits: &Vec<u8>) -> (r: u8)
    requires
        anything(digits@),
    ensures
        r == twice_parsed(digits@) && is_near(r as int, 0),
{
    0
}

spec fn commutes(a: int, b: int) -> bool {
    a + b == b + a
}

pub proof fn theorem(a: int, b: int) {
    lemma_commutes(a, b);
}

proof fn lemma_commutes(a: int, b: int)
    ensures
        commutes(a, b),
{
}

} // verus!

fn main() {}
