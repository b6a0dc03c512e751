// Goals that hold several quantifiers, and so would take a fact for each.
use vstd::prelude::*;

verus! {

proof fn under_conditions(s: Seq<int>, low: bool, high: bool)
    requires
        low ==> forall|i: int| 0 <= i < s.len() ==> s[i] < 5,
        high ==> forall|i: int| 0 <= i < s.len() ==> s[i] > 1,
    ensures
        (low ==> forall|k: int| 0 <= k < s.len() ==> s[k] < 6) && (high ==> forall|k: int| 0 <= k < s.len() ==> s[k] > 0),
{
}

spec fn bounded(s: Seq<int>, low: bool) -> bool {
    &&& low ==> forall|k: int| 0 <= k < s.len() ==> s[k] < 6
    &&& forall|j: int, k: int| 0 <= j < k < s.len() ==> s[j] <= s[k]
}

proof fn in_a_predicate(s: Seq<int>, low: bool)
    requires
        low ==> forall|i: int| 0 <= i < s.len() ==> s[i] < 5,
        forall|j: int, k: int| 0 <= j < k < s.len() ==> s[j] < s[k],
    ensures
        bounded(s, low),
{
}

proof fn one_inside_another(s: Seq<int>, t: Seq<int>)
    requires
        forall|i: int| 0 <= i < s.len() ==> s[i] < 0,
        forall|j: int| 0 <= j < t.len() ==> t[j] > 0,
    ensures
        forall|i: int| #![trigger s[i]] 0 <= i < s.len() ==> forall|j: int| 0 <= j < t.len() ==> s[i] < t[j],
{
}

spec fn below(s: Seq<int>, t: Seq<int>) -> bool {
    forall|i: int| #![trigger s[i]] 0 <= i < s.len() ==> forall|j: int| 0 <= j < t.len() ==> s[i] < t[j]
}

proof fn inside_a_predicate(s: Seq<int>, t: Seq<int>)
    requires
        forall|i: int| 0 <= i < s.len() ==> s[i] < 0,
        forall|j: int| 0 <= j < t.len() ==> t[j] > 0,
    ensures
        below(s, t),
{
}

proof fn exists_as_a_condition(s: Seq<int>, t: Seq<int>, found: bool)
    requires
        found == exists|i: int| 0 <= i < s.len() && s[i] == 0,
        found ==> forall|j: int| 0 <= j < t.len() ==> t[j] > 1,
    ensures
        (exists|i: int| 0 <= i < s.len() && s[i] == 0) ==> forall|j: int| 0 <= j < t.len() ==> t[j] > 0,
{
}

proof fn in_a_variable(s: Seq<int>, t: Seq<int>)
    requires
        forall|i: int| 0 <= i < s.len() ==> s[i] > 1,
{
    let all = forall|i: int| 0 <= i < s.len() ==> s[i] > 0;
    assume(forall|j: int| all && 0 <= j < t.len() ==> t[j] > 0);
    assert(forall|j: int| 0 <= j < t.len() ==> t[j] >= 0);
}

proof fn one_witness_twice(s: Seq<int>)
    requires
        s.len() > 1,
        s[1] == 7,
    ensures
        exists|k: int| 0 <= k < s.len() && s[k] == 7,
        exists|j: int| 0 <= j < s.len() && s[j] == 7,
{
}

}

fn main() {}
