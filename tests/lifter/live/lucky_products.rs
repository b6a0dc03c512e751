// Goals about products and remainders that Z3 proves only because it happens to notice something.
use vstd::prelude::*;

verus! {

proof fn equal_factors(a: int, b: int, y: int, x: int)
    requires
        x == y * b,
        y == a,
    ensures
        x == b * a,
{
}

proof fn negative_square(s: Seq<int>)
    ensures
        s.push(-1).last() * s.push(-1).last() == 1,
{
}

proof fn nothing_to_divide(x: int, n: int)
    requires
        n > 0,
        x == 0,
    ensures
        x % n == 0,
{
}

}

fn main() {}
