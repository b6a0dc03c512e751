"""Lift one query: for each obligation, find a place, plan the chain, write it and certify it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import count

from lift.chain.axioms import Axioms
from lift.chain.build import Request, build_chain, established
from lift.chain.certificates import Certifier
from lift.chain.equations import Equations
from lift.chain.extract import extract
from lift.chain.ground import Ground, Workbench
from lift.chain.lemmas import LONG, SHORTEST, shape, size
from lift.chain.steps import Chain, Premise, Step, walk
from lift.chain.visibility import unwritten
from lift.render.citations import Quote
from lift.render.edits import Passage
from lift.render.expressions import Printer
from lift.render.lemmas import Shelf, item_start, write_lemma
from lift.render.names import Declarations, Names, Snapshot
from lift.render.notes import Citation, Note
from lift.render.paths import Paths
from lift.render.places import Layout, NoPlace, Place
from lift.render.reasons import fact_name, reason
from lift.render.snapshots import name_snapshots
from lift.render.statements import write_steps
from lift.render.syntax import Expr, Unsayable
from lift.render.writer import Writer, link_names
from lift.smt.replay import Replay
from lift.smt.script import Query
from lift.smt.solver import LazySolver
from lift.smt.sorts import Sorts
from lift.smt.terms import Term
from lift.verus.obligations import Hypothesis, Obligation, Unit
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
    #: Why it has no steps in the program, or what they leave out.
    remark: str = ""
    closing: tuple[Citation, ...] = ()
    certificate: str | None = None
    #: The goal as Verus text, for an obligation that has no span to quote.
    goal: str | None = None


@dataclass
class Context:
    """What the queries of one log share."""

    sst: Sst | None
    axioms: Axioms
    quote: Quote
    bench: Workbench
    #: Checks certificates.
    checker: LazySolver
    shelf: Shelf
    #: Takes the certificates, by the id of their step or obligation, if they are wanted.
    certificates: dict[str, str] | None = None
    _certifier: Certifier | None = None

    def certifier(self, query: Query) -> Certifier:
        """The last one if it will do, since a function and its loops have many formulas in common."""
        if self._certifier is None or not self._certifier.sorts.extend(query.commands):
            self._certifier = Certifier(Sorts(query.commands))
        return self._certifier


@dataclass
class Planned:
    outcome: Outcome
    chain: Chain
    names: Names

    @cached_property
    def established(self) -> dict[Term, Step]:
        return established(self.chain.steps)

    @cached_property
    def rests_on(self) -> set[Hypothesis]:
        premises = (premise for step in walk(self.chain.steps) for premise in step.premises)
        return {premise.source for premise in premises if isinstance(premise.source, Hypothesis)}


class QueryLifter:
    def __init__(self, unit: Unit, context: Context, layout: Layout | str, paths: Paths) -> None:
        """`layout` is the reason why the query has none, if it has none."""
        self.unit = unit
        self.context = context
        self.layout = layout
        self.paths = paths
        self.declarations = Declarations(layout) if isinstance(layout, Layout) else None
        certifier = context.certifier(unit.query)
        self.sorts = certifier.sorts
        self.ground = Ground(unit.query, certifier.abstract, context.bench)
        self.equations = Equations(context.axioms, self.sorts)
        self.writer = Writer(unit.function, certifier, context.checker, context.quote, context.certificates)
        self._snapshots: Mapping[Snapshot, Note] = {}
        self._abbreviations: dict[object, tuple[dict[Term, Expr], list[Note]]] = {}
        self.planned: list[Planned] = []
        self._names: dict[Place | None, Names] = {}

    def plan(self, outcome: Outcome, replay: Replay) -> None:
        if replay.proof is None:
            outcome.remark = f"Z3 gave no proof: {replay.detail or replay.outcome}"
            return
        obligation = outcome.obligation
        if replay.given is not None:
            obligation = replace(obligation, hypotheses=tuple(obligation.hypotheses[n] for n in replay.given))
        found = extract(replay.proof, obligation, self.context.axioms, self.sorts)
        self.ground.restart(found.symbols)
        places: Sequence[Place | None] = [None]
        try:
            if isinstance(self.layout, str):
                raise NoPlace(self.layout)
            places = self.layout.places(outcome.obligation)
        except NoPlace as why:
            outcome.remark = str(why)
        attempts: list[Planned] = []
        for place in places:
            names = self.names(place)
            request = Request(
                obligation,
                found,
                names,
                _known(obligation, place),
                self.inherited(place, None if replay.given is None else obligation),
                partial(self._wants_lemma, place=place),
                partial(self._can_write, names=names),
            )
            chain = build_chain(request, self.ground, self.equations, strict=bool(attempts))
            attempts.append(Planned(outcome, chain, names))
            if not attempts[-1].chain.gap:
                break
        self.planned.append(min(attempts, key=lambda attempt: bool(attempt.chain.gap)))

    def names(self, place: Place | None) -> Names:
        if place not in self._names:
            locals_ = (self.declarations or self.unit).locals
            names = self._names[place] = Names(self.declarations, place, locals_)
            names.printer = Printer(names, self.paths, self.sorts, self.context.axioms, self.context.sst)
        return self._names[place]

    def inherited(self, place: Place | None, sliced: Obligation | None) -> dict[Term, Step]:
        """What earlier steps show at a place. A sliced obligation takes those that share a hypothesis."""
        found: dict[Term, Step] = {}
        near = set(sliced.hypotheses) if sliced else None
        for earlier in self.planned:
            if not earlier.chain.steps or (near is not None and near.isdisjoint(earlier.rests_on)):
                continue
            if place and earlier.names.place and earlier.names.place.is_visible_from(place):
                found |= earlier.established
        return found

    def _wants_lemma(self, steps: Sequence[Step], place: Place | None) -> bool:
        if place is None or size(steps) < SHORTEST:
            return False
        if size(steps) >= LONG:
            return True
        shelf, found = self.context.shelf, shape(steps)
        shelf.seen.append((found, f"{self.unit.log} {self.unit.index} {place.event.number}"))
        return found in shelf.repeated

    @staticmethod
    def _can_write(call: Step, names: Names) -> bool:
        try:
            _rehearse([call], names)
        except Unsayable:
            return False
        return True

    def snapshots(self) -> list[Passage]:
        """Name the snapshots that the plans need, which a rehearsal tells. This comes before any writing."""
        if self.declarations is None:
            return []
        wanted: dict[Snapshot, Outcome] = {}
        for planned in self.planned:
            planned.names.used.clear()
            with suppress(Unsayable):  # writing will report it
                _rehearse(planned.chain.steps, planned.names)
                wanted = dict.fromkeys(planned.names.used, planned.outcome) | wanted
        passages, self._snapshots = name_snapshots(self.declarations, {s: o.id for s, o in wanted.items()})
        owners = {outcome.id: outcome for outcome in wanted.values()}
        for passage in passages:
            owners[passage.notes[0].owner].notes += passage.notes
        return passages

    def write(self, planned: Planned) -> Iterator[Passage]:
        snapshots = self._snapshots
        outcome, chain, names, writer = planned.outcome, planned.chain, planned.names, self.writer
        printer = names.printer.with_names({})
        # Chains that go to one place share their abbreviations.
        key = names.place.key if names.place else None
        abbreviations, definitions = self._abbreviations.get(key, ({}, []))
        printer.names |= abbreviations
        ids = (f"{outcome.id}.{number}" for number in count(1))
        names.used.clear()
        notes = writer.write(chain.steps, printer, ids)
        for call in (step for step in chain.steps if step.lemma):
            yield from self._write_lemma(call, planned, ids)
        link_names(notes, [*definitions, *(snapshots[used] for used in names.used if used in snapshots)])
        if key:
            self._abbreviations[key] = printer.names, [*definitions, *(n for n in notes if n.kind == "name")]
        writer.justify(chain.steps)
        if chain.closing is not None:
            outcome.closing = writer.cite(chain.closing, printer)
            title = f"the last move: {outcome.obligation.message}"
            outcome.certificate = writer.certify(outcome.id, title, chain.closing, outcome.obligation.goal)
        if outcome.obligation.origin is None:
            outcome.goal = next(
                iter(writer.cite([Premise(outcome.obligation.goal, "case")], printer)), _NOTHING
            ).text
        if not outcome.remark and (hidden := unwritten(chain)):
            outcome.remark = f"it uses {fact_name(hidden[0])} in a way that no step can state"
        if chain.gap or not (outcome.remark or chain.steps):
            outcome.remark = chain.gap or _why_no_steps(chain, outcome, printer)
        outcome.notes += notes
        if notes and (place := names.place) and isinstance(self.layout, Layout):
            result = names.result_name if place.style == "result" else ""
            yield Passage(self.layout.file, place.style, place.block, place.statement, notes, result)

    def _write_lemma(self, call: Step, planned: Planned, ids: Iterator[str]) -> Iterator[Passage]:
        assert call.lemma is not None and isinstance(self.layout, Layout)
        layout, writer, outcome = self.layout, self.writer, planned.outcome
        purpose = (
            f"What `{layout.function.name}` needs for {_PURPOSES.get(outcome.obligation.kind, 'a check')}."
        )
        fresh = Note(next(ids), "lemma definition", (), purpose)
        lemma = write_lemma(call, planned.names, writer.lemma_writer(ids))
        definition = self.context.shelf.definition(lemma, layout, fresh)
        note = writer.notes[call]
        note.code, note.reason = (f"{definition.declares}{lemma.arguments};",), f"by {definition.declares}"
        note.needs.append(definition)
        if definition is fresh:
            link_names(lemma.body, ())
            writer.justify(call.lemma.steps)
            fresh.premises = writer.cite(call.lemma.closing, planned.names.printer)
            fresh.certificate = writer.certify(fresh.id, fresh.code[0], call.lemma.closing, call.claim)
            outcome.notes.append(fresh)
            yield Passage(
                layout.file,
                "item",
                layout.region,
                None,
                [fresh],
                item=item_start(layout.source, layout.function),
            )


_NOTHING = Citation("", "")
_PURPOSES = {"invariant": "a loop invariant", "postcondition": "a postcondition", "assertion": "an assertion"}


def _rehearse(steps: Sequence[Step], names: Names) -> None:
    """Write steps for nothing, to learn which snapshots they use and whether they can be written."""

    def write(some: Sequence[Step], printer: Printer) -> list[Note]:
        return write_steps(some, printer.with_names({}), lambda *_: Note("", "", (), ""))

    for step in steps:
        if step.lemma:
            write_lemma(step, names, lambda lemma, printer: write(lemma.steps, printer))
    write([step for step in steps if not step.lemma], names.printer)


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
    later = (
        n
        for n, h in enumerate(obligation.hypotheses)
        if place and h.event and h.event.number >= place.event.number
    )
    return next(later, len(obligation.hypotheses))
