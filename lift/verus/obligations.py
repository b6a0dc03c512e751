"""The obligations of a log, each with its function, kind, span and hypotheses."""

from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cache, cached_property

from lift.kernel.goals import Goals, parts_of
from lift.kernel.paths import Assumption
from lift.smt.script import Query
from lift.smt.sexpr import Sexpr
from lift.smt.terms import TRUE, Term, conjoin, implies, negate
from lift.verus.air import Event, Exit, Timeline, timeline
from lift.verus.align import Alignment, Origin, align, kind_of
from lift.verus.contents import Contents, Entry, contents_of, last_name
from lift.verus.encoding.symbols import TYPE_SORTS, decode, version_symbol
from lift.verus.patterns import typed_declarations
from lift.verus.runs import Log
from lift.verus.spans import LogSpan, log_span
from lift.verus.sst import Sst
from lift.verus.types import Type, unquote


@dataclass(frozen=True, eq=False)
class Hypothesis:
    term: Term
    #: The conditions of the merged branches in which it holds.
    conditions: tuple[Term, ...]
    origin: Origin | None
    #: None for what holds from the start of the query.
    event: Event | None
    #: The formula with what steers the solver left in.
    encoded: Term = TRUE
    #: Its number among the query's assertions and then the assumptions of its goal; -1 if it sums up several.
    position: int = -1

    @property
    def formula(self) -> Term:
        return implies(conjoin(self.conditions), self.term)

    @cached_property
    def parts(self) -> list[Term]:
        """The formula, a conjunct at a time."""
        return parts_of(self.conditions, self.term)

    @property
    def kind(self) -> str:
        return self.origin.kind if self.origin else "hypothesis"

    @property
    def label(self) -> str:
        return f"{self.kind}, line {self.origin.span.line}" if self.origin and self.origin.span else self.kind


@dataclass(frozen=True, eq=False)
class Obligation:
    label: str
    #: The error that Verus would give if it failed.
    message: str
    goal: Term
    hypotheses: tuple[Hypothesis, ...]
    event: Event | None
    #: The goal with what steers the solver left in.
    encoded: Term

    @property
    def origin(self) -> Origin | None:
        return self.event.origin if self.event else None

    @property
    def kind(self) -> str:
        return self.origin.kind if self.origin else kind_of(self.message)


@dataclass(frozen=True)
class Local:
    """What an SMT constant stands for: a version of a variable, or a temporary."""

    #: The variable's name in AIR, which is unique in its function.
    variable: str
    type: Type
    #: None if the variable is never assigned to.
    version: int | None
    #: "Param", "Return", "StmtLet", "AssertByVar", "TempViaAssign", ...
    kind: str

    @property
    def name(self) -> str:
        return decode(self.variable).name


@dataclass(frozen=True, eq=False)
class Unit:
    """One query: a function's body, one of its loops, or an assertion with a prover of its own."""

    log: str
    index: int
    query: Query
    #: The function as Verus names it in messages, and its path in the SST.
    function: str
    path: str
    span: LogSpan | None
    #: "nonlinear_arith", "bit_vector", or "" for the default prover.
    prover: str
    obligations: tuple[Obligation, ...]
    events: tuple[Event, ...] = ()
    locals: Mapping[str, Local] = field(default_factory=dict)
    #: Why the obligations have no spans, if they have none.
    unmapped: str = ""
    #: The event that assumes each branch's condition. The other branch's negation is left out.
    conditions: Mapping[Term, Event] = field(default_factory=dict)
    #: The event of each of the formula's assumptions, by `Assumption.index`.
    assumed: tuple[Event, ...] = ()
    exits: tuple[Exit, ...] = ()

    def alone(self, obligation: Obligation) -> str:
        """The commands that leave one obligation to prove."""
        return "".join(f"(assert (not {o.label}))" for o in self.obligations if o is not obligation)


def read_units(log: Log, sst: Sst | None, only: Container[int] | None = None) -> Iterator[Unit]:
    """The queries of a log, or `only` those with some indices.

    Without its AIR and SST logs they have no spans or names.
    """
    contents = contents_of(log)
    entries = contents.entries.values()
    return (read_unit(contents, entry, sst) for entry in entries if only is None or entry.index in only)


def read_unit(contents: Contents, entry: Entry, sst: Sst | None) -> Unit:
    mapping = _Mapping(unmapped="the run has no AIR or SST log")
    if contents.checks and sst is not None:
        mapping = _map(contents.statements(entry), sst, entry, contents.prover)
    obligations, mapping = _obligations(entry.query, mapping)
    return Unit(
        contents.log.name,
        entry.index,
        entry.query,
        entry.function,
        mapping.path,
        log_span(entry.span),
        contents.prover,
        obligations,
        mapping.timeline.events if mapping.timeline else (),
        mapping.locals,
        mapping.unmapped,
        mapping.conditions,
        mapping.timeline.assumed if mapping.timeline else (),
        mapping.timeline.exits if mapping.timeline else (),
    )


@dataclass(frozen=True)
class _Mapping:
    path: str = ""
    timeline: Timeline | None = None
    requires: tuple[LogSpan | None, ...] = ()
    locals: Mapping[str, Local] = field(default_factory=dict)
    unmapped: str = ""
    conditions: dict[Term, Event] = field(default_factory=dict)


def _map(air: list[Sexpr], sst: Sst, entry: Entry, prover: str) -> _Mapping:
    function, span, rank = entry.function, entry.span, entry.rank
    key = "termination_check" if "Termination" in entry.kind else "exec_proof_check"
    holders = (path for path in sst.holding(span) if sst.check(path, key))
    if (path := next(holders, None)) is None:
        return _Mapping(unmapped="the SST log has no function at the query's span")
    if rank or last_name(path) != last_name(function):
        namesakes = [p for p in dict.fromkeys([path, *holders]) if last_name(p) == last_name(function)]
        path = namesakes[rank] if rank < len(namesakes) else path
    check = sst.check(path, key)
    if prover == "bit_vector":  # its statements are made from the claim alone
        origin = Origin("assertion", log_span(span), log_span(span))
        statements = air[-1][1:] if air[-1][0] == "block" else [air[-1]]
        alignment = Alignment({id(node): origin for node in statements})
    else:
        alignment = align(check, air[-1], log_span(span), entry.occurrence)
    line = timeline(air, alignment.origins)
    return _Mapping(path, line, tuple(alignment.requires), _locals(air, check, line))


def _locals(air: list[Sexpr], check: dict[str, Sexpr], line: Timeline) -> dict[str, Local]:
    """AIR declares the type parameters, and then the function's locals in the SST's order."""
    declared = [n for n in air[1:-1] if n[0] in ("declare-const", "declare-var") and n[2] not in TYPE_SORTS]
    listed = typed_declarations(check)
    pairs = list(zip(declared, listed, strict=False))
    if len(declared) != len(listed):  # one log has a variable that the other lacks
        names = [decode(str(node[1])).name for node in declared]
        blocks = SequenceMatcher(
            None, names, [decode(f"{unquote(f['ident'][1])}@").name for f, _ in listed], False
        )
        pairs = [
            (declared[a + n], listed[b + n])
            for a, b, size in blocks.get_matching_blocks()
            for n in range(size)
        ]
    found = {}
    for node, (local, type_) in pairs:
        name, kind = str(node[1]), str(local["kind"][1])
        if type_ is None:
            continue
        if node[0] == "declare-const":
            found[name] = Local(name, type_, None, kind)
            continue
        latest = max((event.versions[name] for event in line.events), default=0) + 1
        found |= {version_symbol(name, n): Local(name, type_, n, kind) for n in range(latest + 1)}
    return found


def _obligations(query: Query, mapping: _Mapping) -> tuple[tuple[Obligation, ...], _Mapping]:
    goals = Goals(query)
    found, meaning, line = goals.paths, goals.meaning, mapping.timeline
    if line and (len(line.assumed), len(line.asserted)) != (len(found.assumed), len(found.goals)):
        line, mapping = None, _Mapping(mapping.path, unmapped="the AIR and SMT logs have other statements")
    first = len(goals.start) - len(mapping.requires)
    origins = [Origin("typing", None, None)] * first + [Origin("requires", s, None) for s in mapping.requires]
    start = tuple(
        Hypothesis(meaning(axiom), (), origin if line else None, None, axiom, position)
        for position, (axiom, origin) in enumerate(zip(goals.start, origins, strict=False))
    )

    @cache
    def hypothesis(assumption: Assumption) -> Hypothesis:
        event = line.assumed[assumption.index] if line and assumption.index >= 0 else None
        conditions = tuple(map(meaning, assumption.conditions))
        *guards, term = map(goals.encoded, (*assumption.conditions, assumption.term))
        origin, encoded = event.origin if event else None, implies(conjoin(guards), term)
        position = len(start) + assumption.index if assumption.index >= 0 else -1
        return Hypothesis(meaning(assumption.term), conditions, origin, event, encoded, position)

    for term, event in zip(found.assumed, line.assumed if line else (), strict=False):
        if (
            event.origin
            and event.origin.kind == "condition"
            and negate(meaning(term)) not in mapping.conditions
        ):
            mapping.conditions.setdefault(meaning(term), event)
    events = dict(zip(found.goals, line.asserted if line else (), strict=False))
    obligations = tuple(
        Obligation(
            label,
            next(iter(declared.comments), ""),
            meaning(goal.term),
            start + tuple(map(hypothesis, goals.path(goal))),
            events.get(goal),
            goals.encoded(goal.term),
        )
        for label, declared in goals.labels.items()
        if (goal := goals.by_label.get(label))
    )
    return obligations, mapping
