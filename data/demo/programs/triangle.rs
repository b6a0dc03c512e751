use vstd::prelude::*;

verus! {

spec fn triangle(n: nat) -> nat
    decreases n,
{
    if n == 0 { 0 } else { n + triangle((n - 1) as nat) }
}

proof fn lemma_triangle_grows(small: nat, large: nat)
    requires
        small <= large,
    ensures
        triangle(small) <= triangle(large),
    decreases large,
{
    if small < large {
        lemma_triangle_grows(small, (large - 1) as nat);
    }
}

/// The number of pins in a triangle with `rows` rows.
fn count_pins(rows: u32) -> (pins: u32)
    requires
        triangle(rows as nat) <= u32::MAX,
    ensures
        pins == triangle(rows as nat),
{
    let mut pins: u32 = 0;
    let mut row: u32 = 0;
    while row < rows
        invariant
            row <= rows,
            pins == triangle(row as nat),
            triangle(rows as nat) <= u32::MAX,
        decreases rows - row,
    {
        row += 1;
        proof {
            lemma_triangle_grows(row as nat, rows as nat);
        }
        pins += row;
    }
    pins
}

} // verus!

fn main() {}
