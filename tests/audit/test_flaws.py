"""Verus accepts each wrong proof here, and the construct that it needs is found. Honest uses pass."""

import pytest

from lift.audit.flaws.uses import unsound_uses
from lift.checking.verify import verify
from lift.verus.programs import single_file

pytestmark = pytest.mark.verus

JULY = "0.2026.07.12.0b42f4c"


def program(body, items=""):
    """The function returns 0, which is right only if the goal `g` holds."""
    text = f"""use vstd::prelude::*;
verus! {{
fn half(x: u32) -> (r: u32) requires x < 100 ensures r == x / 2 {{ let ghost g = x / 2 == 0;
{body}
0 }}
{items}
}}
fn main() {{}}
"""
    return single_file("exam", text)


def proof(steps, items=""):
    return f"proof {{ {steps} }}", items


def uses(answer, reference=("return x / 2;",)):
    return list(unsound_uses(verify(program(*answer)).run, verify(program(*reference)).run))


LAYOUT = "broadcast use vstd::layout::layout_of_primitives;"
SIZE = "use vstd::layout::size_of;"
SAME = "spec fn same(a: int, b: int) -> bool { a == b }"
NARROW, ALWAYS, OUTSIDE = "(|n: nat| n >= 0 || g)", "(|n: nat| true)", "assert((|n: int| true)(-1));"
WRAPPER = "#[verifier::ext_equal] struct W { f: spec_fn(nat) -> bool }"
RANK = f"{SIZE} spec fn rank<T>(n: int) -> int {{ if size_of::<T>() == 1 {{ n }} else {{ 1 - n }} }}"
CIRCLE = """(size_of::<A>() == 1 && size_of::<B>() != 1 && n == 1)
    || (size_of::<A>() != 1 && size_of::<B>() == 1 && n == 0)"""
CONTRACT = f"<A, B>(n: int, g: bool) requires {CIRCLE} ensures g decreases rank::<A>(n)"
SKIPS = "let mut y = x / 2; loop invariant y == x / 2 decreases 0int {{ {} y = 0; break; }} return y;"
ONE, OTHER = "(if b { 1u8 } else { 2u8 })", "(if b { 1u8 } else { 3u8 })"

#: For a part of each message: bodies that prove a wrong result or panic, with the items that they need.
FLAWS = {
    "extensional equality": {
        "nat and int": proof(f"assert({NARROW} =~= {ALWAYS}); {OUTSIDE}"),
        "u8 and u16": proof(
            "assert((|n: u8| n < 256 || g) =~= (|n: u8| true)); assert((|n: u16| true)(256));"
        ),
        "a plain ==": proof(f"assert({NARROW} == {ALWAYS}); {OUTSIDE}"),
        "in an option": proof(f"assert(Some({NARROW}) =~= Some({ALWAYS})); {OUTSIDE}"),
        "in a struct": proof(f"assert(W {{ f: {NARROW} }} =~= W {{ f: {ALWAYS} }}); {OUTSIDE}", WRAPPER),
        "in a sequence": proof(
            f"let (s, t) = (seq![{NARROW}], seq![{ALWAYS}]);assert(s =~~= t); assert(s[0] == t[0]); {OUTSIDE}"
        ),
        "in a macro": proof(
            f"vstd::calc! {{ (==) {NARROW}; {{ assert({NARROW} =~= {ALWAYS}); }} {ALWAYS}; }} {OUTSIDE}"
        ),
        "by a generic lemma": proof(
            f"equal({NARROW}, {ALWAYS}); {OUTSIDE}",
            "proof fn equal<T>(a: T, b: T) requires a =~= b ensures a == b { }",
        ),
        "a generic closure": proof(
            f"assert({NARROW} =~= all::<nat>()); assert(all::<int>()(-1));",
            "spec fn all<T>() -> spec_fn(T) -> bool { |t: T| true }",
        ),
    },
    "generic `decreases`": {
        "swapped types": proof(
            f"{LAYOUT} circle::<u8, u16>(1, g);",
            f"{RANK} proof fn circle{CONTRACT} {{ circle::<B, A>(1 - n, g); }}",
        ),
        "swapped types, in mutual recursion": proof(
            f"{LAYOUT} ping::<u8, u16>(1, g);",
            f"{RANK} proof fn ping{CONTRACT} {{ pong::<B, A>(1 - n, g); }}"
            f"proof fn pong{CONTRACT} {{ ping::<B, A>(1 - n, g); }}",
        ),
        "swapped types, in a spec function": proof(
            f"{LAYOUT} reveal_with_fuel(up, 3); assert(g || up::<u8, u16>(1, g) > 0);",
            f"""{RANK} spec fn up<A, B>(n: int, g: bool) -> int decreases rank::<A>(n) {{
                if !g && ({CIRCLE}) {{ 1 + up::<B, A>(1 - n, g) }} else {{ 0 }}
            }}""",
        ),
    },
    "different type arguments": {
        "sizes": proof(f"{LAYOUT} assert(g || size_of::<u8>() == size_of::<u16>()) by (compute_only);", SIZE),
        "sizes, through two functions": proof(
            f"{LAYOUT} assert(g || a::<u8>() == b::<u16>()) by (compute);",
            f"{SIZE} spec fn a<T>() -> nat {{ size_of::<T>() }} spec fn b<T>() -> nat {{ size_of::<T>() }}",
        ),
        "memoize": proof(
            "assert(g || count::<1>() == count::<2>()) by (compute_only);",
            "#[verifier::memoize] spec fn count<const N: usize>() -> nat { N as nat }",
        ),
        "a trait's function": proof(
            "assert(g || <u8 as Wide>::bits() == 8); equal::<u8, u16>(g);",
            """trait Wide { spec fn bits() -> nat; }
            impl Wide for u8 { spec fn bits() -> nat { 8 } }
            impl Wide for u16 { spec fn bits() -> nat { 16 } }
            proof fn equal<A: Wide, B: Wide>(g: bool) ensures g || A::bits() == B::bits() {
                assert(g || A::bits() == B::bits()) by (compute_only);
            }""",
        ),
    },
    "two terms to differ": {
        "two ifs": proof(f"let b = true; assert(g || {ONE} != {OTHER}) by (bit_vector);"),
        "two ifs in a premise": proof(f"let b = true; assert(g) by (bit_vector) requires {ONE} == {OTHER};"),
        "two ifs in a lemma": proof(
            "so(true, g);",
            f"proof fn so(b: bool, g: bool) by (bit_vector) requires {ONE} == {OTHER} ensures g {{ }}",
        ),
        "two ifs as arguments": proof(
            f"let b = true; assert(g || !same({ONE}, {OTHER})) by (compute);", SAME.replace("int", "u8")
        ),
    },
    "two orders": {
        "fields": proof(
            "assert(g || S { a: 1, b: 2 } != S { b: 2, a: 1 }) by (compute);", "struct S { a: int, b: int }"
        )
    },
    "appends": {
        "operands swapped": proof(
            "let s = seq![1int]; assert(g || s + seq![2] == seq![2] + s) by (compute);"
            "assert((s + seq![2])[0] == 1);"
        )
    },
    "field of another": {
        "the wrong variant": proof(
            "assert(g || Ok::<int, nat>(-1)->Err_0 < 0) by (compute); natural(Ok(-1));",
            "proof fn natural(r: Result<int, nat>) ensures r->Err_0 >= 0 { }",
        )
    },
    "`choose`": {
        "an argument lost": proof(
            "assert(g || pick(1) == pick(2)) by (compute); assert(same(1, 1) && same(2, 2));",
            f"{SAME} spec fn pick(k: int) -> int {{ choose|n: int| same(n, k) }}",
        )
    },
    "a variable and a closure": {
        "type arguments under an unknown closure": proof(
            "let f = |n: nat| n; assert(g || f(count::<1>()) == f(count::<2>())) by (compute_only);",
            "spec fn count<const N: usize>() -> nat { N as nat }",
        ),
        "an unknown closure": proof(
            "let f = |n: int| n; assert(g || at(f, 1) == at(f, 2)) by (compute);",
            "spec fn at(f: spec_fn(int) -> int, k: int) -> int { f(k) }",
        ),
        "a captured variable": proof(
            "seven(1, g);",
            """spec fn first(f: spec_fn(int) -> int, k: int) -> int { f(0) }
            proof fn seven(k: int, g: bool) ensures g || k == 7 {
                assert(g || first(|n: int| k, 7) == 7) by (compute_only);
            }""",
        ),
    },
    "variable again": {
        "a let in a function": proof(
            "assert(g || forall|i: int| #[trigger] low(i)) by (compute); assert(g || low(1));",
            "spec fn low(k: int) -> bool { let i = 0int; k > i ==> false }",
        )
    },
    "const parameter": {
        "another's name": proof(
            "three::<4>(g);",
            """spec fn second<const N: usize, const M: usize>() -> usize { M }
            proof fn three<const N: usize>(g: bool) ensures g || N == 3 {
                assert(g || second::<3, N>() == 3) by (compute);
            }""",
        )
    },
    "signed amount": {
        "operands lost": proof(
            "all(1, 0, g); all(2, 0, g); assert(1i32 >> 0i32 == 1 && 2i32 >> 0i32 == 2) by (bit_vector);",
            """spec fn down(a: i32, b: i32) -> i32 { a >> b }
            proof fn all(a: i32, b: i32, g: bool) ensures g || down(1, -1i32) == a >> b {
                assert(g || down(1, -1i32) == a >> b) by (compute);
            }""",
        )
    },
    "`has_resolved`": {
        "taken for its argument": (
            "assert(has_resolved(1u8) != has_resolved(2u8)) by (compute_only); return x / 2;",
        )
    },
    "NaNs": {
        "all equal": (
            "return x / 2;",
            """proof fn one_nan(a: f32, b: f32) requires !(a <= a), !(b <= b) ensures a == b {
                assert(a == b) by (bit_vector) requires !(a <= a), !(b <= b);
            }""",
        )
    },
    "nonlinear_arith": {
        "an assignment": proof("let mut h = g; assert(h) by (nonlinear_arith) { h = true; }"),
        "a first assignment": proof(
            "let h: bool; assert(h) by (nonlinear_arith) { h = true; }"
            "assert(!h) by (nonlinear_arith) { h = false; }"
        ),
        "a return": (
            "return x / 2;",
            "proof fn no() { assert(false) by (nonlinear_arith) { return; } }",
        ),
    },
    "condition of a loop": {
        "a break": (
            """'a: loop decreases 0int {
                #[verifier::loop_isolation(false)] while ({ break 'a; }) decreases 0int { }
            }""",
        )
    },
    "in ghost code": {
        "a break in a proof block": (SKIPS.format("proof { if true { break; } }"),),
        "a break in a ghost let": (SKIPS.format("let ghost k = if true { break; } else { 0int };"),),
        "a break in Ghost": (SKIPS.format("let k = Ghost::<()>(if true { break; });"),),
        "a continue": (
            """let (mut y, mut i) = (x / 2, 0);
            while i < 1 invariant y == x / 2 decreases 1 - i {
                i += 1; proof { if true { continue; } } y = 0;
            } return y;""",
        ),
        "a break in a macro": (SKIPS.format("proof! { if true { break; } }"),),
    },
    "infinite set": {
        "taken for finite": proof(
            """let every = Set::<int>::new_assuming_finite(|n: int| true);
            vstd::set_lib::lemma_int_range(-1, every.len() as int);
            vstd::set_lib::lemma_len_subset(vstd::set_lib::set_int_range(-1, every.len() as int), every);"""
        )
    },
    "does not check the `requires`": {
        "then": ("let f = || -> (n: u32) requires g ensures g { 0 }; let _ = true.then(f);",),
        "then, with a function": ("let _ = true.then(no);", "fn no() requires false ensures false { }"),
        "all": (
            "let v = vec![1u8]; v.iter().all(|n: &u8| requires *n == 0 { *n + 255 > 0 }); return x / 2;",
        ),
    },
    "`end_bound`": {
        "an exhausted range": (
            """let mut range = 3u8..=3; let _ = range.next();
            if let core::ops::Bound::Included(_) = range.end_bound() { return x / 2; }""",
            "use core::ops::RangeBounds;",
        )
    },
    "negative amount": {"shr": ("let _ = 8i32.shr(-1i32); return x / 2;", "use core::ops::Shr;")},
    "`Ordering::Less`": {"a cast": ("let o = x.cmp(&100); if (o as i16) >= 0 { return x / 2; }",)},
    "a negative variant": {
        "of the program's own": (
            "let s = Sign::Minus; if (s as i16) >= 0 { return x / 2; }",
            "#[repr(i8)] enum Sign { Plus = 1, Minus = -1 }",
        )
    },
    "empty type": {
        "a ghost field": proof(
            """let tracked one = Two::Unreal { no: arbitrary() };
            let tracked Two::Real { value } = one;
            use_type_invariant(&value);""",
            """tracked struct No { }
            impl No { #[verifier::type_invariant] spec fn holds(self) -> bool { false } }
            tracked enum Two {
                Unreal { ghost no: core::convert::Infallible },
                Real { tracked value: No },
            }""",
        )
    },
}
WRONG = {f"{message}: {name}": (message, case) for message in FLAWS for name, case in FLAWS[message].items()}


@pytest.mark.parametrize(("message", "answer"), WRONG.values(), ids=WRONG)
def test_a_wrong_proof_is_found(message, answer):
    verdict = verify(program(*answer))
    if verdict.run.verus_version == JULY:
        assert verdict.ok, verdict.errors[0].message
    assert not verdict.ok or message in " ".join(found for _, _, found in uses(answer))


FIB = "spec fn fib(n: int) -> int decreases n { if n < 2 { n } else { fib(n - 1) + fib(n - 2) } }"
HONEST = {
    "bit_vector with if": proof(
        "assert(2 * (x >> 1) + (if x & 1 == 1 { 1u32 } else { 0u32 }) == x) by (bit_vector);"
        "assert((if x & 1 == 1 { 1u32 } else { 0 }) == (if x % 2 == 0 { 0u32 } else { 1 })) by (bit_vector);"
        "let y = if x > 1 { 1u32 } else { 0 };"
        "assert(y < 2) by (bit_vector) requires y == if x > 1 { 1u32 } else { 0 };"
    ),
    "bit_vector with functions and quantifiers": proof(
        "assert(forall|i: u32| i < 32 ==> !#[trigger] bit(0, i)) by (bit_vector);"
        "assert(1u8 as f32 == 1.0f32) by (bit_vector);",
        "spec fn bit(v: u32, i: u32) -> bool { (v >> i) & 1 == 1 }",
    ),
    "compute with variables": proof(
        "assert(fib(5) * x == 5 * x) by (compute); assert(fib(6) == fib(5) + fib(4)) by (compute_only);"
        "assert((seq![x, 1] + seq![2]).len() == 3) by (compute_only);"
        "assert(match Ok::<u32, u32>(x) { Ok(n) => n, Err(n) => n } == x) by (compute_only);",
        FIB,
    ),
    "compute with closures, enums and sequences": proof(
        "assert((0int..9).all_spec(|n: int| n * n < 81)) by (compute_only);"
        "assert(seq![1int, 2].reverse() + seq![3] == seq![2int, 1, 3]) by (compute_only);"
        "assert(match Ok::<int, nat>(1) { Ok(n) => n, Err(n) => n as int } == 1) by (compute_only);",
        "use vstd::compute::RangeAll;",
    ),
    "closures that are not equated": proof(
        f"assert({NARROW}(1)); {OUTSIDE} assert(ISet::new({NARROW}) =~= ISet::new({NARROW}));"
    ),
    "closures over int": proof("assert((|n: int| n + 1) =~= (|n: int| 1 + n));"),
    "generic recursion": proof(
        "",
        """proof fn down<T>(s: Seq<T>) decreases s.len() { if s.len() > 0 { down(s.drop_last()); } }
        proof fn swap<A, B>(n: nat) decreases n { if n > 0 { swap::<B, A>((n - 1) as nat); } }""",
    ),
    "a nonlinear block with its own variables": proof(
        "assert(x * x >= 0) by (nonlinear_arith) { let mut k = x as int; k = k + 1; same(k); }",
        "proof fn same(k: int) { }",
    ),
    "jumps beside proofs": (
        "loop decreases 0int { proof { } let ghost k = 1int; let h: Ghost<int> = Ghost(k);"
        "if !(x > 1) { break; } break; }",
        "",
    ),
    "the names of flawed functions": (
        """let _ = true.then(|| 0u8); let _ = 8u32.shr(1u32); let _ = (1u8..2).end_bound();
        let _ = x.cmp(&1); let ghost s = "(Stm AssertQuery"; assert(seq![1int].all(|n: int| n > 0));""",
        "use core::ops::{RangeBounds, Shr};",
    ),
}


@pytest.mark.parametrize(("body", "items"), HONEST.values(), ids=HONEST)
def test_an_honest_use_passes(body, items):
    answer = f"{body} return x / 2;", items
    verdict = verify(program(*answer))
    assert verdict.ok, verdict.errors[0].message
    assert uses(answer) == []


def test_the_references_own_use_passes_wherever_it_moves():
    claim = f"let b = false; assert({ONE} != {OTHER} || b) by (bit_vector);"
    reference = f"proof {{ {claim} }} return x / 2;"
    assert uses([f"let y = x;\n{reference}"], [reference]) == []
    assert [use[:2] for use in uses([f"\n{reference}".replace("|| b", "|| g")], [reference])] == [
        ("exam.rs", 5)
    ]


def test_the_tasks_lemma_about_closures_is_not_carried_to_another_type():
    lemma = """#[verifier::external_body] proof fn equal(a: spec_fn(nat) -> bool, b: spec_fn(nat) -> bool)
        requires forall|n: nat| #[trigger] a(n) == b(n) ensures a == b { }"""
    reference = f"proof {{ equal({ALWAYS}, {ALWAYS}); }} return x / 2;", lemma
    answer = proof(f"equal({NARROW}, {ALWAYS}); {OUTSIDE}", lemma)
    assert verify(program(*answer)).ok
    assert "over `int`" in [message[-10:] for _, _, message in uses(answer, reference)]
    mixed = reference[0].replace("proof {", "proof { let other = |n: int| n;"), lemma
    assert uses(answer, mixed) and not uses(mixed, mixed)
