use vstd::calc;
use vstd::map::assert_maps_equal;
use vstd::prelude::*;
use vstd::seq_lib::assert_seqs_equal;
use vstd::set_lib::assert_sets_equal;
use vstd::assert_by_contradiction;

macro_rules! read {
    ($from:expr, $at:expr) => {
        $from[$at]
    };
}

verus! {

proof fn in_a_calculation(s: Seq<int>, x: int, y: int)
    requires
        s.len() > 1,
    ensures
        s.push(x).push(y).update(1, y)[0] == s[0],
{
    calc! {
        (==)
        s.push(x).push(y).update(1, y)[0]; {}
        s.push(x)[0]; {
            assert(s.push(x).push(y).len() > 2);
        }
        s[0];
    }
}

proof fn with_relations(s: Seq<int>, x: int)
    requires
        s.len() > 0,
        forall|k: int| 0 <= k < s.len() ==> s[k] < x,
    ensures
        s.push(x).push(x)[0] < x + 1,
{
    calc! {
        (<)
        s.push(x).push(x)[0]; (==) {}
        s[0]; (<) {}
        s.push(x)[s.len() as int]; (<=) {}
        x + 1;
    }
}

proof fn equal_sequences(s: Seq<int>, x: int)
    ensures
        s.push(x).subrange(0, s.len() as int) == s,
{
    assert_seqs_equal!(s.push(x).subrange(0, s.len() as int), s);
}

proof fn equal_sequences_by_index(s: Seq<int>, t: Seq<int>)
    ensures
        (s + t).subrange(0, s.len() as int) == s,
{
    assert_seqs_equal!((s + t).subrange(0, s.len() as int) == s, i => {
        assert(i < s.len());
    });
}

proof fn equal_sets(s: Set<int>, x: int)
    requires
        !s.contains(x),
    ensures
        s.insert(x).remove(x) == s,
{
    assert_sets_equal!(s.insert(x).remove(x) == s);
}

proof fn equal_maps(m: Map<int, int>, k: int)
    requires
        !m.contains_key(k),
    ensures
        m.insert(k, 0).remove(k) == m,
{
    assert_maps_equal!(m.insert(k, 0).remove(k), m, key => {});
}

proof fn by_contradiction(s: Seq<int>, x: int)
    requires
        s.len() > 0,
        s.push(x).push(x)[0] > 0,
    ensures
        s[0] > 0,
{
    assert_by_contradiction!(s[0] > 0, {
        assert(s[0] <= 0);
    });
}

fn in_executable_code(v: &mut Vec<u8>)
    ensures
        final(v)@ == old(v)@,
{
    v.push(1);
    v.pop();
    proof {
        assert_seqs_equal!(v@, old(v)@);
    }
}

fn with_literals(x: u8) -> (v: Vec<u8>)
    ensures
        v@[0] == x,
{
    let v = vec![x, 2];
    assert(seq![x, 2u8, 3u8][0] == x);
    assert(set![x, 2u8, 3u8].contains(x));
    v
}

proof fn one_after_another(s1: Seq<int>, s2: Seq<int>, idx: int)
    ensures
        (s1 + s2).skip(s1.len() as int) == s2,
        s2.push(idx).drop_last() == s2,
{
    assert_seqs_equal!((s1 + s2).skip(s1.len() as int), s2);
    assert_seqs_equal!(s2.push(idx).drop_last(), s2);
}

fn with_a_macro_of_its_own(v: &mut Vec<u8>) -> (first: u8)
    ensures
        first == final(v)[0],
{
    v.push(1);
    v.push(2);
    let second = read!(v, 1);
    read!(v, 0)
}

fn main() {}

}
