// Every kind of deduction.
use vstd::prelude::*;

verus! {

enum Shape {
    Dot,
    Line(nat),
    Frame { width: nat, height: nat },
}

spec fn outline(shape: Shape) -> nat {
    match shape {
        Shape::Dot => 0,
        Shape::Line(length) => 2 * length,
        Shape::Frame { width, height } => 2 * width + 2 * height,
    }
}

proof fn outline_is_even(shape: Shape)
    ensures
        outline(shape) % 2 == 0,
{
}

spec fn total(s: Seq<int>) -> int
    decreases s.len(),
{
    if s.len() == 0 { 0 } else { total(s.drop_last()) + s.last() }
}

proof fn total_of_two(s: Seq<int>)
    requires
        s.len() == 2,
    ensures
        total(s) == s[0] + s[1],
{
    reveal_with_fuel(total, 3);
}

proof fn still_contained<T>(s: Seq<T>, x: T, y: T)
    requires
        s.contains(x),
    ensures
        s.push(y).contains(x),
{
    assert(s.push(y)[s.index_of(x)] == x);
}

spec fn ascending(s: Seq<int>) -> bool {
    forall|i: int, j: int| 0 <= i < j < s.len() ==> s[i] < s[j]
}

proof fn ascending_after_push(s: Seq<int>, x: int)
    requires
        ascending(s),
        forall|k: int| 0 <= k < s.len() ==> s[k] < x,
    ensures
        ascending(s.push(x)),
{
}

proof fn some_is_positive(s: Seq<int>)
    requires
        exists|k: int| 0 <= k < s.len() && s[k] > 5,
        forall|k: int| 0 <= k < s.len() ==> s[k] < 9,
    ensures
        exists|k: int| 0 <= k < s.len() && 0 < #[trigger] s[k] < 9,
{
}

proof fn squares(n: nat)
    requires
        n > 3,
    ensures
        Seq::new(n, |k: int| k + 10).push(0)[2] == 12,
{
}

proof fn filtered(s: Seq<int>)
    requires
        s.filter(|x: int| x > 3).len() > 0,
    ensures
        s.filter(|x: int| x > 3)[0] > 2,
        s.len() > 0,
{
}

proof fn sets_and_maps(set: Set<int>, map: Map<int, bool>)
    requires
        set.contains(1),
        map.dom().contains(1),
    ensures
        set.insert(2).remove(3).contains(1),
        map.insert(2, true).remove(3)[1] == map[1],
{
}

spec fn bounded(s: Seq<int>, t: Seq<int>) -> bool {
    &&& forall|k: int| 0 <= k < s.len() ==> s[k] > 0
    &&& forall|k: int| 0 <= k < t.len() ==> t[k] < 0
}

proof fn bounded_after_push(s: Seq<int>, t: Seq<int>)
    requires
        bounded(s, t),
    ensures
        bounded(s.push(1), t.push(-1)),
{
}

#[verifier::opaque]
spec fn twice(x: int) -> int {
    x + x
}

broadcast proof fn twice_grows(x: int)
    requires
        x > 0,
    ensures
        #[trigger] twice(x) > x,
{
    reveal(twice);
}

proof fn twice_twice(x: int)
    requires
        x > 0,
    ensures
        twice(twice(x)) > x + 1,
{
    broadcast use twice_grows;
}

fn copy<T: Copy>(xs: &Vec<T>) -> (out: Vec<T>)
    ensures
        out@ =~= xs@,
{
    let mut out: Vec<T> = Vec::new();
    let mut i: usize = 0;
    while i < xs.len()
        invariant
            i <= xs.len(),
            out@ =~= xs@.take(i as int),
        decreases xs.len() - i,
    {
        out.push(xs[i]);
        i += 1;
    }
    out
}

fn two_fills(n: usize) -> (pair: (Vec<u8>, Vec<u8>)) {
    let mut left: Vec<u8> = Vec::new();
    while left.len() < n
        invariant
            forall|k: int| 0 <= k < left.len() ==> left[k] == 1,
        decreases n - left.len(),
    {
        left.push(1);
    }
    let mut right: Vec<u8> = Vec::new();
    while right.len() < n
        invariant
            forall|k: int| 0 <= k < right.len() ==> right[k] == 1,
        decreases n - right.len(),
    {
        right.push(1);
    }
    (left, right)
}

proof fn position_of(s: Seq<int>, x: int)
    requires
        s.contains(x),
{
    let found = choose|i: int| 0 <= i < s.len() && s[i] == x;
    assert(s.push(0)[found] == x);
}

fn copy_with_one_more(v: &Vec<u32>) -> (r: Vec<u32>)
    ensures
        r@ == v@.push(1),
{
    let mut r = v.clone();
    r.push(1);
    r
}

proof fn pair_is_kept(s: Seq<int>, x: int)
    requires
        exists|i: int, j: int| 0 <= i < j < s.len() && s[i] == s[j],
{
    let (i, j) = choose|i: int, j: int| 0 <= i < j < s.len() && s[i] == s[j];
    assert(s.push(x)[i] == s.push(x)[j]);
}

fn doubled_so_far(v: &Vec<u8>) {
    for i in 0..v.len() {
        let ghost before = v@.take(i as int).map_values(|x: u8| 2 * x);
        let ghost after = v@.take(i + 1).map_values(|x: u8| 2 * x);
        assert(before.push(after[i as int]) =~= after);
    }
}

proof fn greeting(s: Seq<char>)
    requires
        s == "h\u{e9}\n"@.push('!'),
{
    reveal_strlit("h\u{e9}\n");
    assert(s.len() == 4 && s[2] == '\n');
}

} // verus!

fn main() {}
