"""Lift one query: for each obligation, find a place, plan the chain, write it and certify it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from lift.chain.axioms import Axioms
from lift.chain.build import Request, build_chain, established
from lift.chain.certificates import Certifier, check, standalone
from lift.chain.equations import Equations
from lift.chain.extract import extract
from lift.chain.ground import Ground
from lift.chain.steps import Chain, Kind, Premise, Step, walk
from lift.render.abbreviations import abbreviate
from lift.render.citations import Quote, cite, label
from lift.render.edits import Passage
from lift.render.expressions import Printer
from lift.render.names import Declarations, Names
from lift.render.notes import Citation, Note
from lift.render.paths import Paths
from lift.render.places import Layout, NoPlace, Place
from lift.render.reasons import reason
from lift.render.snapshots import name_snapshots
from lift.render.statements import write_steps
from lift.render.syntax import Unsayable
from lift.smt.replay import Replay
from lift.smt.solver import Solver
from lift.smt.sorts import Sorts
from lift.smt.terms import Term, conjoin, implies
from lift.verus.obligations import Obligation, Unit
from lift.verus.sst import Sst


@dataclass
class Outcome:
    """What became of an obligation."""

    id: str
    unit: Unit
    obligation: Obligation
    replay: str
    proof_size: int | None = None
    notes: list[Note] = field(default_factory=list)
    #: Whether the notes have a place in the program.
    placed: bool = False
    #: Why it has no steps in the program, or what they leave out.
    remark: str = ""
    closing: tuple[Citation, ...] = ()
    certificate: str | None = None


@dataclass
class Context:
    """What the queries of one log share."""

    sst: Sst | None
    axioms: Axioms
    quote: Quote
    #: Checks certificates.
    checker: Solver
    #: Takes the certificates, by the id of their step or obligation, if they are wanted.
    certificates: dict[str, str] | None = None


@dataclass
class _Planned:
    outcome: Outcome
    chain: Chain
    names: Names


class QueryLifter:
    def __init__(self, unit: Unit, context: Context, layout: Layout | str, paths: Paths, solver: Solver) -> None:
        """`layout` is the reason why the query has none, if it has none."""
        self.unit = unit
        self.context = context
        self.layout = layout
        self.paths = paths
        self.declarations = Declarations(layout) if isinstance(layout, Layout) else None
        self.sorts = Sorts(unit.query.commands)
        self.ground = Ground(solver, unit.query, self.sorts)
        self.equations = Equations(context.axioms, self.sorts)
        self.certifier = Certifier(self.sorts, self.ground.abstract)
        self.planned: list[_Planned] = []
        self.notes: dict[Step, Note] = {}
        self._names: dict[Place | None, Names] = {}

    def plan(self, outcome: Outcome, replay: Replay) -> None:
        if replay.proof is None:
            outcome.remark = f"Z3 gave no proof: {replay.detail or replay.outcome}"
            return
        obligation = outcome.obligation
        found = extract(replay.proof, obligation, self.context.axioms)
        self.ground.restart(found.symbols)
        places: Sequence[Place | None] = [None]
        try:
            if isinstance(self.layout, str):
                raise NoPlace(self.layout)
            places = self.layout.places(obligation)
        except NoPlace as why:
            outcome.remark = str(why)
        attempts = []
        for place in places:
            names = self.names(place)
            request = Request(obligation, found, names, _known(obligation, place), self.inherited(place))
            attempts.append(_Planned(outcome, build_chain(request, self.ground, self.equations), names))
            if not attempts[-1].chain.gap:
                break
        self.planned.append(min(attempts, key=lambda attempt: bool(attempt.chain.gap)))

    def names(self, place: Place | None) -> Names:
        if place not in self._names:
            names = self._names[place] = Names(self.declarations, place, self.unit.locals)
            names.printer = Printer(names, self.paths, self.sorts, self.context.axioms, self.context.sst)
        return self._names[place]

    def inherited(self, place: Place | None) -> dict[Term, Step]:
        found: dict[Term, Step] = {}
        for earlier in self.planned if place else ():
            if place and earlier.chain.steps and earlier.names.place and earlier.names.place.is_visible_from(place):
                found |= established(earlier.chain.steps)
        return found

    def write(self) -> Iterator[Passage]:
        """Write and certify all that was planned. Snapshots are named first, from a trial run."""
        snapshots: Mapping[object, Note] = {}
        if self.declarations:
            for planned in self.planned:
                write_steps(planned.chain.steps, planned.names.printer.with_names({}), lambda *_: Note("", "", (), ""))
            wanted = {s: p.outcome for p in self.planned[::-1] if p.chain.steps for s in p.names.used}
            passages, snapshots = name_snapshots(self.declarations, {s: o.id for s, o in wanted.items()})
            for passage in passages:
                owner = next(wanted[s] for s, note in snapshots.items() if note is passage.notes[0])  # type: ignore[index]
                owner.notes += passage.notes
                yield passage
        for planned in self.planned:
            notes = self._write(planned, snapshots)
            planned.outcome.notes += notes
            if notes and (place := planned.names.place) and isinstance(self.layout, Layout):
                planned.outcome.placed = True
                result = planned.names.result_name if place.style == "result" else ""
                yield Passage(self.layout.file, place.style, place.block, place.statement, notes, result)

    def _write(self, planned: _Planned, snapshots: Mapping[object, Note]) -> list[Note]:
        outcome, chain, names = planned.outcome, planned.chain, planned.names
        printer = names.printer.with_names({})
        numbers = iter(range(1, 1_000_000))
        names.used.clear()
        shared = [
            Note(f"{outcome.id}.{next(numbers)}", "name", (f"let {name} = {text};",), "a name for a repeated term")
            for name, text in (abbreviate(chain.steps, printer) if chain.steps else ())
        ]
        printers: dict[Step, Printer] = {}

        def made(step: Step, inner: Printer) -> Note:
            printers[step] = inner
            self.notes[step] = Note(f"{outcome.id}.{next(numbers)}", step.kind.value, (), "")
            return self.notes[step]

        notes = shared + write_steps(chain.steps, printer, made)
        declared = shared + list(dict.fromkeys(snapshots[snapshot] for snapshot in names.used if snapshot in snapshots))
        for note in (*shared, *(self.notes[step] for step in printers)):
            words = set(re.findall(r"\w+", " ".join(note.code)))
            note.needs = [other for other in declared if other is not note and other.code[0].split()[1] in words]
        for step in walk(chain.steps):
            note = self.notes[step]
            note.needs += [self.notes[other] for other in step.needs if other.kind is Kind.CHOOSE]
            note.proof_nodes = step.use.nodes if step.use else ()
            premises, claim = _obligation_of(step)
            note.premises = self._cite(premises, printers[step])
            note.certificate = self._certify(note.id, " ".join(note.code), premises, claim)
        if chain.closing is not None:
            outcome.closing = self._cite(chain.closing, printer)
            title = f"the last move: {outcome.obligation.message}"
            outcome.certificate = self._certify(outcome.id, title, chain.closing, outcome.obligation.goal)
        if chain.gap or not (outcome.remark or chain.steps):
            outcome.remark = chain.gap or _why_no_steps(chain, outcome, printer)
        return notes

    def _cite(self, premises: Sequence[Premise], printer: Printer) -> tuple[Citation, ...]:
        def say(term: Term) -> str | None:
            try:
                return printer.text(term)
            except Unsayable:
                return None

        return cite(premises, self.notes, self.context.quote, say)

    def _certify(self, name: str, title: str, premises: Sequence[Premise], claim: Term) -> str:
        script = self.certifier.certificate([(label(p, self.notes), p.formula) for p in premises], claim)
        if self.context.certificates is not None:
            self.context.certificates[name] = standalone(script, f"{self.unit.function}, {name}: {title}")
        return check(self.context.checker, script)


def _obligation_of(step: Step) -> tuple[list[Premise], Term]:
    """What a step's certificate shows. A case passes on what its steps give, under its condition."""
    if step.kind is not Kind.CASE:
        return step.premises, step.claim
    inner = [Premise(child.claim, child) for child in step.children if child.kind not in (Kind.CASE, Kind.FORALL)]
    return inner, implies(step.claim, conjoin(premise.formula for premise in inner))


def _why_no_steps(chain: Chain, outcome: Outcome, printer: Printer) -> str:
    if chain.direct:
        trial = printer.with_names({})
        if chain.direct.use and not chain.direct.use.is_axiom:
            return f"it is one instance of the {reason(chain.direct, trial).partition(' at ')[0]}"
        return f"it is one instance of a fact: {reason(chain.direct, trial)}"
    if any(citation.step for citation in outcome.closing):
        return "earlier steps already give it"
    return "it follows from its hypotheses without any fact"


def _known(obligation: Obligation, place: Place | None) -> int:
    """How many of the hypotheses come before a place."""
    later = (n for n, h in enumerate(obligation.hypotheses) if place and h.event and h.event.number >= place.event.number)
    return next(later, len(obligation.hypotheses))


