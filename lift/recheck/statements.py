"""Find each step in a lifted file, token for token, in one of the forms in which it may be written."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from lift.chain.expressions import LEVELS, Level
from lift.recheck.faults import Row
from lift.verus.source import Node, tokenize
from lift.verus.source.tokens import at, find, walk

STEP, ITERATOR = "step", "iterator"
"""The kinds of the nodes that take the place of a statement, and of the name of a loop's iterator."""

_BLOCKS = ("forall", "case", "lemma definition")
_BINDERS = ("forall", "exists", "choose")


class _Match(NamedTuple):
    #: The index of the node after the step.
    end: int
    #: Its id, and those of the steps inside it.
    ids: list[str]


class Statements:
    def __init__(self, lifted: str, steps: Sequence[Row]) -> None:
        self._newlines = [offset for offset, character in enumerate(lifted) if character == "\n"]
        self._steps, self._ids = steps, {row["step"] for row in steps}
        self._by_line: dict[int, list[Row]] = {}
        for row in steps:
            self._by_line.setdefault(row["line"], []).append(row)
        #: The ids of the steps that `without_steps` has met.
        self.found: set[str] = set()

    def line(self, offset: int) -> int:
        return bisect_left(self._newlines, offset) + 1

    def without_steps(self, nodes: Sequence[Node]) -> tuple[Node, ...]:
        """A token tree with one node in place of each step that is in no other."""
        kept, index = list[Node](), 0
        while index < len(nodes):
            node = nodes[index]
            if match := self._any(nodes, index, None):
                last = nodes[match.end - 1]
                is_name = last.text in (":", "=>") or node.text == "update"
                kept.append(Node(ITERATOR if is_name else STEP, "", node.start, last.end))
                self.found.update(match.ids)
                index = match.end
            else:
                kept.append(
                    node._replace(children=self.without_steps(node.children)) if node.children else node
                )
                index += 1
        return tuple(kept)

    def _rows(self, node: Node, parent: str | None) -> Iterator[Row]:
        """The steps in a parent that start at a node's line, or at the comment of a lemma above it."""
        line = self.line(node.start)
        above = range(line - 1, 0, -1) if node.text == "proof" and parent is None else ()
        lemmas = next(filter(None, map(self._by_line.get, above)), ())
        for row in (*self._by_line.get(line, ()), *(r for r in lemmas if r["kind"] == "lemma definition")):
            if (row["parent"] if row["parent"] in self._ids else None) == parent:
                yield row

    def _any(self, nodes: Sequence[Node], index: int, parent: str | None) -> _Match | None:
        """The step at an index. Several rows may share it, if they read the same."""
        matches = [
            match for row in self._rows(nodes[index], parent) if (match := self._step(row, nodes, index))
        ]
        end = max((match.end for match in matches), default=0)
        return _Match(end, [name for m in matches if m.end == end for name in m.ids]) if matches else None

    def _step(self, row: Row, nodes: Sequence[Node], index: int) -> _Match | None:
        if row["kind"] == "case":
            return self._case(row, nodes, index)
        # A lemma that reveals a definition has the start of its body in its text.
        is_open = row["kind"] == "lemma definition" and row["text"].endswith(";")
        head = tokenize(row["text"] + "}" * is_open)[0]
        end = _after(head[: len(head) - is_open], nodes, index)
        if end is None or row["kind"] not in _BLOCKS or row["text"].startswith("assert("):
            return None if end is None else self._ending(row, nodes, end, [])
        body = at(nodes, end)
        start = _after(head[-1].children if is_open else (), body.children, 0)
        inner = None if start is None else self._body(row, body, start)
        if inner == [] and row["kind"] == "forall":
            own = (r for r in self._steps if (r["parent"], r["end_line"]) == (row["step"], row["end_line"]))
            inner = [r["step"] for r in own if _only_repeats(r, head)]
        return self._ending(row, nodes, end + 1, inner)

    def _case(self, row: Row, nodes: Sequence[Node], index: int) -> _Match | None:
        """`if c { ... }` with any `else`, or `assert(c ==> claim);` for a case of one assertion."""
        head = tokenize(row["text"])[0]
        if (end := _after(head, nodes, index)) is None:
            return self._implication(row, head[1:], nodes, index)
        match = self._ending(row, nodes, end + 1, self._body(row, at(nodes, end), 0), is_last=False)
        if match and at(nodes, match.end).text == "else":
            others = [
                m
                for r in self._rows(nodes[match.end], row["parent"])
                if (m := self._else(r, row, nodes, match.end))
            ]
            match = _Match(others[0].end, [*match.ids, *others[0].ids]) if others else None
        # One that mentions a prophecy must not be the value of its block.
        has_semicolon = (
            match and at(nodes, match.end).text == ";" and any(t.text == "final" for t in walk(head))
        )
        return match and match._replace(end=match.end + bool(has_semicolon))

    def _else(self, row: Row, first: Row, nodes: Sequence[Node], index: int) -> _Match | None:
        if (row["kind"], row["obligation"]) != ("case", first["obligation"]) or row is first:
            return None
        if at(nodes, index + 1).text != "if":
            return self._ending(
                row, nodes, index + 2, self._body(row, at(nodes, index + 1), 0), is_last=False
            )
        inner = self._any(nodes, index + 1, row["step"])
        return inner and _Match(inner.end, [row["step"], *inner.ids])

    def _implication(
        self, row: Row, condition: Sequence[Node], nodes: Sequence[Node], index: int
    ) -> _Match | None:
        if [node.text for node in nodes[index : index + 3]] != ["assert", "(", ";"]:
            return None
        stated = nodes[index + 1].children
        for inner in self._rows(nodes[index], row["step"]):
            claim = tokenize(inner["text"])[0]
            if [node.text for node in claim] == ["assert", "(", ";"] and any(
                _spelling(stated) == [*left, "==>", *right]
                for left in _as_operand(condition)
                for right in _as_operand(claim[1].children)
            ):
                return self._ending(row, nodes, index + 3, [inner["step"]])
        return None

    def _body(self, row: Row, block: Node, index: int) -> list[str] | None:
        """The ids of the steps in a step's block from an index on. None if it holds anything else."""
        ids: list[str] = []
        while index < len(block.children):
            if (match := self._any(block.children, index, row["step"])) is None:
                return None
            index, ids = match.end, [*ids, *match.ids]
        return ids if block.text == "{" else None

    def _ending(
        self, row: Row, nodes: Sequence[Node], end: int, inner: list[str] | None, *, is_last: bool = True
    ) -> _Match | None:
        """A step that ends ahead of an index, if that is where its row says."""
        if inner is None or (is_last and self.line(nodes[end - 1].end - 1) != row["end_line"]):
            return None
        return _Match(end, [row["step"], *inner])


def _spelling(nodes: Iterable[Node]) -> list[str]:
    """The tokens of some nodes, with the end of each group."""
    return [
        word
        for node in nodes
        for word in ([node.text, *_spelling(node.children), ")"] if node.kind == "group" else [node.text])
    ]


def _after(wanted: Sequence[Node], nodes: Sequence[Node], index: int) -> int | None:
    """The index after some tokens, if they are at an index. Outside ghost code, `let` is `let ghost`."""
    for node in wanted:
        if node.text != at(nodes, index).text or _spelling([node]) != _spelling([nodes[index]]):
            return None
        index += 1 + (node.text == "let" and at(nodes, index + 1).text == "ghost")
    return index


def _as_operand(nodes: Sequence[Node]) -> Iterator[list[str]]:
    """The ways to write an expression beside `==>` that keep it whole."""
    if len(nodes) == 1 and nodes[0].text == "(":
        nodes = nodes[0].children
    yield ["(", *_spelling(nodes), ")"]
    loose = (*_BINDERS, "<==", "&&&", "|||")
    if not any(word in loose or LEVELS.get(word, Level.OR) < Level.OR for word in _keywords(nodes)):
        yield _spelling(nodes)


def _keywords(nodes: Sequence[Node]) -> list[str]:
    """The text of each node, or "" for the name of a method or an item, as in `p.implies(q)`."""
    return ["" if n and nodes[n - 1].text in (".", "::") else node.text for n, node in enumerate(nodes)]


def _only_repeats(row: Row, head: Sequence[Node]) -> bool:
    """Whether a step asserts just the conclusion of the `assert forall` around it.

    Stored lifts may have a row for such a step, and an empty block in the file.
    """

    def bare(nodes: Iterable[Node]) -> str:
        words = " ".join(word for word in _spelling(nodes) if word not in ("(", ")"))
        return words.replace("# [ trigger ", "")

    words = _keywords(head)
    start = (words.index("implies") if "implies" in words else find(head, find(head, 0, "|") + 1, "|")) + 1
    while [node.text for node in head[start : start + 2]] == ["#", "!"]:
        start += 3
    claim = tokenize(row["text"])[0]
    return [node.text for node in claim] == ["assert", "(", ";"] and bare(head[start:-1]) == bare(claim[1:2])
