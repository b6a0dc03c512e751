"""Verus source as a token tree."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import lark

from lift import limits
from lift.errors import LimitError, ParseError


class Node(NamedTuple):
    """A token, or a bracketed group, whose `text` is its opening bracket."""

    kind: str  # "name", "punct", "number", "string", "char", "lifetime", "group" or "comment"
    text: str
    start: int
    end: int
    children: tuple["Node", ...] = ()


_NOTHING = Node("nothing", "", 0, 0)
_KINDS = {name.upper(): name for name in ("name", "punct", "number", "string", "char", "lifetime")}
_ANGLES = {"<": 1, "<<": 2, ">": -1, ">>": -2, ">=": -1, ">>=": -2}


def at(nodes: Sequence[Node], index: int) -> Node:
    """The node at an index, or one without text past the end."""
    return nodes[index] if index < len(nodes) else _NOTHING


def walk(nodes: Iterable[Node]) -> Iterator[Node]:
    """Every node in source order, each group before its contents."""
    stack = list(nodes)[::-1]
    while stack:
        node = stack.pop()
        yield node
        stack.extend(reversed(node.children))


def levels(nodes: Sequence[Node]) -> list[Sequence[Node]]:
    """The nodes themselves, and the contents of each group in them."""
    return [nodes, *(node.children for node in walk(nodes) if node.children)]


def skip_attributes(nodes: Sequence[Node], index: int) -> int:
    """The index after any `#[...]` and `#![...]`."""
    while at(nodes, index).text == "#":
        bracket = index + 1 + (at(nodes, index + 1).text == "!")
        if at(nodes, bracket).text != "[":
            break
        index = bracket + 1
    return index


def skip_angles(nodes: Sequence[Node], index: int) -> int:
    """The index after the `<...>` that opens at `index`."""
    depth = 0
    while index < len(nodes):
        depth += _ANGLES.get(nodes[index].text, 0)
        index += 1
        if depth <= 0:
            break
    return index


def skip_type(nodes: Sequence[Node], index: int, stops: Iterable[str]) -> int:
    """The index of the first of `stops` that is outside all `<...>`."""
    stops = frozenset(stops)
    while index < len(nodes) and nodes[index].text not in stops:
        index = skip_angles(nodes, index) if nodes[index].text in ("<", "<<") else index + 1
    return index


def find(nodes: Sequence[Node], index: int, *texts: str) -> int:
    """The index of the first node with one of the texts, or the end."""
    while index < len(nodes) and nodes[index].text not in texts:
        index += 1
    return index


def parameters_in(nodes: Sequence[Node]) -> Iterator[Sequence[Node]]:
    """Split a list of parameters at its commas, which those inside `<...>` are not."""
    index = 0
    while index < len(nodes):
        end = skip_type(nodes, index, [","])
        if end > index:
            yield nodes[index:end]
        index = end + 1


class _Level(NamedTuple):
    """A run of nodes, the spans of all comments in it, and how deep its brackets nest."""

    nodes: tuple[Node, ...]
    comments: list[tuple[int, int]]
    depth: int


def _span(first: lark.Token, last: lark.Token) -> tuple[int, int]:
    assert first.start_pos is not None and last.end_pos is not None
    return first.start_pos, last.end_pos


class _Builder(lark.Transformer[lark.Token, _Level]):
    """Builds nodes as the parser reduces, so that no depth of nesting recurses."""

    def start(self, pieces: list[lark.Token | _Level]) -> _Level:
        nodes: list[Node] = []
        comments: list[tuple[int, int]] = []
        depth = 0
        for piece in pieces:
            if isinstance(piece, _Level):
                nodes += piece.nodes
                comments += piece.comments
                depth = max(depth, piece.depth)
            elif piece.type == "LINE_COMMENT":
                comments.append(_span(piece, piece))
            else:
                nodes.append(Node(_KINDS[piece.type], piece.value, *_span(piece, piece)))
        return _Level(tuple(nodes), comments, depth)

    def group(self, pieces: list[lark.Token | _Level]) -> _Level:
        first, last = pieces[0], pieces[-1]
        assert isinstance(first, lark.Token) and isinstance(last, lark.Token)
        nodes, comments, depth = self.start(pieces[1:-1])
        if depth >= limits.SOURCE_NESTING:
            raise _TooDeep(first.start_pos)
        return _Level((Node("group", first.value, *_span(first, last), nodes),), comments, depth + 1)

    def comment(self, pieces: list[lark.Token]) -> _Level:
        return _Level((), [_span(pieces[0], pieces[-1])], 0)


class _TooDeep(Exception):
    """Its argument is the offset of the bracket."""


@cache
def _parser() -> lark.Lark:
    grammar = files("lift.grammars").joinpath("verus.lark").read_text(encoding="utf-8")
    return lark.Lark(grammar, parser="lalr", transformer=_Builder())


def tokenize(text: str, path: str = "") -> tuple[tuple[Node, ...], tuple[Node, ...]]:
    """The token tree of a text, and its comments."""
    try:
        level = _parser().parse(text)
    except lark.UnexpectedInput as error:
        raise _parse_error(error, text, path) from None
    except _TooDeep as error:
        problem = f"brackets nest past the limit of {limits.SOURCE_NESTING}"
        raise LimitError(problem, _place(text, path, error.args[0]), "Split the expression") from None
    assert isinstance(level, _Level)
    return level.nodes, tuple(Node("comment", text[a:b], a, b) for a, b in level.comments)


def _parse_error(error: lark.UnexpectedInput, text: str, path: str) -> ParseError:
    offset = error.pos_in_stream or 0
    if isinstance(error, lark.UnexpectedToken) and error.token.type == "$END":
        offset = len(text.rstrip())
        problem = "the text ends inside a bracket or a comment"
    elif text[offset] in ")]}":
        problem = f"this `{text[offset]}` matches no open bracket"
    elif text[offset] in "\"'bcr":
        problem = "this quotation mark is never closed"
    else:
        problem = f"{text[offset]!r} starts no Verus token"
    return ParseError(problem, _place(text, path, offset), "Fix the syntax; Verus gives more detail")


def _place(text: str, path: str, offset: int) -> str:
    before = text[:offset].removeprefix("\ufeff")
    line, column = before.count("\n") + 1, len(before) - before.rfind("\n")
    return f"{path}:{line}:{column}" if path else f"line {line}, column {column}"
