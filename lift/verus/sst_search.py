"""Find nodes in the text of a function's SST. It can be megabytes long, so only what is found is parsed."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from lift.smt.sexpr import Sexpr, end_of, read
from lift.verus.types import Type, sst_type

_CALL = re.compile(r"Call\s+(?::fun\s+)?(\()\s*Call\w+\s+Fun\s+\(\s*Fun\s+:path\s+([^\s()]+)")


def searchable(text: str) -> str:
    """Drop a function's check of `recommends`, which repeats its body, and its backslashes."""
    return text.partition(":recommends_check")[0].replace("\\", "/")


def nodes_with(text: str, head: str) -> Iterator[Sexpr]:
    """Yield each statement, expression or binder that starts as a pattern does, brackets aside."""
    for match in re.finditer(head.replace(" ", r"[\s(]+"), text):
        if (span := _span_before(text, match.start())) is not None:
            yield node_at(text, span)


def node_at(text: str, span: int) -> Sexpr:
    """Parse the node whose span starts at an offset."""
    start = text.rfind("(", 0, span)
    return read(text[start : end_of(text, start)])[0]


def calls_in(text: str) -> Iterator[tuple[int, str, Sequence[Type]]]:
    """Yield the offset of each call's span, with the path and the type arguments that it names."""
    for match in _CALL.finditer(text):
        if (span := _span_before(text, match.start())) is not None:
            after = (
                text.find(":typ_args", match.end()) if ":fun" in match[0] else end_of(text, match.start(1))
            )
            start = text.find("(", after)
            yield span, match[2], _types(text[start : end_of(text, start)])


@lru_cache(maxsize=1024)
def _types(text: str) -> Sequence[Type]:
    return tuple(map(sst_type, read(text)[0]))


def _span_before(text: str, offset: int) -> int | None:
    """Return where the last span before an offset starts, or None if the offset is inside a string."""
    quote = text.rfind('"', 0, offset)
    return None if text[quote - 1] in " \n(" else text.rfind('"', 0, quote)
