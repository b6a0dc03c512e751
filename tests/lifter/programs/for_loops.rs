// `for` loops whose steps need the loop's count: in the body, after the loop, and nested.
use vstd::prelude::*;

verus! {

fn tail(xs: &Vec<u8>, from: usize) -> (out: Vec<u8>)
    requires
        from <= xs.len(),
    ensures
        out.len() == xs.len() - from,
        forall|k: int| 0 <= k < out.len() ==> out[k] == xs[from + k],
{
    let mut out: Vec<u8> = Vec::new();
    for i in from..xs.len()
        invariant
            from <= xs.len(),
            out.len() == i - from,
            forall|k: int| 0 <= k < out.len() ==> out[k] == xs[from + k],
    {
        out.push(xs[i]);
    }
    out
}

fn position(xs: &[u32], key: u32) -> (found: Option<usize>)
    ensures
        found matches Some(at) ==> at < xs.len() && xs[at as int] == key,
        found is None ==> forall|k: int| 0 <= k < xs.len() ==> xs[k] != key,
{
    for i in walk: 0..xs.len()
        invariant
            forall|k: int| 0 <= k < walk.index@ ==> xs[k] != key,
    {
        if xs[i] == key {
            return Some(i);
        }
    }
    None
}

fn are_distinct(xs: &Vec<u8>) -> (yes: bool)
    ensures
        yes ==> forall|a: int, b: int| 0 <= b < a < xs.len() ==> xs[a] != xs[b],
{
    for i in 0..xs.len()
        invariant
            forall|a: int, b: int| 0 <= b < a < i ==> xs[a] != xs[b],
    {
        for j in 0..i
            invariant
                i < xs.len(),
                forall|b: int| 0 <= b < j ==> xs[i as int] != xs[b],
        {
            if xs[i] == xs[j] {
                return false;
            }
        }
    }
    true
}

fn zeroed(xs: &mut Vec<i32>)
    ensures
        final(xs).len() == old(xs).len(),
        forall|k: int| 0 <= k < final(xs).len() ==> final(xs)[k] == 0,
{
    let size = xs.len();
    for i in 0..size
        invariant
            xs.len() == size,
            forall|k: int| 0 <= k < i ==> xs[k] == 0,
    {
        xs.set(i, 0);
    }
}

fn main() {}

fn widened(xs: &Vec<u8>) {
    for i in 0..xs.len() {
        let ghost after = xs@.take(i + 1).map_values(|x: u8| x as int);
        assert(after[i as int] == xs[i as int]);
    }
}

} // verus!
