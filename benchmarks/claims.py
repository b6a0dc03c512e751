"""Take the text of a specification apart at its outermost operators."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from lift.tasks.model import splice
from lift.verus.source import Node, Span, Statement, tokenize
from lift.verus.source.tokens import at, find, levels, parameters_in, skip_attributes

MIRRORED = {"==": "==", "!=": "!=", "=~=": "=~=", "<": ">", ">": "<", "<=": ">=", ">=": "<="}
QUANTIFIERS = ("forall", "exists", "choose")
#: Tokens that bind less tightly than `&&`, or that bind a name for what follows them.
_LOOSE = {"||", "==>", "<==>", "<==", "&&&", "|||", "|", "matches", "if", "match", "let", ",", *QUANTIFIERS}


class Forall(NamedTuple):
    """`forall|k: int| premise ==> conclusion`. The head runs to the second bar and any `#![trigger]`."""

    head: str
    premise: str
    conclusion: str

    def __str__(self) -> str:
        return f"{self.head} " + (
            f"{self.premise} ==> ({self.conclusion})" if self.premise else self.conclusion
        )

    def asserted(self, proof: str = "") -> str:
        premise = f"{self.premise} implies " if self.premise else ""
        return f"assert {self.head} {premise}{self.conclusion} by {{ {proof} }}"


def nodes_of(text: str) -> Sequence[Node]:
    return tokenize(text)[0]


def text_of(text: str, nodes: Sequence[Node]) -> str:
    return text[nodes[0].start : nodes[-1].end] if nodes else ""


def claim_of(assertion: Statement) -> Span:
    """What an `assert` states: the inside of its parentheses, or from `forall` up to `by`."""
    nodes = assertion.nodes[find(assertion.nodes, 0, "assert") + 1 :]
    own = nodes[0].children if nodes[0].text == "(" else nodes[: find(nodes, 0, "by", ";")]
    return Span(own[0].start, own[-1].end)


def conjuncts(text: str) -> list[str]:
    """Split at `&&` or `&&&` where that is surely the outermost operator."""
    nodes = nodes_of(text)
    sign = "&&&" if nodes[0].text == "&&&" else "&&"
    if any(node.text in _LOOSE - {sign} for node in nodes):
        return [text]
    cuts = [-1, *(index for index, node in enumerate(nodes) if node.text == sign), len(nodes)]
    return [text_of(text, nodes[a + 1 : b]) for a, b in pairwise(cuts) if b > a + 1]


def comparison(text: str) -> tuple[str, str, str] | None:
    """The left side, sign and right side, if the text is one comparison."""
    nodes = nodes_of(text)
    signs = [index for index, node in enumerate(nodes) if node.text in MIRRORED]
    if len(signs) != 1 or any(node.text in {*_LOOSE, "&&", "is", "has", "===", "=~~="} for node in nodes):
        return None
    return text_of(text, nodes[: signs[0]]), nodes[signs[0]].text, text_of(text, nodes[signs[0] + 1 :])


def forall(text: str) -> Forall | None:
    """The parts of a text that is one universal quantifier, with `==>` or `implies`."""
    nodes = nodes_of(text)
    if (at(nodes, 0).text, at(nodes, 1).text) != ("forall", "|"):
        return None
    first = find(nodes, 2, "|") + 1
    while at(nodes, first).text == "#" and at(nodes, first + 1).text == "!":
        first += 3
    head, body = text_of(text, nodes[:first]), nodes[first:]
    arrow = find(body, 0, "implies")
    if arrow == len(body):
        arrow = find(body, 0, "==>")
        is_outermost = not any(node.text in _LOOSE - {"||"} for node in body[:arrow])
        if arrow == len(body) or not is_outermost or find(body, 0, "<==>", "&&&", "|||") < len(body):
            return Forall(head, "", text_of(text, body))
    return Forall(head, text_of(text, body[:arrow]), text_of(text, body[arrow + 1 :]))


def bound_at(nodes: Sequence[Node], bar: int) -> list[str]:
    """The variables that a quantifier or closure binds, if a bar at this index opens its list."""
    before = nodes[bar - 1].text if bar else ","
    if at(nodes, bar).text != "|" or before not in (*QUANTIFIERS, ",", "="):
        return []
    listed = parameters_in(nodes[bar + 1 : find(nodes, bar + 1, "|")])
    return [own[0].text for own in listed if own[0].kind == "name" and at(own, 1).text in (":", "")]


def bound_names(nodes: Sequence[Node]) -> set[str]:
    return {name for level in levels(nodes) for bar in range(len(level)) for name in bound_at(level, bar)}


def variables(nodes: Sequence[Node]) -> Iterator[Node]:
    """The names that are neither a field, a method, a macro nor part of a path."""
    for level in levels(nodes):
        for index, node in enumerate(level):
            is_member = index and level[index - 1].text in (".", "::", "->")
            is_macro = at(level, index + 1).text == "!" and at(level, index + 2).kind == "group"
            if node.kind == "name" and not (is_member or is_macro or at(level, index + 1).text == "::"):
                yield node


def without_triggers(text: str) -> str:
    """Remove the marks of a quantifier's triggers from a part of its body."""
    marks = [
        (node.start, level[end - 1].end, "")
        for level in levels(nodes_of(text))
        for index, node in enumerate(level)
        if node.text == "#" and (end := skip_attributes(level, index)) == index + 2
    ]
    return splice(text, marks).strip()
