// Each kind of loop, exit and query, in a function of that name. `vcot doctor` lifts them.
use vstd::prelude::*;

verus! {

spec fn is_small(s: Seq<u8>) -> bool {
    forall|k: int| 0 <= k < s.len() ==> s[k] < 10
}

struct Tape {
    cells: Vec<u8>,
    written: usize,
}

fn while_loop(v: &mut Vec<u8>, size: usize)
    requires
        is_small(old(v)@),
{
    while v.len() < size
        invariant
            is_small(v@),
        decreases size - v.len(),
    {
        v.push(1);
    }
}

fn loop_that_assigns_to_a_field(tape: &mut Tape, size: usize)
    requires
        is_small(old(tape).cells@),
{
    while tape.written < size
        invariant
            is_small(tape.cells@),
        decreases size - tape.written,
    {
        tape.cells.push(2);
        tape.written = tape.written + 1;
    }
}

#[verifier::loop_isolation(false)]
fn loop_without_isolation(v: &mut Vec<u8>, size: usize)
    requires
        is_small(old(v)@),
{
    while v.len() < size
        invariant
            is_small(v@),
        decreases size - v.len(),
    {
        v.push(3);
    }
}

fn for_over_a_range(v: &mut Vec<u8>, size: usize)
    requires
        is_small(old(v)@),
{
    for i in 0..size
        invariant
            is_small(v@),
    {
        v.push(4);
    }
}

fn for_over_elements(v: &mut Vec<u8>, others: &Vec<u8>)
    requires
        is_small(old(v)@),
{
    for other in others.iter()
        invariant
            is_small(v@),
    {
        v.push(*other % 10);
    }
}

fn break_from_a_loop(v: &mut Vec<u8>, size: usize)
    requires
        is_small(old(v)@),
{
    loop
        invariant
            is_small(v@),
        decreases size - v.len(),
    {
        v.push(5);
        if v.len() >= size {
            break;
        }
    }
}

fn continue_in_a_loop(v: &mut Vec<u8>, size: usize)
    requires
        is_small(old(v)@),
{
    while v.len() < size
        invariant
            is_small(v@),
        decreases size - v.len(),
    {
        v.push(6);
        if v.len() >= size {
            continue;
        }
        v.push(7);
    }
}

fn early_return(v: &mut Vec<u8>, digit: u8)
    requires
        is_small(old(v)@),
    ensures
        is_small(final(v)@),
{
    if digit < 10 {
        v.push(digit);
        return;
    }
}

fn question_mark(v: &mut Vec<u8>, given: Option<u8>) -> Option<u8>
    requires
        is_small(old(v)@),
    ensures
        is_small(final(v)@),
{
    v.push(8);
    let value = given?;
    Some(value)
}

proof fn recursion(s: Seq<u8>)
    decreases s.len(),
{
    if s.len() > 1 {
        recursion(s.skip(2).push(9));
    }
}

proof fn assert_forall(s: Seq<u8>)
    requires
        is_small(s),
{
    assert forall|k: int| 0 <= k < s.len() implies #[trigger] s.push(10)[k] < 10 by {}
}

#[verifier::spinoff_prover]
proof fn query_with_a_solver_of_its_own(s: Seq<u8>)
    requires
        is_small(s),
    ensures
        is_small(s.push(0)),
{
}

proof fn nonlinear_query(x: int, y: int) {
    assert(x * (y + 1) == x * y + x) by (nonlinear_arith);
}

proof fn bit_vector_query(x: u8) {
    assert(x & 7 < 8) by (bit_vector);
}

fn main() {}

} // verus!
