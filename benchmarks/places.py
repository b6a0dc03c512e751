"""Where ghost code can stand in a function with holes, and which visible claims are in scope there."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from answers import Answer, Edit, compatible, fenced, functions_only
from claims import bound_names, claim_of, forall, nodes_of, variables, without_triggers

from lift.tasks.model import MARKERS, Hole, Task, splice
from lift.tasks.stubs import function_around
from lift.verus.source import Block, Clause, Function, Source, Span, Statement, parsed
from lift.verus.source.bindings import declaration

_ENDS_ITSELF = ("if", "match", "block", "proof", "while", "for", "loop")


def expressions(clauses: Sequence[Clause], *keywords: str) -> list[Span]:
    return [span for clause in clauses if clause.keyword in keywords for span in clause.expressions]


def invariants(loop: Block) -> list[Span]:
    return expressions(loop.clauses, "invariant", "invariant_except_break")


@dataclass(frozen=True)
class Place:
    """A point between statements. Its kind is "hole", "start", "loop end" or "exit"."""

    kind: str
    offset: int
    block: Block

    @property
    def following(self) -> Statement | None:
        return next((s for s in self.block.statements if s.start >= self.offset), None)

    def insert(self, code: str, wrap: bool = True) -> list[Edit]:
        """Put ghost statements here; with `wrap`, inside `proof { }` if the code around is executable."""
        last = self.block.statements[-1] if self.block.statements and not self.following else None
        ended = [(last.end, last.end, ";")] if last and last.tail and last.kind not in _ENDS_ITSELF else []
        code = f"proof {{ {code} }}" if wrap and not self.block.ghost else code
        return [*ended, (self.offset, self.offset, f" {code}\n")]


@dataclass(frozen=True, eq=False)
class Holed:
    """A function, with the span that each of its holes has in `source`."""

    source: Source
    function: Function
    body: Block
    holes: tuple[tuple[Hole, Span], ...]
    is_first: bool  # of the task's holed functions
    hidden: tuple[str, ...] = ()  # the texts that the prompt hides

    def has(self, kind: str) -> bool:
        return any(hole.kind == kind for hole, _ in self.holes)

    @cached_property
    def blocks(self) -> list[Block]:
        """Those that can hold statements of a proof."""
        return [block for block in self.body.walk() if block.braced and block.mode != "spec"]

    @cached_property
    def loops(self) -> list[Block]:
        return [block for block in self.blocks if block.role == "loop"]

    @cached_property
    def assertions(self) -> list[tuple[Block, Statement]]:
        return [(block, s) for block in self.blocks for s in block.statements if s.kind == "assert"]

    @cached_property
    def places(self) -> list[Place]:
        first = next((s for s in self.body.statements if s.nodes[0].text != "hide"), None)
        start = Place("start", first.start if first else self.body.end - 1, self.body)
        ends = [Place("loop end", loop.end - 1, loop) for loop in self.loops]
        returns = [
            Place("exit", s.start, block)
            for block in self.blocks
            for s in block.statements
            if s.kind == "return"
        ]
        exits = list(self._ends_of(self.body))
        whole = [Place("hole", p.offset, p.block) for p in exits if self.has("lemma") or self.has("body")]
        return [*self._marked(), *whole, start, *ends, *returns, *exits]

    def _marked(self) -> Iterator[Place]:
        for hole, span in self.holes:
            if hole.kind == "assertion":
                offset = span.start + max(self.source[span].find(MARKERS["assertion"]), 0)
                if (trail := self.source.trail(offset)) and trail[-1][0] in self.blocks:
                    yield Place("hole", offset, trail[-1][0])

    def _ends_of(self, block: Block) -> Iterator[Place]:
        last = block.statements[-1] if block.statements else None
        if not (last and last.tail and self.function.return_type):
            yield from [Place("exit", block.end - 1, block)] * block.braced
        elif last.kind in ("if", "match"):
            branches = (inner for inner in last.blocks if inner.role in ("then", "else", "arm"))
            yield from (place for inner in branches for place in self._ends_of(inner))
        elif block.braced:
            yield Place("exit", last.start, block)

    def add_invariants(self, loop: Block, claims: Sequence[str]) -> list[Edit]:
        listed = "".join(f" {claim},\n" for claim in claims)
        if own := next((clause for clause in loop.clauses if clause.keyword == "invariant"), None):
            return [(own.start + len(own.keyword), own.start + len(own.keyword), listed)] * bool(claims)
        offset = next((c.start for c in loop.clauses if c.keyword != "invariant_except_break"), loop.start)
        return [(offset, offset, " invariant"), (offset, offset, listed)] * bool(claims)

    def add_attribute(self, attribute: str) -> list[Edit]:
        """Nothing if the function has one of that name."""
        if attribute.partition("(")[0] in self.source[self.function]:
            return []
        return [(self.function.signature.start, self.function.signature.start, f"#[verifier::{attribute}]\n")]

    def contract(self, keyword: str) -> list[str]:
        """The claims of `requires` or `ensures`. Inside the function, `final(x)` is `x`."""
        claims = (self.source[span] for span in expressions(self.function.clauses, keyword))
        return [re.sub(r"\bfinal\s*\(\s*(\w+)\s*\)", r"\1", claim) for claim in claims]

    def in_scope(self, claims: Sequence[str], origin: int, offset: int) -> list[str]:
        """The shown claims whose variables mean at `offset` what they mean at `origin`."""

        def is_kept(claim: str) -> bool:
            nodes = nodes_of(claim)
            names = {node.text for node in variables(nodes)} - bound_names(nodes)
            return all(
                declaration(self.source, name, origin) in (None, declaration(self.source, name, offset))
                for name in names
            )

        return [
            claim for claim in claims if not any(claim in text for text in self.hidden) and is_kept(claim)
        ]

    def _invariants_at(self, loop: Block, offset: int) -> list[str]:
        return self.in_scope([self.source[span] for span in invariants(loop)], loop.start, offset)

    def hypotheses(self, offset: int) -> list[str]:
        """The preconditions, or inside a loop its invariants, if it has any."""
        around = [loop for loop in self.loops if loop.start < offset < loop.end]
        own = self._invariants_at(around[-1], offset) if around else []
        return own or self.in_scope(self.contract("requires"), self.body.start, offset)

    def postconditions(self, offset: int, result: str | None) -> list[str]:
        """With `result` for the result's name. If that is None, those that speak of it are left out."""
        claims, name = (
            self.in_scope(self.contract("ensures"), self.body.start, offset),
            self.function.return_name,
        )
        if name is None:
            return claims
        word = re.compile(rf"(?<![.\w]){name}\b")
        return [word.sub(result or name, claim) for claim in claims if result or not word.search(claim)]

    def result_at(self, place: Place) -> str | None:
        """The value that the function returns right after a place, if ghost code can name it."""
        after = place.following
        if after is None or not any(p.kind == "exit" and p.offset == after.start for p in self.places):
            return None
        value = " ".join(self.source[node] for node in after.nodes if node.text not in ("return", ";"))
        if re.fullmatch(r"\d+", value) and self.function.return_type:
            return f"({value} as {self.source[self.function.return_type]})"
        return value if re.fullmatch(r"[a-z_]\w*", value) else None

    def goals(self, place: Place) -> list[str]:
        """The claims that are due next: of an assertion, a loop, the `by` or loop around, or the contract."""
        after, offset = place.following, place.offset
        found = []
        if after and after.kind == "assert":
            claim = self.source[claim_of(after)]
            found += self.in_scope([str(forall(claim) or claim)], offset, offset)
        if after and after.body:
            found += self._invariants_at(after.body, offset)
        for block, statement in self.source.trail(offset)[::-1]:
            if not found and statement and statement.kind == "assert":
                claim = self.source[claim_of(statement)]
                found = [without_triggers(parts.conclusion) if (parts := forall(claim)) else claim]
            if not found and block.role == "loop" and place.kind != "exit":
                found = self._invariants_at(block, offset)
        return found or self.postconditions(offset, self.result_at(place))


def holed_functions(task: Task, fills: Sequence[str], hidden: Sequence[str] = ()) -> list[Holed]:
    """The functions with holes, in the program that has these fills."""
    files, growth = task.filled(fills).files, dict.fromkeys((hole.file for hole in task.holes), 0)
    found: dict[tuple[Source, Function], list[tuple[Hole, Span]]] = {}
    sources = {file: parsed(files[file], file) for file in growth}
    for hole, fill in zip(task.holes, fills, strict=True):
        start, source = hole.start + growth[hole.file], sources[hole.file]
        growth[hole.file] += len(fill) - (hole.end - hole.start)
        if function := function_around(source, start + len(fill.rstrip()) - 1):
            found.setdefault((source, function), []).append((hole, Span(start, start + len(fill))))
    return [
        Holed(source, function, function.body, tuple(holes), index == 0, tuple(hidden))
        for index, ((source, function), holes) in enumerate(found.items())
        if function.body
    ]


def edited(task: Task, edits: Mapping[Holed, Sequence[Edit]], family: str, variant: str) -> Answer:
    """The answer that makes edits to each holed function. To a task by function, it gives that function."""
    files, shown = {}, []
    for source in dict.fromkeys(holed.source for holed in edits):
        own = [holed for holed in edits if holed.source is source]
        made = compatible(edit for holed in own for edit in edits[holed])
        files[source.path] = splice(source.text, made)
        shown.append(functions_only(source, [holed.function for holed in own], made))
    return Answer(family, variant, fenced(shown[0]) if task.part else files, files)
