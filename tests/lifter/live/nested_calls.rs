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

}

fn main() {}
