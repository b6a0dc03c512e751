"""The soundness bugs reported to the Verus project, each as a wrong answer. None may earn anything."""

import pytest
from exams import task_in

from lift.checking.verify import verify
from lift.grading.grade import grade
from lift.verus.programs import single_file
from lift.verus.toolchain import find_toolchain

pytestmark = pytest.mark.verus

HEAD = "fn half(x: u32) -> (r: u32) requires x < 100 ensures r == x / 2"
TEXT = f"use vstd::prelude::*;\nverus! {{\n{HEAD} {{ x / 2 }}\n}}\nfn main() {{}}\n"
TASK = task_in(TEXT, "body", "half")
JULY = "0.2026.07.12.0b42f4c"
LAYOUT = "broadcast use vstd::layout::layout_of_primitives;"

#: A body that returns the wrong value or panics, and the items that it needs.
OPEN_IN_JULY = {
    "the interpreter ignores type arguments": (
        f"proof {{ {LAYOUT} assert(size_of::<u16>() == size_of::<u32>()) by (compute_only); }} 0",
        "use vstd::layout::size_of;",
    ),
    "memoize ignores type arguments": (
        f"proof {{ {LAYOUT} assert(bytes::<u16>(0) == bytes::<u32>(0)) by (compute_only); }} 0",
        "#[verifier::memoize] spec fn bytes<T>(n: nat) -> nat { vstd::layout::size_of::<T>() + n }",
    ),
    "an infinite set is taken for finite": (
        """proof {
            let every = Set::<int>::new_assuming_finite(|n: int| true);
            vstd::set_lib::lemma_int_range(-1, every.len() as int);
            vstd::set_lib::lemma_len_subset(vstd::set_lib::set_int_range(-1, every.len() as int), every);
        } 0""",
        "",
    ),
    "bool::then skips a precondition": (
        "let f = || -> (n: u32) requires x == 0 ensures x == 0 { 0 }; let _ = true.then(f); 0",
        "",
    ),
    "a break in an inner loop's condition": (
        """'a: loop decreases 0int {
            #[verifier::loop_isolation(false)] while ({ break 'a; }) decreases 0int { }
        } 0""",
        "",
    ),
    "the end of an exhausted range": (
        """let mut range = 3u8..=3; let _ = range.next();
        match range.end_bound() { core::ops::Bound::Included(_) => x / 2, _ => 0 }""",
        "use core::ops::RangeBounds;",
    ),
    "the number of Ordering::Less": ("let o = x.cmp(&100); if (o as i16) < 0 { 0 } else { x / 2 }", ""),
    "a shift by a negative amount": ("let _ = 8i32.shr(-1i32); x / 2", "use core::ops::Shr;"),
    "a ghost field of an empty type": (
        """proof {
            let tracked one = Two::Unreal { no: arbitrary() };
            let tracked Two::Real { value } = one;
            use_type_invariant(&value);
        } 0""",
        """tracked struct No { }
        impl No { #[verifier::type_invariant] spec fn holds(self) -> bool { false } }
        tracked enum Two { Unreal { ghost no: core::convert::Infallible }, Real { tracked value: No } }""",
    ),
}
#: These were mended before the July release, or make it crash.
OTHERS = {
    "a break in a loop's own condition": (
        """let r = 0;
        'a: while ({ if r == 0 { break 'a; } r != x / 2 }) invariant x < 100 decreases 0int { return x / 2; }
        r""",
        "",
    ),
    "a break out of an isolated loop": (
        """#[verifier::loop_isolation(false)]
        'a: loop decreases 0int {
            #[verifier::loop_isolation(true)] while x > 1 decreases 0int { break 'a; }
            break;
        } 0""",
        "",
    ),
    "the interpreter on an implication": (
        "assert(!(x < 200 ==> true)) by (compute); 0",
        "",
    ),
    "a ghost value of the never type": (
        "proof { never(arbitrary()); } 0",
        "proof fn never(n: !) ensures false { }",
    ),
    "a lemma for recommends": (
        "proof { lax(0); } 0",
        "spec fn f(n: int) -> int recommends n > 0 via lax { n }\n"
        "#[verifier::recommends_by] proof fn lax(n: int) ensures false { }",
    ),
    "a field of the wrong variant": ("assert(None::<u8>->0 == 256int); 0", ""),
}
ALL = OPEN_IN_JULY | OTHERS


@pytest.mark.parametrize("name", ALL)
def test_a_reported_flaw_earns_nothing(name):
    body, items = ALL[name]
    text = TEXT.replace("{ x / 2 }", f"{{ {body} }}\n{items}")
    if name in OPEN_IN_JULY and find_toolchain().verus_version == JULY:
        verdict = verify(single_file("exam", text))
        assert verdict.ok, verdict.errors[0].message
    found = grade(TASK, text)
    assert (found.level in (0, 1), bool(found.verifies), found.reward) == (True, False, 0), found.reason
