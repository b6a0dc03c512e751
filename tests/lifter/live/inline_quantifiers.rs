// Leaps that no step can remove, each beside the same proof with a spec function, which has none.
use vstd::prelude::*;

verus! {

spec fn has(s: Seq<int>, end: int, x: int) -> bool {
    exists|i: int| 0 <= i < end && s[i] == x
}

proof fn equated(s: Seq<int>, n: int, found: bool)
    requires
        n == s.len(),
        found == exists|j: int| 0 <= j < n && s[j] == 7,
    ensures
        found == exists|i: int| 0 <= i < s.len() && s[i] == 7,
{
}

proof fn equated_by_name(s: Seq<int>, n: int, found: bool)
    requires
        n == s.len(),
        found == exists|j: int| 0 <= j < n && s[j] == 7,
    ensures
        found == has(s, s.len() as int, 7),
{
}

proof fn side_by_side(s: Seq<int>)
    requires
        s.len() > 0,
        s[0] == 1,
        forall|j: int| 0 <= j < s.len() ==> s[j] > 0,
    ensures
        (exists|i: int| 0 <= i < s.len() && s[i] == 1) && (forall|i: int| 0 <= i < s.len() ==> s[i] >= 1),
{
}

proof fn side_by_side_by_name(s: Seq<int>)
    requires
        s.len() > 0,
        s[0] == 1,
        forall|j: int| 0 <= j < s.len() ==> s[j] > 0,
    ensures
        has(s, s.len() as int, 1) && (forall|i: int| 0 <= i < s.len() ==> s[i] >= 1),
{
}

proof fn nested(s: Seq<int>, t: Seq<int>)
    requires
        t.len() > 0,
        forall|k: int| #![trigger t[k]] 0 <= k < t.len() ==> exists|m: int| 0 <= m < s.len() && s[m] == t[k],
    ensures
        s.contains(t[0]),
{
}

proof fn nested_for_each(s: Seq<int>, t: Seq<int>)
    requires
        forall|k: int| #![trigger t[k]] 0 <= k < t.len() ==> exists|m: int| 0 <= m < s.len() && s[m] == t[k] + 1,
    ensures
        forall|k: int| 0 <= k < t.len() ==> s.contains(#[trigger] t[k] + 1),
{
}

proof fn nested_by_name(s: Seq<int>, t: Seq<int>)
    requires
        t.len() > 0,
        forall|k: int| 0 <= k < t.len() ==> has(s, s.len() as int, #[trigger] t[k]),
    ensures
        s.contains(t[0]),
{
}

proof fn nested_on_both_sides(rows: Seq<Seq<int>>, row: Seq<int>)
    requires
        forall|j: int| 0 <= j < row.len() ==> row[j] > 0,
        forall|k: int| #![trigger rows[k]] 0 <= k < rows.len() ==> forall|j: int| 0 <= j < rows[k].len() ==> rows[k][j] > 0,
    ensures
        forall|k: int| #![trigger rows.push(row)[k]] 0 <= k <= rows.len()
            ==> forall|j: int| 0 <= j < rows.push(row)[k].len() ==> rows.push(row)[k][j] > 0,
{
}

}

fn main() {}
