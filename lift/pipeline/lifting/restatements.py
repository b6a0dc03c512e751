"""Tell the user which quantifiers a lift had to restate, in the lines that still leap."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from textwrap import shorten

from lift.errors import ParseError
from lift.pipeline.lifting.rows import Row
from lift.verus.source import tokenize

_QUANTIFIER = re.compile(r"\b(?:forall|exists|choose) ?\|.*?(?=;(?: |$)| by;?$)")
_NAMED, _WIDTH = 5, 100


def restatements(obligations: Sequence[Row], steps: Sequence[Row], files: Mapping[str, str]) -> Iterator[str]:
    """Yield a note for each of the first few obligations that have such a line. `files` are as written."""
    leaping = [row for row in obligations if row["restating"]]
    for row in leaping[:_NAMED]:
        own = (step for step in steps if step["obligation"] == row["obligation"])
        texts = (s["text"] for s in sorted(own, key=lambda step: step["kind"] == "forall"))
        found = next(filter(None, map(_QUANTIFIER.search, (*texts, _from_line(row, files)))), None)
        quoted = f"`{_readable(found[0])}`" if found else "a quantifier"
        yield (
            f"{row['file']}:{row['line']}: a line restates {quoted}, and so still leaps. "
            "A spec function for that quantifier would spare it"
        )
    if more := len(leaping[_NAMED:]):
        yield f"so do the lines for {more:,} more obligations, which have `restating` in obligations.parquet"


def _from_line(obligation: Row, files: Mapping[str, str]) -> str:
    """Return the statement or clause of an obligation on one line. It may be the one that restates."""
    lines = files.get(obligation["file"], "").split("\n")[obligation["line"] - 1 : obligation["end_line"]]
    return " ".join(" ".join(lines).split()).rstrip(",;{ ") + ";"


def _readable(quantifier: str) -> str:
    """Return it without triggers, and without the bracket that closes an `assert(` around it."""
    whole = quantifier.removesuffix(")") if quantifier.count(")") > quantifier.count("(") else quantifier
    with suppress(ParseError):
        nodes = tokenize(whole)[0]
        for mark, bang, group in [*zip(nodes, nodes[1:], nodes[2:], strict=False)][::-1]:
            if (mark.text, bang.text) == ("#", "!"):
                whole = whole[: mark.start] + whole[group.end :]
    return shorten(whole.replace("#[trigger] ", ""), _WIDTH)
