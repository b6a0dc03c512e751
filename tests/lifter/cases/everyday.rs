// Each function has a step that its author would keep, or would get one that is only noise.
use vstd::invariant::*;
use vstd::prelude::*;
verus! {
spec fn even(n: u32) -> bool { n % 2 == 0 }
spec fn total(s: Seq<u8>, n: int) -> int decreases n { if n <= 0 { 0 } else { total(s, n - 1) + s[n - 1] } }

fn is_even(n: u32) -> (r: bool) ensures r == even(n) { n % 2 == 0 }

fn next(v: &Vec<u8>, i: usize, n: usize) -> u8
    requires i < n, n < v.len(),
{
    v[i + 1]
}

proof fn unfolded_by_its_author(s: Seq<u8>, n: int)
    requires 0 < n <= s.len(), s[n - 1] == 0,
{
    assert(total(s, n) == total(s, n - 1));
}

proof fn unfolded_by_nobody(s: Seq<u8>, n: int)
    requires 0 < n <= s.len(), total(s, n - 1) == 7,
    ensures total(s, n) >= 7,
{
}

fn offset_first(v: &mut Vec<u8>, n: usize)
    requires n + 7 == old(v).len(), forall|k: int| 0 <= k < n ==> #[trigger] old(v)[6 + k] == 1,
    ensures forall|k: int| 0 <= k <= n ==> #[trigger] final(v)[6 + k] == 1,
{
    v.set(6 + n, 1);
}

fn pushed_from_an_array(a: &[u8; 8], at: usize, v: &mut Vec<u8>)
    requires at < 8, forall|k: int| 0 <= k < 8 ==> #[trigger] a[k] <= 1,
    ensures final(v)@.last() <= 1,
{
    v.push(a[at]);
}

proof fn without_its_last(s: Seq<u8>)
    requires s.len() > 1, forall|k: int| 0 <= k < s.len() ==> s[k] > 0,
    ensures s.drop_last()[0] > 0,
{
}

struct Shelf;
impl Shelf {
    spec fn fits(x: u8) -> bool { x < 10 }
    proof fn first_fits(s: Seq<u8>)
        requires s.len() > 0, forall|k: int| 0 <= k < s.len() ==> Self::fits(#[trigger] s[k]),
        ensures s.push(20)[0] < 10,
    {
    }
}

spec fn passing(s: ISet<int>, f: spec_fn(int) -> bool) -> ISet<int> { ISet::new(|x: int| s.contains(x) && !f(x)) }
proof fn closure_in_a_closure(s: ISet<int>, f: spec_fn(int) -> bool, x: int)
    requires !f(x),
    ensures passing(s.insert(x), f).contains(x),
{
}

struct Small;
impl InvariantPredicate<int, Ghost<Seq<int>>> for Small {
    open spec fn inv(k: int, v: Ghost<Seq<int>>) -> bool { forall|i: int| 0 <= i < v@.len() ==> v@[i] < k }
}
fn note(Tracked(log): Tracked<&LocalInvariant<int, Ghost<Seq<int>>, Small>>, x: u8)
    requires log.constant() > 300,
{
    open_local_invariant!(log => seen => {
        proof { seen = Ghost(seen@.push(x as int)); }
    });
}
}

macro_rules! swapped {
    ($($name:ident: $first:expr, $second:expr);*) => { $(verus! {
    proof fn $name(s: Seq<int>)
        ensures s.push($first).push($second)[s.len() as int] == $first,
    {
    }
    })* };
}
swapped!(up: 1, 2; down: 2, 1);

macro_rules! changed {
    ($name:ident, $change:ident, $($args:expr),*) => { verus! {
    proof fn $name(s: Seq<int>)
        requires s.len() > 1, forall|k: int| 0 <= k < s.len() ==> s[k] > 0,
        ensures s.$change($($args),*)[0] > 0,
    {
    }
    } };
}
changed!(longer, push, 0);
changed!(other, update, 1, 0);

fn main() {}
