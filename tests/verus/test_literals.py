"""Characters and floats, from the numbers that stand for them."""

import pytest

from lift.verus.literals import spelled
from lift.verus.types import Type


@pytest.mark.parametrize(
    ("code", "name", "text"),
    [
        (97, "char", "'a'"),
        (10, "char", "'\\n'"),
        (39, "char", "'\\''"),
        (0xE9, "char", "'\\u{e9}'"),
        (0xD800, "char", None),
        (0, "f32", "0.0f32"),
        (0x3DCCCCCD, "f32", "0.1f32"),
        (0x7F7FFFFF, "f32", "3.4028235e+38f32"),
        (0x3FB999999999999A, "f64", "0.1f64"),
        (0xBF800000, "f32", None),  # -1.0
        (0x7F800000, "f32", None),  # infinity
        (0x7FC00000, "f32", None),  # NaN
        (1 << 40, "f32", None),
    ],
)
def test_a_literal_has_the_code(code, name, text):
    assert spelled(code, Type(name)) == text
