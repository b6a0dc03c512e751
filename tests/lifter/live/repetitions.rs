// Macros that repeat a statement, an operand or an arm for each of their arguments.
use vstd::prelude::*;

verus! {
spec fn small(x: u8) -> bool { x < 10 }

fn is_small(x: u8) -> (r: bool) ensures r == small(x) { x < 10 }

struct Pair { a: u8, b: u8 }

enum Shape { Dot(u8), Line(u8) }
}

macro_rules! for_fields {
    ($($field:ident),*) => {
        verus! {
        spec fn all_small(p: Pair) -> bool { $(&&& small(p.$field))* &&& true }

        fn operands(p: &Pair) -> (r: bool)
            ensures r == all_small(*p),
        {
            $(&&& is_small(p.$field))*
            &&& true
        }

        fn statements(p: &Pair, out: &mut Vec<u8>)
            ensures final(out).len() >= old(out).len(),
        {
            $(
                out.push(p.$field);
                assert(out@.last() == p.$field);
            )*
        }

        fn after_the_rounds(p: &Pair, out: &mut Vec<u8>) {
            let last = 0u8;
            $(let last = p.$field;)*
            out.push(last);
            assert(out@.last() == p.b);
        }
        }
    };
}

for_fields!(a, b);

macro_rules! for_variants {
    ($($variant:ident),*) => {
        verus! {
        proof fn arms(shape: Shape, s: Seq<u8>) {
            match shape {
                $(Shape::$variant(size) => {
                    assert(s.push(1).push(size).len() > 1);
                    assert(s.push(1).push(size)[s.len() as int] == 1);
                })*
            }
        }
        }
    };
}

for_variants!(Dot, Line);

fn main() {}
