// Proofs about the result of a call that is an argument of another.
use vstd::prelude::*;

verus! {

fn repeated(row: &Vec<u8>, count: usize) -> (rows: Vec<Vec<u8>>)
    ensures
        forall|k: int| 0 <= k < rows.len() ==> (#[trigger] rows[k])@ =~= row@,
{
    let mut rows: Vec<Vec<u8>> = Vec::new();
    while rows.len() < count
        invariant
            forall|k: int| 0 <= k < rows.len() ==> (#[trigger] rows[k])@ =~= row@,
        decreases count - rows.len(),
    {
        rows.push(row.clone());
    }
    rows
}

#[verifier::external_body]
fn zeros(size: usize) -> (row: Vec<u8>)
    ensures
        row.len() == size,
        forall|k: int| 0 <= k < size ==> row[k] == 0,
{
    vec![0; size]
}

fn in_a_branch(rows: &mut Vec<Vec<u8>>, wanted: bool)
    ensures
        wanted ==> final(rows)@.last()[1] == 0,
{
    if wanted {
        rows.push(zeros(2));
    }
}

fn growing(seed: &Vec<u8>, row: &Vec<u8>, rows: &mut Vec<Vec<u8>>)
    requires
        row@ == seed@.take(old(rows).len() as int),
        forall|n: int| 0 <= n < old(rows).len() ==> (#[trigger] old(rows)[n])@ == seed@.take(n),
    ensures
        forall|n: int| 0 <= n < final(rows).len() ==> (#[trigger] final(rows)[n])@ =~= seed@.take(n),
{
    rows.push(row.clone());
}

spec fn are_bits(s: Seq<u8>) -> bool {
    forall|k: int| 0 <= k < s.len() ==> s[k] < 2
}

#[verifier::external_body]
fn add_bits(left: Vec<u8>, right: Vec<u8>, carry: bool) -> (sum: Vec<u8>)
    requires
        are_bits(left@) && are_bits(right@),
{
    left
}

fn in_a_precondition(x: &Vec<u8>, y: &Vec<u8>) -> Vec<u8>
    requires
        are_bits(x@),
        are_bits(y@),
{
    let sum = add_bits(x.clone(), y.clone(), false);
    sum
}

fn with_a_name_taken(value: &Vec<u8>, y: Vec<u8>, wanted: bool) -> bool
    requires
        are_bits(value@),
        are_bits(y@),
{
    if add_bits(y, value.clone(), wanted).len() > 0 { true } else { false }
}

}

fn main() {}
