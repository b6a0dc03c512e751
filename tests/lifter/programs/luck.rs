// A proof that this release's Z3 finds only because it happens to see two products as one.
use vstd::arithmetic::div_mod::{lemma_fundamental_div_mod, lemma_fundamental_div_mod_converse};
use vstd::arithmetic::mul::lemma_mul_is_distributive_add;
use vstd::prelude::*;

verus! {

proof fn one_more(x: int, d: int)
    requires
        d > 0,
    ensures
        (x + d) / d == x / d + 1,
{
    lemma_fundamental_div_mod(x, d);
    lemma_mul_is_distributive_add(d, x / d, 1);
    lemma_fundamental_div_mod_converse(x + d, d, x / d + 1, x % d);
}

} // verus!

fn main() {}
