// Sums, remainders, products and inductions.
use vstd::arithmetic::div_mod::lemma_fundamental_div_mod;
use vstd::arithmetic::mul::group_mul_properties;
use vstd::prelude::*;

verus! {

spec fn triangle(n: nat) -> nat
    decreases n,
{
    if n == 0 { 0 } else { triangle((n - 1) as nat) + n }
}

proof fn closed_form(n: nat)
    ensures
        2 * triangle(n) == n * (n + 1),
    decreases n,
{
    if n > 0 {
        closed_form((n - 1) as nat);
        assert((n - 1) * n + 2 * n == n * (n + 1)) by (nonlinear_arith);
    } else {
        assert(n * (n + 1) == 0) by (nonlinear_arith)
            requires
                n == 0,
        ;
    }
}

proof fn within_budget(rent: int, food: int, fun: int, saved: int, wage: int)
    requires
        rent + food <= 900,
        fun <= food + 50,
        wage >= 2 * food + rent + 400,
        saved == wage - rent - food - fun,
    ensures
        saved >= 350,
{
}

proof fn at_a_glance(a: int, b: int, c: int, n: nat)
    requires
        a < b,
        b <= c,
        n > 0,
    ensures
        a < c,
        n / 10 < n,
        n % 10 <= 9,
{
}

proof fn weeks(days: int, whole: int, rest: int)
    requires
        days == 7 * whole + rest,
        0 <= rest < 7,
    ensures
        days / 7 == whole,
{
}

proof fn next_is_odd(n: int)
    requires
        n % 2 == 0,
    ensures
        (n + 1) % 2 == 1,
        (n + 6) % 2 == 0,
{
}

proof fn exact(n: int, d: int)
    requires
        d > 0,
        n % d == 0,
    ensures
        n - d * (n / d) == 0,
{
    lemma_fundamental_div_mod(n, d);
}

proof fn no_area(width: nat, height: nat)
    requires
        width < 1,
    ensures
        width * height == 0,
{
}

proof fn regrouped(a: int, b: int, c: int)
    ensures
        a * (b + c) == a * b + a * c,
{
    broadcast use group_mul_properties;
}

fn last_digit(n: i32) -> (digit: i32)
    requires
        n >= 0,
    ensures
        0 <= digit < 10,
{
    n % 10
}

} // verus!

fn main() {}
