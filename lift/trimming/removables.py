"""The parts of a function that are only proof, and so may be removed if no obligation needs them."""

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field
from itertools import pairwise

from lift.verus.source import Block, Function, Source, Statement, walk
from lift.verus.source.bindings import declaration
from lift.verus.source.ghosts import is_ghost

ASSERTION, CALL, INVARIANT, REVEAL = "assertion", "lemma call", "invariant", "reveal"
VARIABLE, ASSIGNMENT, LEMMA = "ghost variable", "ghost assignment", "lemma"
#: A `proof { }`, an `if` or a `match` that holds nothing but removable statements.
BLOCK = "block"
_BLOCKS = ("proof", "if", "match", "block")


@dataclass(frozen=True, eq=False)
class Removable:
    kind: str
    start: int
    end: int
    #: The removable statement that it is in.
    parent: "Removable | None" = field(default=None, repr=False)
    #: What must stay if it does: its parent, the ghost variables that it names, and their assignments.
    needs: list["Removable"] = field(default_factory=list, repr=False)


class Proof:
    """The removable parts of one function. `parts` has them in source order, each ahead of those in it."""

    def __init__(self, source: Source, function: Function) -> None:
        self.source, self.function = source, function
        self.parts: list[Removable] = []
        self._variables: dict[int | None, Removable] = {}
        if function.body:
            self._read(function.body, None, function.return_type is None)
        self.parts.sort(key=lambda part: (part.start, -part.end))
        text = "".join(source[function].split())
        self.is_unfinished = "admit()" in text or "assume(false)" in text
        #: Those that stay whatever Z3 says.
        self.fixed = with_needs([*self._named_variables(), *self._purpose()])

    def at(self, offset: int) -> Removable | None:
        """Return the innermost part around an offset."""
        return next((part for part in reversed(self.parts) if part.start <= offset < part.end), None)

    def _read(self, block: Block, parent: Removable | None, is_unit: bool) -> bool:
        """Collect the parts of a block, whose tail is a value unless it `is_unit`. Tell if all are parts."""
        clauses = (c for c in block.clauses if block.role == "loop" and c.keyword != "decreases")
        self.parts += (Removable(INVARIANT, *span, parent) for c in clauses for span in c.expressions)
        found = [self._statement(block, each, parent, is_unit or not each.tail) for each in block.statements]
        return all(found)

    def _statement(self, block: Block, statement: Statement, parent: Removable | None, is_unit: bool) -> bool:
        kind = self._kind(block, statement) if is_unit or statement.kind == "assert" else ""
        part = Removable(kind, statement.start, statement.end, parent) if kind else None
        first, is_unit = len(self.parts), is_unit and statement.kind in _BLOCKS
        is_whole = [
            self._read(inner, part or parent, is_unit or inner.role in ("by", "loop", "macro", "opened"))
            for inner in statement.blocks
            if inner.mode != "spec" and not (inner.ghost and inner.role == "closure")
        ]
        if part and kind == BLOCK and not all(is_whole):
            del self.parts[first:]
            for inner in statement.blocks:
                self._read(inner, parent, is_unit)
        elif part:
            self.parts.append(part)
            if kind == VARIABLE:
                self._variables[part.start] = part
            elif kind == ASSIGNMENT:
                self._variables[self._declaration(statement)].needs.append(part)
            return True
        return False

    def _kind(self, block: Block, statement: Statement) -> str:
        """Return the kind of part that a statement is, or nothing if it must stay."""
        words = [node.text for node in statement.nodes]
        if block.mode == "spec" and statement.kind != "proof":
            return ""
        if not (block.ghost or is_ghost(statement)) or words[0] == "#" or {"tracked", "?"} & set(words):
            return ""
        match statement.kind:
            case "assert":
                return ASSERTION
            case "reveal" if words[0] != "hide":
                return REVEAL
            case "let" | "ghost_let" if words[0] == "let" and (block.ghost or words[1] == "ghost"):
                return "" if block.declares and words[1] != "ghost" else VARIABLE
            case "expr" if words[1:2] == ["="]:
                return ASSIGNMENT if block.ghost and self._declaration(statement) in self._variables else ""
            case "expr" | "macro" if "(" in words[-2:] or statement.kind == "macro":
                return "" if "admit" in words or any(word.endswith("=") for word in words) else CALL
        return BLOCK if statement.kind in _BLOCKS and words[0] != "proof_decl" else ""

    def _declaration(self, assignment: Statement) -> int | None:
        return declaration(self.source, assignment.nodes[0].text, assignment.start)

    def _named_variables(self) -> Iterator[Removable]:
        """Note what each part needs. Yield the ghost variables that are named outside any part."""
        for part in self.parts:
            part.needs.extend([part.parent] if part.parent else [])
        nodes = list(walk(self.source.nodes_between(self.function.start, self.function.end)))
        names = {
            n.text for v in self._variables.values() for n in walk(self.source.nodes_between(v.start, v.end))
        }
        for before, node in pairwise(nodes):
            if node.kind == "name" and node.text in names and before.text not in (".", "::"):
                user = self.at(node.start)
                if variable := self._variables.get(declaration(self.source, node.text, node.start)):
                    if user is None:
                        yield variable
                    elif variable is not user:
                        user.needs.append(variable)

    def _purpose(self) -> list[Removable]:
        """Return the parts that the function is there for, or all if its proof is not finished.

        One that ensures nothing is a test, and what it tests is its outermost assertions.
        """
        function = self.function
        if self.is_unfinished:
            return self.parts
        promises = any(clause.keyword.endswith(("ensures", "returns")) for clause in function.clauses)
        if promises or function.mode == "spec" or (function.owner and function.owner.trait):
            return []
        assertions = (part for part in self.parts if part.kind == ASSERTION)
        return [part for part in assertions if all(outer.kind == BLOCK for outer in around(part))]


def going_with(part: Removable, kept: Set[Removable]) -> set[Removable]:
    """Return a part with those in it and its assignments. A block, or what others need, must wait."""
    gone = {part, *(other for other in part.needs if part.kind == VARIABLE and other.kind == ASSIGNMENT)}
    gone |= {other for other in kept if part.start <= other.start < part.end}
    is_needed = any(not gone.isdisjoint(other.needs) for other in kept - gone)
    return set() if is_needed or part not in kept or (part.kind == BLOCK and len(gone) > 1) else gone & kept


def in_trial_order(parts: Iterable[Removable]) -> list[Removable]:
    """Sort parts from last to first: an assertion ahead of its proof, and a block after its statements."""
    return sorted(parts, key=lambda part: (-(part.start if part.kind == BLOCK else part.end), part.start))


def around(part: Removable) -> Iterator[Removable]:
    """Yield the parts that hold a part, from the inside out."""
    while part.parent:
        yield (part := part.parent)


def outermost(parts: Sequence[Removable], source: Source) -> list[Removable]:
    """Return the parts that are in none of the others. The statements of a `proof { }` stand for it."""
    wrappers = {p.parent for p in parts if p.parent and source.text.startswith("proof", p.parent.start)}
    wrappers = {part for part in wrappers if part.kind == BLOCK}
    listed = set(parts) - wrappers
    return [part for part in parts if part in listed and listed.isdisjoint(around(part))]


def with_needs(parts: Iterable[Removable]) -> set[Removable]:
    """Return some parts and all that must stay if they do."""
    found, todo = set[Removable](), list(parts)
    while todo:
        if (part := todo.pop()) not in found:
            found.add(part)
            todo += part.needs
    return found
