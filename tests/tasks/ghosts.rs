use vstd::prelude::*;
verus! {
broadcast proof fn twice(n: int) ensures #[trigger] double(n) == n + n { }
spec fn double(n: int) -> int { 2 * n }
proof fn bits(x: u8) by (bit_vector) ensures x & 1 <= 1 { }
proof fn fresh() -> (tracked token: Token) { Token { } }
tracked struct Token { }
fn spend(Tracked(token): Tracked<Token>) { }
fn witness(Ghost(n): Ghost<int>) { }

fn outer() {
    witness(Ghost(0));
    proof { nested(1); }
    proof fn nested(n: int) ensures double(n) == n + n { assert(2 * n == n + n); }
}

fn all_forms(v: &mut Vec<u8>, c: Option<u8>) {
    broadcast use twice;
    let ghost before = v@;
    let mut count = Ghost(0int);
    let ghost limit = 3int;
    let ghost late: int;
    let tracked mut token = fresh();
    v.push(1);
    count = Ghost(count@ + 1);
    proof { bits(0); late = 2; assert(count@ == 1); }
    witness(Ghost(late));
    spend(Tracked(token));
    proof { bits(1); token = fresh(); }
    spend(Tracked(token));
    match c {
        Some(x) => proof { bits(x); },
        None => assert(v@.len() == before.len() + 1),
    }
    let check = |x: u8| { assert(x < 256) };
    let mut i: u8 = 0;
    while i < 3
        invariant i <= limit, limit == 3,
        decreases limit - i,
    {
        i += 1;
    }
}
}
fn main() {}
