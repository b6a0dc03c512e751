import pytest

from lift.checking.goals import restated_goal
from lift.verus.source import Span, parse


@pytest.mark.parametrize(
    ("clause", "asserted"),
    [
        ("is_final(s)", "is_final(s)"),
        ("final(s).len() == semifinal(final (s))", "(s).len() == semifinal( (s))"),
        ('named(s, "final(")', 'named(s, "final(")'),
    ],
)
def test_only_the_keyword_final_is_taken_out_of_a_goal(clause, asserted):
    source = parse(f"verus! {{ fn f(s: &mut S) ensures {clause}, {{ /*hole*/ }} }}")
    start = source.text.index("/*hole*/")
    assert restated_goal(source, Span(start, start + 8), False) == f"assert({asserted});\n"
