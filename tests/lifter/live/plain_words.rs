// What a reader does not need to be told, or not twice.
use vstd::prelude::*;

verus! {

spec fn is_digit(c: u8) -> bool { 48 <= c && c <= 57 }

proof fn in_each_branch(c: u8) {
    if c < 40 {
        assert(!is_digit(c));
    } else if c > 60 {
        assert(!is_digit(c));
    }
}

#[verifier::reject_recursive_types(T)]
struct Property<T> { test: spec_fn(T) -> bool }

impl<T> Property<T> {
    spec fn new(test: spec_fn(T) -> bool) -> Self { Property { test } }

    spec fn holds(self, x: T) -> bool { (self.test)(x) }

    spec fn and(self, other: Self) -> Self { Self::new(|x: T| self.holds(x) && other.holds(x)) }
}

proof fn both<T>(p: Property<T>, q: Property<T>)
    requires
        forall|x: T| p.holds(x),
        forall|x: T| q.holds(x),
    ensures
        forall|x: T| p.and(q).holds(x),
{
}

proof fn shifted(x: u32, s: Seq<u32>)
    ensures
        s.push(x >> 1 >> 2).push(0).len() > 1,
{
}

fn chosen(v: Vec<i8>, count: usize, least: i8)
    requires
        count == v.len(),
        exists|k: int| 0 <= k < count && least == v[k],
{
    proof {
        let wide = v@.map_values(|x: i8| x as int);
        let at = choose|k: int| 0 <= k < v.len() && least == v[k];
        assert(least == wide[at]);
    }
}

struct Size {
    rows: int,
    columns: int,
}

spec fn border(size: Size) -> int {
    2 * size.rows + 2 * size.columns
}

proof fn with_its_fields(rows: int, columns: int)
    ensures
        border(Size { rows, columns }) % 2 == 0,
{
}

proof fn unless_none(s: Seq<int>, t: Seq<int>, least: Option<int>, x: int)
    requires
        least is None ==> forall|i: int| 0 <= i < s.len() ==> s[i] > 5,
        !(least is None) ==> forall|i: int| 0 <= i < s.len() ==> s[i] > 6,
    ensures
        !(least is None) ==> forall|i: int| 0 <= i < s.len() ==> s.push(x)[i] > 0,
{
}

proof fn turned_round(s: Seq<int>, most: int)
    requires
        forall|i: int| 0 <= i < s.len() ==> s[i] <= most,
    ensures
        forall|k: int| 0 <= k < s.len() - 1 ==> most >= s[k],
{
}

spec fn find(v: Seq<u8>, x: u8, at: int) -> int
    decreases v.len() - at,
{
    if at >= v.len() || v[at] == x { at } else { find(v, x, at + 1) }
}

proof fn found_again(v: Seq<u8>, x: u8, at: int)
    requires
        0 <= at <= v.len(),
        exists|i: int| at <= i < v.len() && x == v[i],
    ensures
        at <= find(v, x, at) < v.len(),
        v[find(v, x, at)] == x,
    decreases v.len() - at,
{
    if v[at] != x {
        found_again(v, x, at + 1);
    }
}

proof fn never_reached(v: Seq<u8>, x: u8, at: int)
    requires
        exists|i: int| 0 <= i < v.len() && v[i] == x,
        forall|i: int| 0 <= i < v.len() ==> v[i] != x,
    ensures
        0 <= at < v.len(),
        v[at] == x,
{
}

}

fn main() {}
