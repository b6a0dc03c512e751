use vstd::prelude::*;

verus! {

spec fn by_pairs(s: Seq<int>) -> int
    decreases s.len(),
{
    if s.len() < 2 { 0 } else { s[0] + by_pairs(s.drop_first().drop_last()) }
}

spec fn rotated(s: Seq<int>) -> int
    decreases s.len(),
{
    if s.len() < 2 {
        0
    } else {
        let rest = s.skip(2).push(s[0]);
        rotated(rest)
    }
}

spec fn with_via(s: Seq<int>) -> int
    decreases s.len(),
    when s.len() > 1
    via with_via_ends
{
    if s.len() < 3 { 0 } else { with_via(s.skip(2).push(0)) }
}

#[via_fn]
proof fn with_via_ends(s: Seq<int>) {
}

spec fn with_block(s: Seq<int>) -> int
    decreases s.len(),
{
    if s.len() < 2 {
        0
    } else {
        proof {
            assert(s.skip(2).push(0).len() < s.len());
        }
        with_block(s.skip(2).push(0))
    }
}

spec fn in_operand(s: Seq<int>) -> bool
    decreases s.len(),
{
    s.len() < 2 || (s[0] == s.last() && in_operand(s.drop_first().drop_last()))
}

spec fn by_one(s: Seq<int>) -> int
    decreases s.len(),
{
    if s.len() == 0 { 0 } else { s.last() + by_one(s.drop_last()) }
}

pub open spec fn in_an_arm(s: Seq<int>, wanted: Option<int>) -> bool
    decreases s.len(),
    when s.len() > 1
{
    match wanted {
        Some(x) => s.len() < 3 || in_an_arm(s.skip(2).push(x), wanted),
        None => true,
    }
}

pub open spec fn under_a_quantifier(s: Seq<int>) -> bool
    decreases s.len(),
{
    &&& s.len() > 0
    &&& forall|k: int| #![trigger s[k]] 0 <= k < s.len() - 1 ==> under_a_quantifier(s.take(k).push(s[k]))
}

spec fn in_a_closure(s: Seq<int>) -> Seq<bool>
    decreases s.len(),
{
    Seq::new(s.len(), |k: int| {
        0 <= k < s.len() - 1 && in_a_closure(s.take(k).push(0))[0]
    })
}

fn main() {}

}
