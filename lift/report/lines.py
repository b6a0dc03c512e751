"""Source files as lines: highlighted, and matched with another version of themselves."""

import difflib
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import Any, ClassVar

from markupsafe import Markup, escape
from pygments.lexer import inherit, words
from pygments.lexers.rust import RustLexer
from pygments.token import Comment, Keyword, Name, Number, String

from lift.tables import Row

_VERUS_WORDS = (
    "assert assume broadcast by choose closed decreases ensures exec exists forall ghost implies invariant "
    "invariant_except_break old open proof recommends requires returns reveal reveal_with_fuel spec tracked"
)
_CLASSES = (
    (Keyword.Verus, "v"),
    (Keyword.Type, "t"),
    (Keyword, "k"),
    (Comment, "c"),
    (String.Doc, "c"),
    (String, "s"),
    (Number, "n"),
    (Name.Function, "f"),
    (Name.Class, "t"),
)


class _VerusLexer(RustLexer):  # type: ignore[misc]  # Pygments has no types.
    tokens: ClassVar = {
        "base": [
            (words(_VERUS_WORDS.split(), suffix=r"\b"), Keyword.Verus),
            (words(("int", "nat", "Seq", "Set", "Map", "Multiset", "Vec"), suffix=r"\b"), Keyword.Type),
            inherit,
        ]
    }


def split_lines(text: str) -> list[str]:
    """The lines that rustc counts, without their ends."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").removesuffix("\n").split("\n")


def highlight(lines: Sequence[str]) -> list[Markup]:
    """Each line as escaped HTML."""
    tokens = _VerusLexer().get_tokens_unprocessed("\n".join(lines) + "\n")
    html = "".join(_marked(token, text) for _, token, text in tokens)
    return [Markup(line) for line in html.split("\n")[: len(lines)]]


@lru_cache(maxsize=10_000)
def _marked(token: Any, text: str) -> str:
    """A token as HTML, in which no element goes past the end of a line."""
    name = next((name for kind, name in _CLASSES if token in kind), None)
    parts = map(escape, text.split("\n"))
    return "\n".join(f'<i class="{name}">{part}</i>' if name and part else part for part in parts)


def changes(before: Sequence[str], after: Sequence[str]) -> list[tuple[int, int, int, int]]:
    """Each run of lines that differs, as its start and end in `before` and then in `after`."""
    matcher = difflib.SequenceMatcher(None, before, after)
    return [(a, a_end, b, b_end) for tag, a, a_end, b, b_end in matcher.get_opcodes() if tag != "equal"]


def original_numbers(
    original: Sequence[str], lifted: Sequence[str], steps: Collection[int] = ()
) -> list[int | None]:
    """For each lifted line, its number in the original, or None if lifting wrote it.

    `steps` are the numbers of lines known to be ours, whose braces might pass for the author's.
    """
    others = [index for index in range(len(lifted)) if index + 1 not in steps]
    numbers: list[int | None] = [None] * len(lifted)
    matcher = difflib.SequenceMatcher(None, original, [lifted[index] for index in others])
    for _, a, a_end, b, b_end in matcher.get_opcodes():
        # Where lines differ, some may only be indented further, or be too common for the first match.
        bare = [line.strip() for line in original[a:a_end]], [lifted[i].strip() for i in others[b:b_end]]
        same = (
            [(0, 0, a_end - a)]
            if bare[0] == bare[1]
            else difflib.SequenceMatcher(None, *bare).get_matching_blocks()
        )
        for before, after, size in same:
            for offset in range(size):
                numbers[others[b + after + offset]] = a + before + offset + 1
    return numbers


def step_lines(steps: Iterable[Row], file: str) -> set[int]:
    own = (step for step in steps if step["file"] == file and step["line"])
    return {number for step in own for number in range(step["line"], step["end_line"] + 1)}
