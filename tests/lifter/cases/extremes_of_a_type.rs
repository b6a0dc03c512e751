// The expansions of a macro differ in the greatest value of a type.
// Expected: one set of steps, which says `<$t>::MAX`.
use vstd::prelude::*;
macro_rules! topped {
    ($($name:ident: $t:ty),*) => { $(verus! {
    proof fn $name(s: Seq<$t>)
        requires s.len() > 0, forall|k: int| 0 <= k < s.len() ==> s[k] > 0,
        ensures forall|k: int| 0 <= k <= s.len() ==> s.push(<$t>::MAX)[k] > 0,
    {
    }
    })* };
}
topped!(bytes: u8, words: u16, offsets: isize);
fn main() {}
