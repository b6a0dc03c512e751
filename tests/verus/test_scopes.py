"""What a name means at a point of a function, and in a module."""

import pytest

from lift.verus.scopes.modules import Modules
from lift.verus.source import parse, tokenize
from lift.verus.source.bindings import PARAMETER, declaration, may_be_uninferred, pattern_names
from lift.verus.sst import Sst

SOURCE = parse("""verus! { fn f(x: u8, o: Option<u8>) {
    let P { x: a } = p; // let x = 0;
    /*1*/ g();
    let x = { let y = x; /*2*/ y };
    match o { Some(x) => { /*3*/ g() } None => { /*4*/ g() } }
    let mut count = 0;
    /*5*/ g();
    while count < limit { /*6*/ g(); }
} }""")


def at(marker):
    return SOURCE.text.index(f"/*{marker}*/") + 6


@pytest.mark.parametrize(
    ("name", "marker", "declared"),
    [
        ("x", 1, PARAMETER),
        ("a", 1, "let P"),
        ("x", 2, PARAMETER),
        ("x", 3, "Some(x)"),
        ("x", 4, "let x = {"),
        ("y", 2, "let y"),
        ("y", 4, None),
    ],
)
def test_a_name_means_its_nearest_declaration(name, marker, declared):
    expected = SOURCE.text.index(declared) if isinstance(declared, str) else declared
    assert declaration(SOURCE, name, at(marker)) == expected


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("P { x: a, y, .. }", "a y"),
        ("(mut a, ref b, _)", "a b"),
        ("m::E::V(a)", "a"),
        ("all @ [a, ..]", "all a"),
    ],
)
def test_a_pattern_declares_its_variables_and_not_its_fields(pattern, names):
    assert list(pattern_names(tokenize(pattern)[0])) == names.split()


def test_a_counter_has_a_type_once_it_is_compared():
    assert [may_be_uninferred(SOURCE, "count", at(marker)) for marker in (5, 6)] == [True, False]


CRATE = {
    "src/lib.rs": """// use a::f;
        mod a { pub fn f() {} pub fn g() {} mod hidden { pub fn h() {} pub fn i() {} }
                pub use self::hidden::h; }
        mod b; mod c { use super::a::*; fn g() {} }
        use a::g as other; use std::collections::HashMap;""",
    "src/b.rs": "use crate::a::{self, f};",
}


@pytest.mark.parametrize(
    ("module", "item", "written"),
    [
        pytest.param("Top", "Top::a::f", "crate::a::f", id="a `use` in a comment or another module"),
        pytest.param("Top::b", "Top::a::f", "f", id="a list of imports"),
        pytest.param("Top", "Top::a::g", "other", id="an alias"),
        pytest.param("Top::c", "Top::a::f", "f", id="a glob"),
        pytest.param("Top::c", "Top::a::g", "crate::a::g", id="an item hides a glob"),
        pytest.param("Top", "Top::a::hidden::h", "crate::a::h", id="a re-export"),
        pytest.param("Top", "Top::a::hidden::i", None, id="a private module"),
        pytest.param("Top", "core::ops::range::Range", "std::ops::Range", id="a private module of std"),
        pytest.param("Top", "std::collections::hash::map::HashMap", "HashMap", id="an import from std"),
    ],
)
def test_an_item_goes_by_a_path_that_its_module_can_write(module, item, written):
    modules = Modules("Top", "src/lib.rs", {name: parse(text) for name, text in CRATE.items()}.get, Sst("()"))
    assert (next(modules.names(module, item), None) or modules.outside_path(module, item)) == written
