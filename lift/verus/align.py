"""Give each statement of an AIR query its place in the source.

AIR carries no spans and SST no labels, so this follows the way Verus turns the one into the other, and
reads the two side by side.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from lift.smt.sexpr import Sexpr
from lift.verus.encoding.statements import keeps_future, typed_variable
from lift.verus.spans import LogSpan, log_span
from lift.verus.sst import fields, span_of
from lift.verus.types import unquote


class Misaligned(Exception):
    """The AIR log has other statements than the SST log leads one to expect."""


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
    #: How it stands to that statement: "before" it, at the end of the "loop" body, "function" or "by" block.
    position: str = "before"
    callee: str = ""


@dataclass
class Alignment:
    #: By the `id` of the AIR node.
    origins: dict[int, Origin] = field(default_factory=dict)
    requires: list[LogSpan | None] = field(default_factory=list)


class _Cursor:
    def __init__(self, statements: Sequence[Sexpr]) -> None:
        self.statements = statements
        self.index = 0

    def peek(self, *heads: str) -> Sexpr | None:
        node = self.statements[self.index] if self.index < len(self.statements) else None
        return node if node and node[0] in heads else None

    def take(self, *heads: str) -> Sexpr:
        node = self.peek(*heads)
        if node is None:
            raise Misaligned(f"expected `{heads[0]}`")
        self.index += 1
        return node


def align(check: dict[str, Sexpr], query: Sexpr, span: LogSpan | None, occurrence: int) -> Alignment:
    """Align the statement of a query with a function's `check`.

    The query is that of the whole function unless `span` is that of one of its loops or nonlinear
    assertions; `occurrence` tells apart those that share a span.
    """
    aligner = _Aligner(check)
    nested = [(stm, loops) for stm, loops in _spun_off(check["body"], ()) if span_of(stm) == span]
    cursor = _Cursor(query[1:] if query[0] == "block" else [query])
    if occurrence >= len(nested):
        aligner.alignment.requires = [span_of(clause) for clause in check["reqs"]]
        aligner.preamble(cursor)
        aligner.statement(check["body"], cursor)
    else:
        stm, aligner.loops = nested[occurrence][0], list(nested[occurrence][1])
        if stm[2][1] == "Loop":
            aligner.preamble(cursor)
            for init in check["local_decls_decreases_init"]:
                aligner.statement(init, cursor)
            aligner.iteration(stm, cursor)
        else:
            aligner.statement(fields(stm[2])["body"], cursor)
    aligner.finish(cursor)
    return aligner.alignment


def _children(stm: Sexpr) -> list[Sexpr]:
    match stm[2][1:]:
        case ["Block", list(inner)]:
            return inner
        case ["If", _, then, otherwise]:
            return [then] if otherwise == "None" else [then, otherwise]
        case ["DeadEnd" | "OpenInvariant", inner]:
            return [inner]
    found = fields(stm[2])
    parts = [found["cond"][1] if isinstance(found.get("cond"), list) else None, found.get("body")]
    return [part for part in parts if isinstance(part, list)]


def _spun_off(stm: Sexpr, loops: tuple[Sexpr, ...]) -> Iterator[tuple[Sexpr, tuple[Sexpr, ...]]]:
    """The statements that are queries of their own, in Verus's order, with the loops around them."""
    kind = stm[2][1]
    for child in _children(stm):
        yield from _spun_off(child, (*loops, stm) if kind == "Loop" else loops)
    if kind == "AssertQuery" or (kind == "Loop" and fields(stm[2])["loop_isolation"] == "true"):
        yield stm, loops


def _leaves(stm: Sexpr) -> Iterator[Sexpr]:
    if stm[2][1] == "Block":
        for child in _children(stm):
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


class _Aligner:
    def __init__(self, check: dict[str, Sexpr]) -> None:
        self.post = fields(check["post_condition"])
        self.alignment = Alignment()
        self.loops: list[Sexpr] = []
        #: Whether the last statement checked something, which the next then assumes.
        self.checked = False

    def note(self, node: Sexpr, origin: Origin) -> None:
        self.alignment.origins[id(node)] = origin

    def finish(self, cursor: _Cursor) -> None:
        if cursor.index < len(cursor.statements):
            raise Misaligned(f"did not expect `{cursor.statements[cursor.index][0]}`")

    def preamble(self, cursor: _Cursor) -> None:
        while cursor.peek("assume"):  # the contracts of statics
            cursor.take("assume")
        cursor.take("snapshot")

    def statement(self, stm: Sexpr, cursor: _Cursor) -> None:
        span = span_of(stm)
        checked = self.checked
        if stm[2][1] != "Block":
            self.checked = False
        match stm[2][1:]:
            case ["Block" | "OpenInvariant", _]:
                for child in _children(stm):
                    self.statement(child, cursor)
            case ["Call", *_]:
                self.call(stm, _Cursor(cursor.take("block")[1:]))
            case ["Assert", _, message, _]:
                node = cursor.take("assert")
                spans = fields(message).get("spans")
                self.checked = True
                clause = log_span(spans[0]) if spans else span
                self.note(node, Origin(kind_of(unquote(node[1][0]) if node[1] else ""), clause, span))
            case ["Assume", _]:
                kind = "assertion" if checked else "assume"
                self.note(cursor.take("assume"), Origin(kind, span, span))
            case ["Assign", *_]:
                self.assignment(stm, cursor)
            case ["Fuel", _, str(fuel)]:
                for _ in range(min(int(fuel), 2)):
                    self.note(cursor.take("assume"), Origin("reveal", span, span))
            case ["RevealString", *_]:
                self.note(cursor.take("assume"), Origin("reveal", span, span))
            case ["DeadEnd", inner]:
                self.dead_end(inner, cursor.take("deadend")[1], typed=False)
                self.checked = True
            case ["ClosureInner", *_]:
                self.dead_end(fields(stm[2])["body"], cursor.take("deadend")[1], typed=True)
            case ["Return", *_]:
                self.exit(stm, cursor)
            case ["BreakOrContinue", _, label, _, is_break]:
                self.jump(span, label, is_break == "true", cursor)
            case ["If", condition, *_]:
                branches = cursor.take("switch")[1:]
                for index, branch in enumerate(branches):
                    inside = _Cursor(branch[1:])
                    self.note(inside.take("assume"), Origin("condition", span_of(condition), span))
                    for child in _children(stm)[index : index + 1]:
                        self.statement(child, inside)
                    self.finish(inside)
            case ["Loop", *_]:
                self.loop(stm, cursor)
            case ["AssertQuery" | "AssertBitVector", *_]:
                self.checked = True
            case [kind, *_]:
                raise Misaligned(f"the statement `{kind}` is not known")

    def call(self, stm: Sexpr, cursor: _Cursor) -> None:
        span, found = span_of(stm), fields(stm[2])
        callee = str(found["fun"][2][2]) if len(found["fun"]) > 2 else ""
        for node in cursor.statements:
            kind = kind_of(unquote(node[1][0])) if node[0] == "assert" else "call"
            self.note(node, Origin(kind, span, span, callee=callee))

    def assignment(self, stm: Sexpr, cursor: _Cursor) -> None:
        span, target = span_of(stm), fields(fields(stm[2])["lhs"])
        node = cursor.take("assume" if target["is_init"] == "true" else "assign")
        self.note(node, Origin("assignment", span, span))
        place = target["dest"]
        while place[2][1] == "Loc":
            place = place[2][2]
        if place[2][1] not in ("VarLoc", "Var"):
            self.typing_of(node[1], span, cursor)

    def typing_of(self, variable: Sexpr, span: LogSpan | None, cursor: _Cursor) -> None:
        """Take the assumption, if there is one, that a variable just assigned still has its type."""
        node = cursor.peek("assume")
        if node and typed_variable(node[1]) == variable:
            self.note(cursor.take("assume"), Origin("typing", span, span))

    def dead_end(self, stm: Sexpr, node: Sexpr, *, typed: bool) -> None:
        only_call = [leaf[2][1] for leaf in _leaves(stm)] == ["Call"] and not typed
        cursor = _Cursor(node[1:] if node[0] == "block" and not only_call else [node])
        while typed:  # a closure starts with the types of what it captures: as many as leave the rest to fit
            attempt = _Cursor(cursor.statements[cursor.index :])
            try:
                self.statement(stm, attempt)
                return self.finish(attempt)
            except Misaligned:
                self.note(cursor.take("assume"), Origin("typing", span_of(stm), span_of(stm)))
        self.statement(stm, cursor)
        self.finish(cursor)
        # An `assert ... by` ends by checking its claim.
        last = cursor.statements[-1] if cursor.statements else None
        if last and last[0] == "assert":
            origin = self.alignment.origins[id(last)]
            self.note(last, Origin(origin.kind, origin.span, origin.at, "by"))
        return None

    def exit(self, stm: Sexpr, cursor: _Cursor) -> None:
        span, inside = span_of(stm), fields(stm[2])["inside_body"] == "true"
        position = "before" if inside else "function"
        if self.post["ens_exps"] and self.post["dest"] != "None":
            self.note(cursor.take("assume"), Origin("result", span, span, position))
            while cursor.peek("assume"):  # the types behind an `impl Trait`
                self.note(cursor.take("assume"), Origin("typing", span, span, position))
        for clause in self.post["ens_exps"]:
            self.note(cursor.take("assert"), Origin("postcondition", span_of(clause), span, position))
        if inside:
            cursor.take("assume")

    def jump(self, span: LogSpan | None, label: Sexpr, is_break: bool, cursor: _Cursor) -> None:
        loop = next(f for stm in self.loops[::-1] if label in ("None", (f := fields(stm[2]))["label"]))
        if is_break and loop["loop_isolation"] == "false":
            cursor.take("break")
            return
        for clause in _invariants(loop, "at_exit" if is_break else "at_entry"):
            self.note(cursor.take("assert"), Origin("invariant", clause, span))
        if not is_break and loop["decrease"]:
            self.note(cursor.take("assert"), Origin("decreases", span, span))
        cursor.take("assume")

    def loop(self, stm: Sexpr, cursor: _Cursor) -> None:
        span, loop = span_of(stm), fields(stm[2])
        for clause in _invariants(loop, "at_entry"):
            self.note(cursor.take("assert"), Origin("invariant", clause, span))
        if loop["loop_isolation"] == "false":
            inside = _Cursor(cursor.take("breakable")[2][1:])
            self.preamble(inside)
            self.iteration(stm, inside)
            inside.take("assume")
            self.finish(inside)
            return
        self.note(cursor.take("snapshot"), Origin("typing", span, span))
        self.havocs(span, cursor)
        for clause in _invariants(loop, "at_exit"):
            self.note(cursor.take("assume"), Origin("invariant", clause, span))
        self.condition(loop, span, cursor)

    def iteration(self, stm: Sexpr, cursor: _Cursor) -> None:
        span, loop = span_of(stm), fields(stm[2])
        self.havocs(span, cursor)
        for clause in _invariants(loop, "at_entry"):
            self.note(cursor.take("assume"), Origin("invariant", clause, span))
        for measure in loop["decrease"]:
            self.note(cursor.take("assume"), Origin("assignment", span_of(measure), span))
        self.condition(loop, span, cursor)
        self.loops.append(stm)
        self.statement(loop["body"], cursor)
        self.loops.pop()
        for clause in _invariants(loop, "at_entry"):
            self.note(cursor.take("assert"), Origin("invariant", clause, span, "loop"))
        if loop["decrease"]:
            self.note(cursor.take("assert"), Origin("decreases", span, span, "loop"))

    def condition(self, loop: dict[str, Sexpr], span: LogSpan | None, cursor: _Cursor) -> None:
        if loop["cond"] != "None":
            self.statement(loop["cond"][1], cursor)
            self.note(cursor.take("assume"), Origin("condition", span_of(loop["cond"][2]), span))

    def havocs(self, span: LogSpan | None, cursor: _Cursor) -> None:
        while cursor.peek("havoc"):
            node = cursor.take("havoc")
            self.note(node, Origin("typing", span, span))
            self.typing_of(node[1], span, cursor)
            kept = cursor.peek("assume")
            if kept and keeps_future(kept[1]):
                self.note(cursor.take("assume"), Origin("merge", span, span))


def _invariants(loop: dict[str, Sexpr], when: str) -> list[LogSpan | None]:
    return [span_of(found["inv"]) for found in map(fields, loop["invs"]) if found[when] == "true"]
