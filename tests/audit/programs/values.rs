// Verus proves each `holds_` function true. The evaluator of specifications must agree.
use vstd::prelude::*;

verus! {

pub enum Shape {
    Dot,
    Line { from: int, to: int },
}

spec fn width(shape: Shape) -> int {
    match shape {
        Shape::Dot => 0,
        Shape::Line { from, to } => to - from,
    }
}

spec fn sum(s: Seq<int>) -> int
    decreases s.len(),
{
    if s.len() == 0 { 0 } else { sum(s.drop_last()) + s.last() }
}

spec fn square(n: int) -> int {
    n * n
}

spec fn holds_division() -> bool {
    -7int / 2 == -4 && -7int % 2 == 1 && 7int / -2 == -3 && 7int % -2 == 1 && -7int / -2 == 4
}

spec fn holds_bits() -> bool {
    12u8 & 10 == 8 && 12u8 ^ 10 == 6 && 12u8 >> 2 == 3 && 192u8 << 1 == 128 && !12u8 == 243
}

spec fn holds_sequences() -> bool {
    let s = seq![1int, 2, 3];
    &&& sum(s.push(4)) == 10
    &&& s.update(1, 9).subrange(1, 3) =~= seq![9int, 3]
    &&& (s + s)[4] == 2
    &&& Seq::new(3, |i: int| i + 1) =~= s
    &&& s.reverse()[0] == 3
}

spec fn holds_collections() -> bool {
    &&& set![1int, 2].insert(2).remove(1) =~= set![2int]
    &&& map![1int => 5int].insert(1, 6)[1] == 6
}

spec fn holds_data() -> bool {
    width(Shape::Line { from: 2, to: 9 }) == 7 && width(Shape::Dot) == 0 && (1int, 'b').1 as int == 98
}

spec fn holds_quantifiers() -> bool {
    &&& forall|i: int| 0 <= i < 4 ==> #[trigger] square(i) < 10
    &&& exists|i: int| 0 <= i < 4 && #[trigger] square(i) == 9
    &&& !exists|i: int| 0 <= i < 3 && #[trigger] square(i) == 9
}

spec fn unspecified_index() -> bool {
    seq![1int][1] == 0
}

spec fn unspecified_quotient() -> bool {
    square(1) / square(0) == 0
}

spec fn unspecified_cast() -> bool {
    square(20) as u8 == 144
}

spec fn guessed_for_all_numbers() -> bool {
    forall|i: int| #[trigger] square(i) != 1234567654321
}

proof fn all_hold()
    ensures
        holds_division(),
        holds_bits(),
        holds_sequences(),
        holds_collections(),
        holds_data(),
        holds_quantifiers(),
{
    assert(12u8 & 10 == 8 && 12u8 ^ 10 == 6 && 12u8 >> 2 == 3 && 192u8 << 1 == 128 && !12u8 == 243)
        by (bit_vector);
    reveal_with_fuel(sum, 5);
    assert(square(0) == 0 && square(1) == 1 && square(2) == 4 && square(3) == 9) by (compute);
}

} // verus!

fn main() {}
