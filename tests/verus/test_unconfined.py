"""Which programs Verus is given where it cannot be confined."""

from contextlib import nullcontext

import pytest

from lift.errors import VcotError
from lift.verus.flags import LIBRARY, NO_DECREASES, OLD_MUT_REFS
from lift.verus.programs import single_file
from lift.verus.unconfined import require_self_contained

CASES = {
    "modules": ('mod a; #[path = "b/c.rs"] mod b; const S: &str = include_str!("s.txt");', (), True),
    "a word in a comment": ("// we include the path = here\nfn f() { if path == 1 {} }", (), True),
    "our flags": (
        "",
        (LIBRARY, NO_DECREASES, OLD_MUT_REFS, "--rlimit", "2.5", "--verify-module", "a::b"),
        True,
    ),
    "an absolute path": ('include_str!("/x")', (), False),
    "a path upwards": ('#[path = "../x.rs"] mod a;', (), False),
    "an escaped path": (r'include!("\x2fx")', (), False),
    "another name for the macro": ("use std::include_str as read;", (), False),
    "a comment in between": ('#[path /**/ = "/x"] mod a;', (), False),
    "after a block comment": ("/*\n// */ include!(x!());", (), False),
    "an attribute from pieces": (
        'macro_rules! m { ($k:ident $v:tt) => { #[$k = $v] mod a; } } m!(path "/x");',
        (),
        False,
    ),
    "a linker": ("", ("-Clinker=sh",), False),
    "a file of flags": ("", ("@flags",), False),
    "a library": ("", ("--extern", "a=/a.so"), False),
}


@pytest.mark.parametrize(("text", "flags", "is_given"), CASES.values(), ids=CASES)
def test_only_a_program_that_can_name_nothing_else_is_given(without_confinement, text, flags, is_given):
    without_confinement()
    with nullcontext() if is_given else pytest.raises(VcotError, match="VCOT_UNCONFINED"):
        assert require_self_contained(single_file("p", text, flags)) is None
