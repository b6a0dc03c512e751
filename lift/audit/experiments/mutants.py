"""Copies of a function's executable code, each with one operator or literal changed."""

import random
from collections.abc import Iterator, Sequence

from lift import limits
from lift.tasks.stubs import Edit
from lift.verus.source import Function, Node, Source, Span
from lift.verus.source.ghosts import ghost_spans, type_annotations
from lift.verus.source.tokens import at, skip_angles, skip_attributes

_SWAPS = {"+": "-", "-": "+", "*": "+", "/": "*", "%": "/", "+=": "-=", "-=": "+=", "*=": "+=", "/=": "%="}
_SWAPS |= {
    "<": "<= >",
    "<=": "< >=",
    ">": ">= <",
    ">=": "> <=",
    "==": "!=",
    "!=": "==",
    "&&": "||",
    "||": "&&",
}
_SWAPS |= {"&": "|", "|": "&", "^": "|", ">>": "<<"}
_LITERALS = {"true": "false", "false": "true"}
_KEYWORDS = ("return", "if", "while", "match", "in", "else", "break", "move", "as", "mut")


def mutations(source: Source, function: Function) -> list[Edit]:
    """Return a seeded choice of the changes that can be made, one at a time, to a body."""
    assert function.body is not None
    nodes = source.nodes_between(function.body.start, function.body.end)
    closures = (block for block in function.body.walk() if block.role == "closure")
    kept = [*ghost_spans(source, function.body), *type_annotations(function.body)]
    kept += [Span(block.head, block.start) for block in closures]
    found = [edit for edit in _edits(nodes) if not any(start <= edit[0] < end for start, end in kept)]
    return sorted(random.Random(0).sample(found, min(len(found), limits.TRIAL_MUTANTS)))


def erasures(source: Source, function: Function) -> list[Edit]:
    """Return edits that take a body's ghost statements and clauses out, which spares the compiler."""
    assert function.body is not None
    blocks = list(function.body.walk())
    fillings = {clause.span: "" for block in blocks for clause in block.clauses}
    fillings |= {Span(each.start, each.end): "{}" for block in blocks for each in block.statements}
    found, done = [], 0
    for span in sorted(set(ghost_spans(source, function.body)) & fillings.keys()):
        if span.start >= done:
            found.append((span.start, done := span.end, fillings[span]))
    return found


def _edits(nodes: Sequence[Node]) -> Iterator[Edit]:
    index = 0
    while (index := skip_attributes(nodes, index)) < len(nodes):
        node, before = nodes[index], at(nodes, index - 1 if index else len(nodes))
        if node.text == "<" and (before.text == "::" or _is_type(before)):
            index = skip_angles(nodes, index)
            continue
        follows_operand = before.kind in ("name", "number", "char", "string") or before.text in ("(", "[")
        if node.text in _SWAPS and follows_operand and before.text not in _KEYWORDS:
            is_after_cast = index > 1 and nodes[index - 2].text == "as"  # There `<` would open a type.
            news = (new for new in _SWAPS[node.text].split() if not (is_after_cast and new in ("<", "<<")))
            yield from ((node.start, node.end, new) for new in news)
        elif node.text in _LITERALS:
            yield node.start, node.end, _LITERALS[node.text]
        elif node.text.isdecimal() and before.text not in (".", ";"):
            yield node.start, node.end, str(abs(int(node.text) - 1))
        yield from _edits(node.children)
        index += 1


def _is_type(node: Node) -> bool:
    return node.kind == "name" and node.text[0].isupper() and not node.text.isupper()
