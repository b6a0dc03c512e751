import pytest

from lift.tasks.stubs import stubbing
from lift.verus.source import parsed


@pytest.mark.parametrize(
    ("attribute", "is_stubbed"),
    [
        ("", True),
        ("/// Doubles.\n#[inline(always)]\n#[verifier::loop_isolation(false)]", True),
        ("#[vstd::contrib::auto_spec]", False),
        ("#[inline]\n#[auto_spec]", False),
    ],
)
def test_a_body_stays_where_a_macro_may_read_it(attribute, is_stubbed):
    source = parsed(f"verus! {{\n{attribute}\nfn twice(x: u8) -> u8 {{ x + x }}\n}}\n", "twice.rs")
    assert bool(stubbing(source.functions[0], source)) == is_stubbed
