// Verus accepts all of this. `test_subtle.py` says which specifications are wrong.
use vstd::prelude::*;

verus! {

fn any_negative(v: &Vec<u8>, wanted: u8) -> (r: i32)
    requires
        v.len() == 2,
    ensures
        r < 2,
        r >= 0 ==> v[r as int] == wanted && (r == 1 ==> v[0] != wanted),
        r < 0 ==> v[0] != wanted && v[1] != wanted,
{
    if v[0] == wanted { 0 } else if v[1] == wanted { 1 } else { -1 }
}

fn minus_one(v: &Vec<u8>, wanted: u8) -> (r: i32)
    requires
        v.len() == 2,
    ensures
        -1 <= r < 2,
        r >= 0 ==> v[r as int] == wanted && (r == 1 ==> v[0] != wanted),
        r < 0 ==> v[0] != wanted && v[1] != wanted,
{
    if v[0] == wanted { 0 } else if v[1] == wanted { 1 } else { -1 }
}

spec fn is_affordable(prices: Seq<u8>, nights: int) -> bool {
    1 <= nights <= prices.len() && prices[nights - 1] < 5 * nights
}

fn shortest_stay(prices: &Vec<u8>) -> (r: usize)
    requires
        prices.len() == 3,
        prices[0] < 5 || prices[1] < 10 || prices[2] < 15,
    ensures
        is_affordable(prices@, r as int),
{
    if prices[0] < 5 { 1 } else if prices[1] < 10 { 2 } else { 3 }
}

fn zero_for_none(v: &Vec<u8>) -> (r: i32)
    requires
        v.len() == 1,
    ensures
        v[0] % 2 == 0 ==> r == v[0],
        v[0] % 2 == 1 ==> r == -1 || r == 0,
{
    if v[0] % 2 == 0 { v[0] as i32 } else { -1 }
}

fn min_cost(a: u8, b: u8) -> (r: u8)
    ensures
        a == 7 && b == 7 ==> r == 7 || r == 6,
        !(a == 7 && b == 7) ==> r == if a < b { a } else { b },
{
    if a < b { a } else { b }
}

fn any_split(n: u8) -> (r: (u8, u8))
    requires
        2 <= n,
    ensures
        1 <= r.0 && 1 <= r.1 && n <= r.0 + r.1 <= 2 * n - 2,
{
    (1, n - 1)
}

fn never_written(from: &mut Vec<u8>) -> (r: usize)
    ensures
        r == old(from).len(),
        final(from).len() == old(from).len(),
{
    from.len()
}

spec fn ones(s: Seq<char>, n: int) -> int
    decreases n,
{
    if n <= 0 { 0 } else { ones(s, n - 1) + if s[n - 1] == 'x' { 1int } else { 0 } }
}

fn two_letters(word: &Vec<char>) -> (r: usize)
    requires
        5 <= word.len() <= 100,
        forall|i: int| 0 <= i < word.len() ==> word[i] == 'x' || word[i] == 'y',
        word[0] != word[1],
    ensures
        ones(word@, 3) <= r <= word.len() + 5,
{
    proof {
        reveal_with_fuel(ones, 4);
    }
    word.len()
}

fn only_from_main(code: u32) -> (r: u32)
    requires
        code < 9000000,
        code % 1009 == 77,
        code % 983 == 5,
    ensures
        code / 2 <= r <= code / 2 + 9,
{
    code / 2
}

spec fn count(s: Seq<u8>) -> nat
    decreases s.len(),
{
    if s.len() == 0 { 0 } else { count(s.drop_last()) }
}

spec fn length(s: Seq<u8>) -> nat
    decreases s.len(),
{
    if s.len() == 0 { 0 } else { length(s.drop_last()) + 1 }
}

fn counts_agree(v: &Vec<u8>) -> (r: Ghost<(nat, nat)>)
    ensures
        r@ == (count(v@), length(v@)),
{
    Ghost((count(v@), length(v@)))
}

spec fn hundreds(n: int) -> int {
    n / 1000
}

fn digit_sum(n: u16) -> (r: u16)
    requires
        100 <= n <= 999,
    ensures
        r == hundreds(n as int) + n % 10,
{
    n % 10
}

#[verifier::exec_allows_no_decreases_clause]
fn square_root(n: u8) -> (r: u8)
    ensures
        r * r == n,
{
    let mut r: u8 = 0;
    loop
        invariant
            r < 16,
    {
        assert(r * r < 256) by (nonlinear_arith)
            requires
                r < 16,
        ;
        if r * r == n {
            return r;
        }
        r = (r + 1) % 16;
    }
}

#[verifier::exec_allows_no_decreases_clause]
fn ends_anyway(n: u8) -> (r: u8)
    ensures
        r == n,
{
    let mut r = 0;
    while r < n
        invariant
            r <= n,
    {
        r += 1;
    }
    r
}

#[verifier::external_body]
fn wrong_distance(a: u8, b: u8) -> (r: u8)
    ensures
        r == if a < b { b - a } else { a - b },
{
    a.saturating_sub(b)
}

#[verifier::external_body]
fn right_distance(a: u8, b: u8) -> (r: u8)
    ensures
        r == if a < b { b - a } else { a - b },
{
    a.abs_diff(b)
}

pub assume_specification[ i8::signum ](x: i8) -> (r: i8)
    ensures
        r == if x < 0 { -1int } else { 1 },
;

#[verifier::external_body]
fn panics_on_zero(n: u8) -> (r: u8)
    ensures
        n != 0,
        r == 100int / n as int,
{
    100 / n
}

uninterp spec fn price(n: u8) -> int;

#[verifier::external_body]
fn cheap(n: u8) -> (r: u8)
    ensures
        r == price(n),
        r < 10,
{
    unimplemented!()
}

#[verifier::external_body]
fn dear(n: u8) -> (r: u8)
    ensures
        r == price(n),
        r > 20,
{
    unimplemented!()
}

fn no_element_fits(v: &Vec<u8>)
    requires
        v.len() > 0,
        forall|i: int| 0 <= i < v.len() ==> v[i] > 300,
{
}

fn promises_nothing(n: u8) -> u8 {
    n / 2
}

pub open spec fn is_even(n: int) -> bool {
    n % 2 == 0
}

pub broadcast proof fn doubles_are_even(n: int)
    ensures
        #[trigger] is_even(2 * n),
{
}

fn main() {
    let code = 1_828_385;
    if code % 1009 == 77 && code % 983 == 5 {
        only_from_main(code);
    }
}

} // verus!
