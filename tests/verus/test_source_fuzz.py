"""Any text gives a well-formed structure or our own error."""

from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from lift.errors import LimitError, ParseError
from lift.tasks.blocks import find_blocks
from lift.tasks.model import punch
from lift.tasks.steps import steps_between
from lift.verus.source import Source, parse, walk

VOCABULARY = """
fn proof spec pub const exec impl trait mod use extern for in where while loop if else match let ghost assert
assume forall implies by requires ensures invariant decreases return as is matches calc verus macro_rules
a B 1 'a "s" ; , : :: = => -> | || < > >> ! # . .. ? @ &&& /*c*/ () {} []
"""
WORDS = VOCABULARY.split()

soup = st.recursive(
    st.lists(st.sampled_from([*WORDS, "// c\n", "\n\n"]), max_size=8).map(" ".join),
    lambda inner: st.tuples(inner, st.sampled_from(["{}", "{}", "()", "[]"]), inner, inner).map(
        lambda parts: f"{parts[0]} {parts[1][0]} {parts[2]} {parts[1][1]} {parts[3]}"
    ),
    max_leaves=12,
)
FRAMES = ["%s", "verus! { %s }", "verus! { fn f() { %s } }", "verus! { proof fn f() { %s } }", "fn f() %s"]


def check(source: Source) -> None:
    kept = [False] * len(source.text)
    for node in (*walk(source.tokens), *source.comments):
        for offset in (node.start, node.end - 1) if node.kind == "group" else range(node.start, node.end):
            assert not kept[offset]
            kept[offset] = True
    rest = "".join(char for char, is_kept in zip(source.text, kept, strict=True) if not is_kept)
    assert not set("".join(rest.split())) - set("\ufeff\u200e\u200f")
    for function in source.functions:
        for block in function.body.walk() if function.body else ():
            assert function.start <= block.start < block.end <= function.end
            assert all(a.end <= b.start for a, b in pairwise(block.statements))
            for statement in block.statements:
                assert block.start <= statement.start < statement.end <= block.end
                assert all(statement.start <= b.start and b.end <= statement.end for b in statement.blocks)


@settings(max_examples=300)
@given(
    st.text() | st.text("r#b\"'\\/*{}()\n\r 0.e\ufeff") | st.binary().map(lambda data: data.decode("latin-1"))
)
def test_any_text(text: str) -> None:
    try:
        source = parse(text, "a.rs")
    except (ParseError, LimitError) as error:
        assert error.place.startswith("a.rs")
    else:
        check(source)


@settings(max_examples=300)
@given(st.sampled_from(FRAMES), soup)
def test_any_balanced_tokens_parse_and_can_be_cut(frame: str, code: str) -> None:
    source = parse(frame % code)
    check(source)
    for cut in find_blocks(source, "a.rs").all():
        parse(punch(source.text, [cut])[0])
        assert all(cut.start <= step.span.start for step in steps_between(source, cut.start, cut.end))
