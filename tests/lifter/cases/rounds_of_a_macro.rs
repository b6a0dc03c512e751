// A macro repeats statements directly in a function's body.
// Expected: steps ahead of the repetition where they have names there, and no step that is unplaced.
use vstd::prelude::*;

macro_rules! pushes {
    ($name:ident: $($value:expr),*) => {
        verus! {
        proof fn $name(s: Seq<int>)
            requires s.len() > 0, forall|i: int| 0 <= i < s.len() ==> s[i] > 0,
        {
            $(
                assert(s.push($value)[0] > 0);
            )*
        }
        }
    };
}

macro_rules! grows {
    ($name:ident: $($value:expr),*) => {
        verus! {
        fn $name(v: &mut Vec<u8>)
            requires old(v).len() > 0, forall|i: int| 0 <= i < old(v).len() ==> old(v)[i] > 0,
        {
            $(
                touch(v, $value);
                assert(v[0] > 0);
            )*
        }
        }
    };
}

verus! {
#[verifier::external_body]
fn touch(v: &mut Vec<u8>, x: u8)
    ensures final(v).len() == old(v).len(), forall|i: int| 0 <= i < old(v).len() ==> final(v)[i] >= old(v)[i],
{
}
}

pushes!(twice: 1, 2);
grows!(again: 1, 2);
fn main() {}
