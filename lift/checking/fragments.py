"""Parse the text of one hole on its own, and take its assertions apart."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from lift.verus.source import Block, Clause, Function, Node, Source, Span, Statement, parse, tokenize
from lift.verus.source.tokens import at, find, parameters_in, skip_attributes

_FRAMES = {
    "assertion": ("verus! { fn f() { ", " } }"),
    "body": ("verus! { fn f() { ", " } }"),
    "invariant": ("verus! { fn f() { loop ", " {} } }"),
    "lemma": ("verus! { ", " }"),
    "helper": ("verus! { ", " }"),
}


@dataclass(frozen=True)
class Fragment:
    """A hole's text inside a frame, on one line and without comments. Offset `shift` is its first."""

    source: Source
    shift: int

    @property
    def function(self) -> Function | None:
        """The frame's function, or the lemma."""
        return next(iter(self.source.functions), None)

    @property
    def statements(self) -> tuple[Statement, ...]:
        return self.function.body.statements if self.function and self.function.body else ()


@lru_cache(maxsize=1024)
def fragment(kind: str, text: str) -> Fragment:
    """Raise ParseError if the text's brackets, quotes or comments do not close within it."""
    letters = list(text)
    for comment in tokenize(text)[1]:
        letters[comment.start : comment.end] = " " * len(comment.text)
    before, after = _FRAMES[kind]
    return Fragment(parse(before + re.sub("[\r\n\ufeff]", " ", "".join(letters)) + after), len(before))


def clause_spans(clauses: Sequence[Clause], prefix: str) -> list[Span]:
    """The expressions of the clauses whose keyword starts so."""
    return [span for clause in clauses if clause.keyword.startswith(prefix) for span in clause.expressions]


@dataclass(frozen=True)
class Assertion:
    """`assert(claim) by { proof }`, or `assert forall|variables| guard implies claim by { proof }`."""

    claim: Span
    proof: Block | None
    #: From `assert` up to `by`.
    header: Span
    #: Each bound variable's name and type; none for a plain assertion.
    variables: tuple[tuple[str, str], ...] = ()
    guard: Span | None = None


def assertion(statement: Statement, source: Source) -> Assertion | None:
    """Take an `assert` apart. The block of `by (prover)` speaks to another solver, and is left out."""
    nodes = statement.nodes
    first = find(nodes, 0, "assert")
    end = find(nodes, first, "by", ";")
    if end < first + 2:
        return None
    header = Span(nodes[first].start, nodes[end - 1].end)
    is_plain_proof = at(nodes, end).text == "by" and at(nodes, end + 1).text == "{"
    proof = statement.blocks[-1] if is_plain_proof and statement.blocks else None
    if nodes[first + 1].text == "(":
        return Assertion(Span(nodes[first + 1].start + 1, nodes[first + 1].end - 1), proof, header)
    bar = find(nodes, first + 3, "|")
    body = bar + 1
    while at(nodes, body).text == "#" and at(nodes, body + 1).text == "!":
        body = max(skip_attributes(nodes[: body + 3], body), body + 1)
    implies = find(nodes[:end], body, "implies")
    if body >= end or implies + 1 == end:
        return None
    guard = Span(nodes[body].start, nodes[implies - 1].end) if implies < end else None
    claim = Span(nodes[implies + 1 if guard else body].start, header.end)
    return Assertion(claim, proof, header, _variables(nodes[first + 3 : bar], source), guard)


def _variables(nodes: Sequence[Node], source: Source) -> tuple[tuple[str, str], ...]:
    return tuple((one[0].text, "".join(source[node] for node in one[2:])) for one in parameters_in(nodes))


def is_call(statement: Statement) -> bool:
    nodes = [node for node in statement.nodes if node.text != ";"]
    return len(nodes) > 1 and nodes[-1].text == "(" and not any(node.text == "=" for node in nodes)
