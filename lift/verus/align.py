"""Give each statement of an AIR query its place in the source.

AIR carries no spans and SST no labels, so this works out from the SST which statements Verus should have
made, and matches those with the AIR. One that is not expected gets no origin, and the rest keep theirs.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace

from lift.smt.sexpr import Sexpr
from lift.verus.call_sites import CallSites
from lift.verus.encoding.statements import gives_value_to, keeps_part, typed_variable
from lift.verus.matching import Slot, Times, fill
from lift.verus.spans import LogSpan, log_span
from lift.verus.sst import fields, span_of, statements_in
from lift.verus.types import unquote


@dataclass(frozen=True)
class Origin:
    """Where an AIR statement comes from."""

    #: Of an assumption: requires, invariant, assertion, assume, condition, assignment, call, result, typing,
    #: reveal or merge. Of an assertion: precondition, postcondition, invariant, assertion, decreases, ...
    kind: str
    #: The clause or expression that Verus's error points to.
    span: LogSpan | None
    #: The statement at which it is checked or takes effect: an exit, for a postcondition.
    at: LogSpan | None
    #: How it stands to that statement: "before" it, or at the end of the "function", of a "loop" body, of a
    #: "by" block or of the block that a "macro" is given.
    position: str = "before"
    callee: str = ""

    @property
    def exit_line(self) -> int | None:
        """The line at which it is checked or takes effect."""
        return self.at and (self.at.end_line if self.position == "function" else self.at.line)


@dataclass
class Alignment:
    #: By the `id` of the AIR node.
    origins: dict[int, Origin] = field(default_factory=dict)
    requires: list[LogSpan | None] = field(default_factory=list)


def align(check: dict[str, Sexpr], query: Sexpr, span: LogSpan | None, occurrence: int) -> Alignment:
    """Align the statement of a query with a function's `check`.

    The query is that of the whole function unless `span` is that of one of its loops or nonlinear
    assertions; `occurrence` tells apart those that share a span.
    """
    expect = _Expectations(check)
    nested = [(stm, loops) for stm, loops in _spun_off(check["body"], ()) if span_of(stm) == span]
    if occurrence >= len(nested):
        expect.alignment.requires = [span_of(clause) for clause in check["reqs"]]
        slots = [*_PREAMBLE, *expect.statement(check["body"])]
    else:
        stm, expect.loops = nested[occurrence][0], list(nested[occurrence][1])
        is_loop = stm[2][1] == "Loop"
        slots = list(expect.loop_query(stm, check) if is_loop else expect.statement(fields(stm[2])["body"]))
    fill(slots, query[1:] if query[0] == "block" else [query])
    return expect.alignment


def _spun_off(stm: Sexpr, loops: tuple[Sexpr, ...]) -> Iterator[tuple[Sexpr, tuple[Sexpr, ...]]]:
    """The statements that are queries of their own, in Verus's order, with the loops around them."""
    kind = stm[2][1]
    for child in statements_in(stm):
        yield from _spun_off(child, (*loops, stm) if kind == "Loop" else loops)
    if kind == "AssertQuery" or (kind == "Loop" and fields(stm[2])["loop_isolation"] == "true"):
        yield stm, loops


def _leaves(stm: Sexpr) -> Iterator[Sexpr]:
    if stm[2][1] == "Block":
        for child in statements_in(stm):
            yield from _leaves(child)
    else:
        yield stm


_KINDS = {
    "precondition not satisfied": "precondition",
    "assertion failed": "assertion",
    "possible arithmetic underflow/overflow": "overflow",
    "possible bit shift underflow/overflow": "overflow",
    "possible division by zero": "division",
    "could not prove termination": "decreases",
}


def kind_of(message: str) -> str:
    """The kind of an obligation, from the error that Verus would give."""
    words = ("invariant", "decreases", "postcondition", "precondition", "unwind", "assertion")
    return _KINDS.get(message) or next((word for word in words if word in message), "check")


def _kind(assertion: Sexpr) -> str:
    return kind_of(unquote(assertion[1][0]) if assertion[1] else "")


#: The contracts of statics, and the snapshot that `old` refers to.
_PREAMBLE = (Slot(("assume",), times=Times.MANY), Slot(("snapshot",)))
_UNREACHABLE = Slot(("assume",), fits=lambda node: node[1] == "false")
_ANYTHING = Slot((), times=Times.FEW)


class _Expectations:
    """Each method lists the AIR statements that Verus makes from a part of the SST."""

    def __init__(self, check: dict[str, Sexpr]) -> None:
        self.post = fields(check["post_condition"])
        self.alignment = Alignment()
        self.sites = CallSites(check["body"])
        self.loops: list[Sexpr] = []
        #: Whether the last statement checked something, which the next then assumes.
        self.checked = False

    def where(self, stm: Sexpr) -> LogSpan | None:
        site = self.sites.of(stm)
        return site.span if site else span_of(stm)

    def note(self, node: Sexpr, origin: Origin) -> None:
        self.alignment.origins[id(node)] = origin

    def slot(
        self, head: str, origin: Origin, fits: Callable[[Sexpr], bool] = bool, times: Times = Times.ONCE
    ) -> Slot:
        return Slot((head,), lambda node: self.note(node, origin), fits, times)

    def check(self, origin: Origin) -> Slot:
        return self.slot("assert", origin, lambda node: _kind(node) in (origin.kind, "check"))

    def statement(self, stm: Sexpr) -> Iterator[Slot]:
        span, checked = self.where(stm), self.checked
        if stm[2][1] != "Block":
            self.checked = False
        match stm[2][1:]:
            case ["Block" | "OpenInvariant", _]:
                yield from self.statements(statements_in(stm))
            case ["Call", *_]:
                yield Slot(("block",), lambda node: self.call(stm, node))
            case ["Assert", _, message, _]:
                spans, self.checked = fields(message).get("spans"), True
                site, said = self.sites.of(stm), fields(message).get("note")
                clause = log_span(spans[0]) if spans and not site else span
                position = "macro" if site and site.follows_proof else "before"
                yield Slot(
                    ("assert",),
                    lambda node: self.note(node, Origin(_kind(node), clause, span, position)),
                    lambda node: said in (None, *node[1]),
                )
            case ["Assume", _]:
                yield self.slot("assume", Origin("assertion" if checked else "assume", span, span))
            case ["Assign", *_]:
                yield from self.assignment(stm)
            case ["Fuel", _, str(fuel)]:
                yield from [self.slot("assume", Origin("reveal", span, span))] * min(int(fuel), 2)
            case ["RevealString" | "RevealByteString", *_]:
                yield self.slot("assume", Origin("reveal", span, span))
            case ["DeadEnd", inner]:
                yield self.assertion_by(inner)
                self.checked = True
            case ["ClosureInner", *_]:  # it starts with the types of what it captures
                typed = self.slot("assume", Origin("typing", span, span), times=Times.FEW)
                slots = [typed, *self.statement(fields(stm[2])["body"])]
                yield Slot(("deadend",), lambda node: fill(slots, _inside(node[1])))
            case ["Return", *_]:
                yield from self.exit(stm)
            case ["BreakOrContinue", *_]:
                yield from self.jump(stm)
            case ["If", condition, *_]:
                yield self.branches(Origin("condition", span_of(condition), span), statements_in(stm))
            case ["Loop", *_]:
                yield from self.loop(stm)
            case ["AssertQuery" | "AssertBitVector", *_]:
                self.checked = True
            case _:
                yield from (_ANYTHING, *self.statements(statements_in(stm)), _ANYTHING)

    def statements(self, listed: Iterable[Sexpr]) -> Iterator[Slot]:
        for stm in listed:
            yield from self.statement(stm)

    def call(self, stm: Sexpr, block: Sexpr) -> None:
        span, found = self.where(stm), fields(stm[2])
        callee = str(found["fun"][2][2]) if len(found["fun"]) > 2 else ""
        for node in block[1:]:
            self.note(node, Origin(_kind(node) if node[0] == "assert" else "call", span, span, callee=callee))

    def assignment(self, stm: Sexpr) -> Iterator[Slot]:
        span, target = self.where(stm), fields(fields(stm[2])["lhs"])
        place, origin = target["dest"], Origin("assignment", span, span)
        while place[2][1] == "Loc":
            place = place[2][2]
        head = "assume" if target["is_init"] == "true" else "assign"
        if place[2][1] in ("VarLoc", "Var"):
            yield self.slot(head, origin, lambda node: gives_value_to(node, unquote(place[2][2][1])))
        else:  # the variable that holds the place keeps its type
            yield self.slot(head, origin)
            yield self.slot("assume", Origin("typing", span, span), _is_typing, Times.MANY)

    def branches(self, condition: Origin, bodies: list[Sexpr]) -> Slot:
        sides = [[self.slot("assume", condition), *self.statements(bodies[n : n + 1])] for n in range(2)]

        def take(switch: Sexpr) -> None:
            for slots, branch in zip(sides, switch[1:], strict=False):
                fill(slots, _inside(branch))

        return Slot(("switch",), take)

    def assertion_by(self, stm: Sexpr) -> Slot:
        slots, is_one_call = list(self.statement(stm)), [leaf[2][1] for leaf in _leaves(stm)] == ["Call"]

        def take(dead_end: Sexpr) -> None:
            fill(slots, nodes := [dead_end[1]] if is_one_call else _inside(dead_end[1]))
            # It ends by checking its claim.
            if nodes and nodes[-1][0] == "assert" and (origin := self.alignment.origins.get(id(nodes[-1]))):
                self.note(nodes[-1], origin if origin.position == "macro" else replace(origin, position="by"))

        return Slot(("deadend",), take)

    def exit(self, stm: Sexpr) -> Iterator[Slot]:
        span, inside = self.where(stm), fields(stm[2])["inside_body"] == "true"
        position = "before" if inside else "function"
        if self.post["ens_exps"] and self.post["dest"] != "None":
            yield self.slot("assume", Origin("result", span, span, position))
            # the types behind an `impl Trait`
            yield self.slot("assume", Origin("typing", span, span, position), times=Times.MANY)
        for clause in self.post["ens_exps"]:
            yield self.slot("assert", Origin("postcondition", span_of(clause), span, position))
        yield from [_UNREACHABLE] * inside

    def jump(self, stm: Sexpr) -> Iterator[Slot]:
        span, found = self.where(stm), fields(stm[2])
        loops = (fields(loop[2]) for loop in self.loops[::-1])
        loop = next((loop for loop in loops if found["label"] in ("None", loop["label"])), None)
        is_break = found["is_break"] == "true"
        if loop is None or (is_break and loop["loop_isolation"] == "false"):
            yield self.slot("break", Origin("condition", span, span))
            return
        for clause in _invariants(loop, "at_exit" if is_break else "at_entry"):
            yield self.check(Origin("invariant", clause, span))
        if not is_break and loop["decrease"]:
            yield self.check(Origin("decreases", span, span))
        yield _UNREACHABLE

    def loop(self, stm: Sexpr) -> Iterator[Slot]:
        span, loop = self.where(stm), fields(stm[2])
        yield from self.statements(loop.get("pre_stms", ()))
        for clause in _invariants(loop, "at_entry"):
            yield self.check(Origin("invariant", clause, span))
        if loop["loop_isolation"] == "false":
            slots = [*_PREAMBLE, *self.iteration(stm), _UNREACHABLE]
            yield Slot(("breakable",), lambda node: fill(slots, _inside(node[2])))
            return
        yield self.slot("snapshot", Origin("typing", span, span))
        yield self.havocs(span)
        for clause in _invariants(loop, "at_exit"):
            yield self.slot("assume", Origin("invariant", clause, span))
        yield from self.condition(loop, span)

    def loop_query(self, stm: Sexpr, check: dict[str, Sexpr]) -> Iterator[Slot]:
        """What sets up the iterator of a `for` loop is run again here, with a blank for each check."""
        yield from (*_PREAMBLE, *self.statements(check["local_decls_decreases_init"]))
        if setup := list(self.statements(fields(stm[2]).get("pre_stms", ()))):
            yield self.havocs(self.where(stm))
            yield from (
                Slot(("block",)) if slot.heads in (("assert",), ("deadend",)) else slot for slot in setup
            )
            yield Slot(("snapshot",))
        yield from self.iteration(stm)

    def iteration(self, stm: Sexpr) -> Iterator[Slot]:
        span, loop = self.where(stm), fields(stm[2])
        yield self.havocs(span)
        for clause in _invariants(loop, "at_entry"):
            yield self.slot("assume", Origin("invariant", clause, span))
        for measure in loop["decrease"]:
            yield self.slot("assume", Origin("assignment", span_of(measure), span))
        yield from self.condition(loop, span)
        self.loops.append(stm)
        yield from self.statement(loop["body"])
        self.loops.pop()
        for clause in _invariants(loop, "at_entry"):
            yield self.check(Origin("invariant", clause, span, "loop"))
        if loop["decrease"]:
            yield self.check(Origin("decreases", span, span, "loop"))

    def condition(self, loop: dict[str, Sexpr], span: LogSpan | None) -> Iterator[Slot]:
        if loop["cond"] != "None":
            yield from self.statement(loop["cond"][1])
            yield self.slot("assume", Origin("condition", span_of(loop["cond"][2]), span))

    def havocs(self, span: LogSpan | None) -> Slot:
        """Each variable that a loop changes keeps its type, and any parts that the loop leaves alone."""
        return Slot(
            ("havoc", "assume"),
            lambda node: self.note(node, Origin("merge" if keeps_part(node[1]) else "typing", span, span)),
            lambda node: node[0] == "havoc" or _is_typing(node) or keeps_part(node[1]),
            Times.MANY,
        )


def _inside(node: Sexpr) -> list[Sexpr]:
    return list(node[1:]) if node[0] == "block" else [node]


def _is_typing(assumption: Sexpr) -> bool:
    return typed_variable(assumption[1]) is not None


def _invariants(loop: dict[str, Sexpr], when: str) -> list[LogSpan | None]:
    return [span_of(found["inv"]) for found in map(fields, loop["invs"]) if found[when] == "true"]
