"""Check that a program's tables agree with themselves, and with its lifted text."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from lift.verus.source import tokenize, walk

Row = Mapping[str, Any]

#: What the lifter adds around its steps: blocks, `let ghost`, `c ==> claim`, and a name for a result.
_GLUE = frozenset(["{", "(", ";", "proof", "ghost", "else", "==>", "let", "=", "match", "=>"])
#: Plain Rust takes them inside macros.
_GLUE |= {"proof_decl", "verus", "!"}
#: What a step's text has, and the file may lack if the step shares its statement with another.
_SHARED = frozenset(["assert", "if", "(", ";"])


class Fault(NamedTuple):
    #: The id of a step or an obligation, or the path of a file.
    name: str
    problem: str


def citations(steps: Sequence[Row], obligations: Sequence[Row], program: Row) -> Iterator[Fault]:
    """Each step that a row names has a row, unless in an outline, and that comes earlier and is in scope.

    An output with no chains has one id for all copies of a step in an obligation, so there any copy will do.
    """
    rows, numbers = {row["step"]: row for row in steps}, {row["step"]: n for n, row in enumerate(steps)}
    yield from (
        Fault(name, "has two rows") for name, times in Counter(r["step"] for r in steps).items() if times > 1
    )

    def around(row: Row) -> list[str]:
        found = [row["step"]]
        while (parent := rows.get(rows[found[-1]]["parent"])) and parent["step"] not in found:
            found.append(parent["step"])
        return found

    def flaw(row: Row, name: str, cited: Row) -> str | None:
        is_later = numbers[cited["step"]] >= numbers.get(name, len(steps))
        if is_later and cited["obligation"] == row["obligation"] and name not in around(cited)[1:]:
            return "does not come earlier"
        holders = around(row) if "step" in row else []
        is_hidden = any(rows[block]["kind"] != "case" and block not in holders for block in around(cited)[1:])
        return "is out of its scope" if is_hidden else None

    for row in (*steps, *obligations):
        name = row.get("step") or row["obligation"]
        premises = [p["step"] for p in row["premises"] or () if p["step"]]
        for cited in dict.fromkeys(filter(None, [*premises, row.get("parent"), *(row.get("steps") or ())])):
            if cited not in rows and program["detail"] != "outline":
                yield Fault(name, f"cites {cited}, which has no row in steps.parquet")
        for cited in (rows[cited] for cited in premises if cited in rows):
            copies = (
                r for r in steps if (r["obligation"], r["text"]) == (cited["obligation"], cited["text"])
            )
            if (why := flaw(row, name, cited)) and (
                program["chains"] or all(flaw(row, name, r) for r in copies)
            ):
                yield Fault(name, f"cites {cited['step']}, which {why}")
        if row["certificate"] == "failed":
            yield Fault(name, "its certificate failed when it was lifted")


def placement(file: str, original: str, lifted: str, steps: Iterable[Row]) -> Iterator[Fault]:
    """The lifted text has the original's tokens in order, each step's at its lines, and no other code."""
    before, tokens = _words(original), list(walk(tokenize(lifted, file)[0]))
    after, starts = [token.text for token in tokens], [token.start for token in tokens]
    if not _is_within(before, after):
        yield Fault(file, "does not keep the original's code")
    ends = [0, *(offset for offset, character in enumerate(lifted) if character == "\n"), len(lifted)]
    extra = Counter(after) - Counter(before)
    for row in steps:
        words, lines = (
            _words(_closed(row)),
            [min(max(row[key] or 0, 1), len(ends) - 1) for key in ("line", "end_line")],
        )
        there = after[bisect_left(starts, ends[lines[0] - 1]) : bisect_right(starts, ends[lines[1]])]
        extra -= Counter(words)
        is_else = row["kind"] == "case" and "else" in there[:1]
        if not (is_else or _is_within([word for word in words if word not in _SHARED], there)):
            yield Fault(row["step"], f"its text is not at line {row['line']} of {file}")
    triples = zip(after, after[1:], after[2:], strict=False)
    results = {name for first, name, last in triples if (first, last) in (("let", "="), ("{", "=>"))}
    if strange := [word for word in extra if word not in _GLUE and word not in results]:
        yield Fault(file, f"has code that is neither the original's nor a step's, with `{strange[0]}`")


def _closed(row: Row) -> str:
    """A lemma that reveals a definition has the start of its body in its text."""
    text = str(row["text"])
    return text + "}" * (row["kind"] == "lemma definition" and text.endswith(";"))


def _words(text: str) -> list[str]:
    return [token.text for token in walk(tokenize(text)[0])]


def _is_within(some: Iterable[str], words: Iterable[str]) -> bool:
    rest = iter(words)
    return all(word in rest for word in some)
