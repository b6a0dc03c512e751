"""Tell the user which quantifiers a lift had to restate, in the lines that still leap."""

import re
from collections.abc import Iterator, Sequence
from textwrap import shorten

from lift.pipeline.lifting.rows import Row

_QUANTIFIER = re.compile(r"\b(?:forall|exists|choose)\|.*?(?=;(?: |$)| by$)")
_NAMED, _WIDTH = 5, 100


def restatements(obligations: Sequence[Row], steps: Sequence[Row]) -> Iterator[str]:
    """Yield a note for each of the first few obligations that have such a line."""
    leaping = [row for row in obligations if row["restating"]]
    for row in leaping[:_NAMED]:
        own = (step for step in steps if step["obligation"] == row["obligation"])
        texts = (s["text"] for s in sorted(own, key=lambda step: step["kind"] == "forall"))
        found = next(filter(None, map(_QUANTIFIER.search, texts)), None)
        quoted = f"`{_readable(found[0])}`" if found else "a quantifier"
        yield (
            f"{row['file']}:{row['line']}: a line restates {quoted}, and so still leaps. "
            "A spec function for that quantifier would spare it"
        )
    if more := len(leaping[_NAMED:]):
        yield f"so do the lines for {more:,} more obligations, which have `restating` in obligations.parquet"


def _readable(quantifier: str) -> str:
    """Return it without triggers, and without the bracket that closes an `assert(` around it."""
    whole = quantifier.removesuffix(")") if quantifier.count(")") > quantifier.count("(") else quantifier
    return shorten(whole.replace("#[trigger] ", ""), _WIDTH)
