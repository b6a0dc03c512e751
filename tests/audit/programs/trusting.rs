// Verus accepts all of this. `test_trust.py` says what each function rests on.
use vstd::prelude::*;

verus! {

pub assume_specification[ u8::count_zeros ](x: u8) -> (r: u32)
    ensures
        r < 3,
;

uninterp spec fn cost(n: int) -> int;

broadcast axiom fn cost_is_positive(n: int)
    ensures
        #[trigger] cost(n) > 0,
;

axiom fn cost_is_small(n: int)
    ensures
        cost(n) < 9,
;

proof fn uses_one_of_two(n: int)
    ensures
        cost(n) >= 0,
{
    broadcast use cost_is_positive;
    cost_is_small(n);
}

proof fn uses_the_other(n: int)
    ensures
        cost(n) < 10,
{
    broadcast use cost_is_positive;
    cost_is_small(n);
}

pub proof fn at_second_hand(n: int) {
    uses_one_of_two(n);
    uses_the_other(n);
    assert(cost(n) != 12);
}

pub proof fn one_of_two_assumptions(a: int, b: int)
    ensures
        a > 0,
{
    assume(b > 1);
    assume(a > 1);
}

pub proof fn from_the_library(s: Seq<int>)
    ensures
        s.push(1).len() > 0,
{
}

fn few_ones(x: u8) -> (r: u32)
    ensures
        r < 4,
{
    x.count_zeros()
}

trait Meter {
    fn read(&self) -> (r: u8)
        ensures
            r == 1,
    ;
}

impl Meter for u8 {
    #[verifier::external_body]
    fn read(&self) -> (r: u8) {
        *self
    }
}

fn through_a_trait<M: Meter>(meter: &M) -> (r: u8)
    ensures
        r == 1,
{
    meter.read()
}

#[verifier::exec_allows_no_decreases_clause]
fn spins(x: u8) -> (r: u8)
    ensures
        r == x + 1,
{
    spins(x)
}

#[verifier::exec_allows_no_decreases_clause]
fn ends_all_the_same(x: u8) {
}

#[verifier::assume(externals_available_without_declaration)]
fn calls_unknown_code(x: u64) -> u64 {
    x.swap_bytes()
}

#[verifier::external]
mod unseen {
    pub fn inside() {
    }
}

#[verifier::external_body]
#[verifier::accept_recursive_types(T)]
struct Handle<T> {
    raw: *const T,
}

#[verifier::external]
unsafe impl<T> Send for Handle<T> {
}

#[verifier::external_body]
fn stop()
    ensures
        false,
{
    panic!()
}

fn stops_honestly() -> (r: u8)
    ensures
        r == 1,
{
    stop();
    2
}

axiom fn too_good(n: int)
    ensures
        n > n,
;

pub proof fn absurd(n: int)
    requires
        n > 0,
    ensures
        n == 7,
{
    too_good(n);
}

pub proof fn by_contradiction(n: int)
    requires
        n > 0,
        2 * n == 1,
    ensures
        false,
{
}

} // verus!

fn main() {}
