"""All the ghost code that a file can lose and still compile: what a `whole` task removes from its bodies."""

from bisect import bisect_left
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from lift.tasks.blocks import PROOF_KINDS, Cutter, LemmaCuts, assumptions, cutters
from lift.tasks.model import Cut
from lift.tasks.regions import Regions
from lift.verus.source import Block, Function, Node, Source, Statement, walk
from lift.verus.source.bindings import declaration, pattern_names
from lift.verus.source.ghosts import is_ghost
from lift.verus.source.tokens import find, levels

_LETS = ("let", "ghost_let")
_ASSIGNS = ("=", "+=", "-=", "*=", "/=", "%=")


@dataclass(frozen=True)
class Ghosts:
    """The proof in one file."""

    inline: tuple[Cut, ...]  # from executable functions, and from lemmas that assume something
    lemmas: dict[Function, LemmaCuts]  # all other lemmas, also those with an empty body

    def all(self) -> list[Cut]:
        return [*self.inline, *(cut for x in self.lemmas.values() for cut in (x.body, x.whole) if cut)]


def find_ghosts(source: Source, file: str, only: Container[Function] | None = None) -> Ghosts:
    inline, lemmas, gone = list[Cut](), dict[Function, LemmaCuts](), list[Cut]()
    for cutter, body in cutters(source, file, only):
        function = cutter.function
        gone = [cut for cut in gone if cut.end > function.start]
        if function.mode == "spec" or any(cut.start <= body.start < cut.end for cut in gone):
            continue  # A nested function goes with the proof around it.
        if function.mode == "proof" and not assumptions(_nodes(body)):
            lemmas[function] = cutter.lemma(body)
            gone.append(lemmas[function].body)
        else:
            cuts = _stripped(cutter, body)
            inline += cuts
            gone += cuts
    return Ghosts(tuple(inline), lemmas)


def _stripped(cutter: Cutter, body: Block) -> list[Cut]:
    """Cut all ghost code from a body, then put back what the rest needs, until it needs no more."""
    source, function = cutter.source, cutter.function
    needed = set(assumptions(_nodes(body)))
    statements = [(block, statement) for block in body.walk() for statement in block.statements]
    needs = [*_uses(source, body, statements), *_writes(source, statements, bool(needed))]
    needed |= {statement.start for _, statement in statements if statement.kind == "return"}
    while True:
        cuts = list(_cuts(cutter, body, sorted(needed), 0, function.return_type is not None))
        removed = Regions.of_cuts(cuts)
        more = {what for who, what in needs if not removed.cover(cutter.file, who, who + 1)} - needed
        if not more:
            return cuts
        needed |= more


def _cuts(cutter: Cutter, block: Block, needed: Sequence[int], depth: int, has_value: bool) -> Iterator[Cut]:
    """Cut each run of ghost statements that holds none of the `needed` offsets, and look into the others."""

    def goes(statement: Statement) -> bool:
        if bisect_left(needed, statement.start) < bisect_left(needed, statement.end):
            return False
        if not block.braced and block.role == "else":  # the `if` of an `else if`
            return False
        if block.ghost and statement.kind != "item":
            return not (statement.tail and has_value) or statement.kind in PROOF_KINDS
        return is_ghost(statement)

    depth += block.role == "loop"
    yield from cutter.invariants(block, depth)
    for is_gone, group in groupby(block.statements, goes):
        run = list(group)
        if is_gone and block.braced:
            yield cutter.cut("assertion", run[0].start, run[-1].end, depth)
        elif is_gone:
            yield cutter.unbraced(block, depth)
        else:
            for statement in run:
                is_branch = statement.kind in ("if", "match", "block")
                for inner in statement.blocks:
                    is_unit = inner.role in ("proof", "by", "macro") or (
                        is_branch and not (statement.tail and has_value) and not _is_operand(statement, inner)
                    )
                    if inner.mode != "spec" and not (inner.ghost and inner.role == "closure"):
                        yield from _cuts(cutter, inner, needed, depth, not is_unit)


def _is_operand(statement: Statement, block: Block) -> bool:
    """Whether a block of an `if` or a `match` is part of what it tests, and not one of its branches."""
    branches = (node for node in statement.nodes if node.text == "{")
    return (block.role == "plain" and statement.kind != "block") or block.end <= next(branches, block).start


def _uses(
    source: Source, body: Block, statements: Iterable[tuple[Block, Statement]]
) -> Iterator[tuple[int, int]]:
    """Yield the offset of each use of a ghost variable, with that of its declaration."""
    names, binders = set[str](), set[int]()
    for block, statement in statements:
        pattern = _pattern(statement)
        binders |= {node.start for node in walk(pattern)}
        if statement.kind in _LETS and (block.ghost or is_ghost(statement)):
            names |= set(pattern_names(pattern))
    for node, before in _with_previous(_nodes(body)):
        is_use = node.text in names and node.start not in binders and before not in (".", "::", "->")
        if is_use and (declared := declaration(source, node.text, node.start)) is not None:
            yield node.start, declared


def _writes(
    source: Source, statements: Iterable[tuple[Block, Statement]], assumes: bool
) -> Iterator[tuple[int, int]]:
    """Yield the offset of a declaration, with that of each assignment that must stay if it does.

    Rust wants a value in a variable that was declared without one, and in a tracked one that was moved. An
    assumption would say something else without the assignments. And one outside a proof block is code.
    """
    for block, statement in statements:
        nodes = statement.nodes
        if statement.kind != "expr" or (sign := find(nodes, 0, *_ASSIGNS)) >= len(nodes):
            continue
        target = nodes[0].children if nodes[0].text == "(" else nodes[: min(sign, 1 + (nodes[0].text == "*"))]
        for name in (node for node in walk(target) if node.kind == "name"):
            declared = _let_of(source, name)
            if declared is None:
                if assumes:
                    yield -1, statement.start
            elif assumes or not block.ghost or _may_be_empty(declared):
                yield declared.start, statement.start


def _may_be_empty(let: Statement) -> bool:
    """Whether a `let` gives its variable no value, or one that can be moved out of it."""
    words = {node.text for node in walk(let.nodes)}
    return not _has_initializer(let) or not words.isdisjoint(("tracked", "Tracked"))


def _has_initializer(let: Statement) -> bool:
    return find(let.nodes, 0, "=", ">=", ">>=") < len(let.nodes)


def _let_of(source: Source, name: Node) -> Statement | None:
    """Return the `let` that declares a variable; None for a parameter, or the pattern of an arm or a loop."""
    offset = declaration(source, name.text, name.start)
    trail = source.trail(offset) if offset is not None and offset >= 0 else []
    found = trail[-1][1] if trail else None
    return found if found and found.kind in _LETS and found.start == offset else None


def _pattern(statement: Statement) -> Sequence[Node]:
    """Return the pattern of a `let` or a `for`."""
    nodes = statement.nodes
    if statement.kind not in (*_LETS, "for"):
        return ()
    first = find(nodes, 0, "let", "for") + 1
    return nodes[first : find(nodes, first, ":", "=", ";", "in")]


def _with_previous(nodes: Sequence[Node]) -> Iterator[tuple[Node, str]]:
    """Yield each token at any depth, with the text of the one before it in its group."""
    for level in levels(nodes):
        yield from zip(level, ("", *(node.text for node in level)), strict=False)


def _nodes(block: Block) -> list[Node]:
    return [node for statement in block.statements for node in statement.nodes]
