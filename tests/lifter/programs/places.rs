// Steps in every kind of place.
use vstd::prelude::*;

verus! {

struct Stack {
    items: Vec<u16>,
    pushes: u64,
}

impl Stack {
    fn put(&mut self, item: u16)
        requires
            old(self).pushes < 1000,
        ensures
            final(self).items.len() == old(self).items.len() + 1,
            final(self).items@.last() == item,
            forall|k: int| 0 <= k < old(self).items.len() ==> final(self).items[k] == old(self).items[k],
    {
        self.items.push(item);
        self.pushes = self.pushes + 1;
    }
}

fn until_zero(xs: &Vec<u8>) -> (out: Vec<u8>)
    ensures
        forall|k: int| 0 <= k < out.len() ==> out[k] != 1,
{
    let mut out: Vec<u8> = Vec::new();
    let mut i: usize = 0;
    while i < xs.len()
        invariant
            forall|k: int| 0 <= k < out.len() ==> out[k] != 1,
        decreases xs.len() - i,
    {
        let x = xs[i];
        i += 1;
        if x == 0 {
            out.push(0);
            break;
        } else if x == 1 {
            out.push(2);
            continue;
        } else if x == 255 {
            out.push(x);
            return out;
        }
        out.push(x);
    }
    out
}

fn doubled(n: u8) -> (out: Vec<u16>)
    ensures
        out.len() == n,
        forall|k: int| 0 <= k < n ==> out[k] == 2 * k,
{
    let mut out: Vec<u16> = Vec::new();
    for i in 0..n
        invariant
            out.len() == i,
            forall|k: int| 0 <= k < i ==> out[k] == 2 * k,
    {
        out.push(2 * (i as u16));
    }
    out
}

#[verifier::loop_isolation(false)]
fn first_gap(xs: &Vec<u32>) -> (at: usize)
    requires
        forall|k: int| 0 <= k < xs.len() ==> xs[k] < 100,
{
    let mut i: usize = 0;
    loop
        invariant
            i <= xs.len(),
        decreases xs.len() - i,
    {
        if i == xs.len() || xs[i] + 1 == 50 {
            break;
        }
        i += 1;
    }
    i
}

fn skip_small(xs: &Vec<u32>) -> (at: usize)
    requires
        forall|k: int| 0 <= k < xs.len() ==> xs[k] < 100,
{
    let mut i: usize = 0;
    while i < xs.len() && xs[i] * 2 < 30
        invariant
            forall|k: int| 0 <= k < xs.len() ==> xs[k] < 100,
        decreases xs.len() - i,
    {
        i += 1;
    }
    i
}

fn pick(xs: &Vec<u32>, which: Option<usize>) -> u32
    requires
        forall|k: int| 0 <= k < xs.len() ==> xs[k] < 100,
{
    match which {
        Some(n) if n < xs.len() => xs[n] + 1,
        _ => 0,
    }
}

fn has_seven(xs: &Vec<u8>) -> (found: bool)
    ensures
        found ==> xs@.contains(7),
{
    if xs.len() > 0 && xs[0] == 7 { return true; }
    false
}

fn keep_if(out: &mut Vec<u8>, xs: &Vec<u8>)
    requires
        forall|k: int| 0 <= k < old(out).len() ==> old(out)[k] > 0,
    ensures
        forall|k: int| 0 <= k < final(out).len() ==> final(out)[k] > 0,
{
    if has_seven(xs) {
        out.push(7);
    }
}

proof fn inside_by(s: Seq<int>, x: int)
    requires
        s.len() > 1,
{
    assert(s.push(x).update(0, 5)[1] == s[1]) by {}
    assert forall|k: int| 0 < k < s.len() implies #[trigger] s.push(x).update(0, 5)[k] == s[k] by {}
}

} // verus!

fn main() {}
