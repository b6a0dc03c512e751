// Proofs whose steps would not earn their lines if all of them were written.
use vstd::iset_lib::assert_isets_equal;
use vstd::prelude::*;

verus! {

struct Shelf {
    items: Seq<int>,
}

impl Shelf {
    spec fn view(self) -> Seq<int> {
        self.items
    }
}

spec fn ascending(s: Seq<int>) -> bool {
    forall|i: int, j: int| 0 <= i < j < s.len() ==> s[i] < s[j]
}

spec fn twice(x: int) -> int {
    2 * x
}

proof fn shelved(shelf: Shelf, x: int)
    requires
        shelf@.len() > 1,
        forall|k: int| 0 <= k < shelf@.len() ==> shelf@[k] < x,
    ensures
        shelf.items.push(x)[1] < x,
{
}

#[verifier::rlimit(1)]
proof fn one_taken_out(s: Seq<int>, at: int)
    requires
        ascending(s),
        0 <= at < s.len(),
    ensures
        twice(at) == at + at,
        ascending(s.remove(at)),
{
}

#[verifier::opaque]
spec fn sealed(s: Seq<int>) -> bool {
    ascending(s)
}

proof fn resealed(s: Seq<int>, x: int)
    requires
        sealed(s),
        s.len() > 1,
    ensures
        s.push(x).push(x)[0] < s.push(x).push(x)[1],
{
    reveal(sealed);
}

proof fn cut_short(s: Seq<int>, cut: Option<(u8, usize)>)
    requires
        cut is Some ==> cut->Some_0.1 <= s.len(),
    ensures
        cut is Some ==> s.take(cut->Some_0.1 as int).push(0).len() > cut->Some_0.1,
{
}

proof fn twins(s: Seq<int>)
    requires
        exists|k: int| 0 <= k < s.len() && s[k] > 5,
    ensures
        !(forall|j: int| 0 <= j < s.len() ==> s[j] <= 5),
{
}

proof fn both_ways(a: ISet<int>, b: ISet<int>, c: ISet<int>)
    ensures
        a.union(b).intersect(c) == c.intersect(b.union(a)),
{
    let left = a.union(b).intersect(c);
    let right = c.intersect(b.union(a));
    assert_isets_equal!(left, right);
}

proof fn mapped(s: ISet<int>, f: spec_fn(int) -> int, x: int)
    requires
        s.map(f).contains(x),
        forall|k: int| s.contains(k) ==> #[trigger] f(k) > 0,
    ensures
        s.insert(0).map(f).contains(x) && x > 0,
{
    assert(forall|k: int| #[trigger] s.contains(k) ==> s.insert(0).contains(k));
}

fn last_or_zero(v: &Vec<u8>) -> (r: u8)
    requires
        forall|k: int| 0 <= k < v.len() ==> v[k] < 9,
    ensures
        r < 9,
{
    if v.len() == 0 { return 0; } else { return v[v.len() - 1]; }
}

} // verus!

fn main() {}
