"""Turn the checked chains of one query into notes, and say where in the source each goes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

from lift.chain.expressions import Expr
from lift.chain.steps import Chain, Kind
from lift.lifter.bind.places import Style, must_keep_tail
from lift.lifter.bind.reading import readable
from lift.lifter.bind.reasons import statement_name
from lift.lifter.outcome import Outcome, Planned
from lift.lifter.passes.abbreviate import abbreviate
from lift.lifter.passes.declare import LemmaIndex
from lift.lifter.passes.snapshots import take_snapshots
from lift.lifter.plan.visibility import why_unwritten
from lift.lifter.printer.citations import cite
from lift.lifter.printer.edits import Passage
from lift.lifter.printer.expressions import text
from lift.lifter.printer.notes import Note
from lift.lifter.printer.statements import Printer
from lift.verus.scopes.layout import Layout
from lift.verus.scopes.locals import Locals
from lift.verus.source import Block
from lift.verus.sst import Sst

_PURPOSES = {"invariant": "a loop invariant", "postcondition": "a postcondition", "assertion": "an assertion"}


@dataclass
class Writer:
    locals: Locals | None
    printer: Printer
    lemmas: LemmaIndex
    sst: Sst | None
    _abbreviations: dict[object, dict[Expr, Expr]] = field(default_factory=dict)

    def snapshots(self, all_planned: Sequence[Planned]) -> Iterator[Passage]:
        """Declare those that the chains need. This comes before any chain is written."""
        inserted = [planned for planned in all_planned if planned.is_inserted]
        if not inserted or self.locals is None:
            return
        chains, taken = take_snapshots([planned.chain for planned in inserted], self.locals.words)
        for planned, chain in zip(inserted, chains, strict=True):
            planned.chain = chain
        outcomes = {planned.outcome.id: planned.outcome for planned in inserted}
        for saved, step in taken.items():
            (note,) = self.printer.print([step], {}, {})
            style: Style = "iterator" if saved.is_iterator else "before"
            yield (declared := Passage(self.locals.layout.file, style, saved.block, saved.statement, [note]))
            if branch := saved.branch:
                result = self._value_name() * saved.is_result
                setting = f"{step.variable.label} = {result or 'true'};"
                is_ghost, function = isinstance(branch, Block) and branch.ghost, self.locals.layout.function
                code = setting if is_ghost or function.by_attribute else f"proof {{ {setting} }}"
                note.companions.append(Note(f"{note.id}.set", note.kind, (code,), note.reason, needs=[note]))
                if isinstance(branch, Block):
                    first = next(iter(branch.statements), None)
                    yield replace(declared, block=branch, statement=first, notes=note.companions)
                else:
                    yield replace(declared, notes=note.companions, operand=branch, result_name=result)
            outcomes[note.owner].notes += [note, *note.companions]

    def write(self, planned: Planned) -> Iterator[Passage]:
        outcome, chain, site, printer = planned.outcome, planned.chain, planned.site, self.printer
        place, layout = site.place, self.locals.layout if self.locals else None
        if layout and place:
            chain = (self.lemmas if planned.is_inserted else LemmaIndex()).declare(chain, layout)
        has_names = planned.is_inserted and place and place.block.mode != "spec"  # those end with their block
        earlier = self._abbreviations.setdefault(place.key, {}) if place and has_names else {}
        chain = abbreviate(chain, earlier, self.locals.words if self.locals else frozenset())
        notes = list(printer.print(chain.steps, outcome.verdicts, {}))
        outcome.notes += notes
        outcome.closing = cite(chain.closing or (), printer.notes, printer.quote)
        if outcome.obligation.origin is None and (goal := readable(outcome.obligation.goal, site.scope())):
            outcome.goal = text(goal)
        outcome.remark = outcome.inline or chain.gap or outcome.remark or _remark(chain, outcome, layout)
        if not (planned.is_inserted and place and layout):
            return
        if notes[0].kind == Kind.DEFINES_LEMMA:
            purpose = _PURPOSES.get(outcome.obligation.kind, "a check")
            notes[0].reason = f"What `{layout.function.name}` needs for {purpose}."
            yield Passage(layout.file, "item", layout.region, None, [notes.pop(0)], item=layout.item_start)
        result = site.result_name if place.style == "result" else ""
        passage = Passage(layout.file, place.style, place.block, place.statement, notes, result)
        if place.call:
            passage = replace(passage, operand=place.call, result_name=self._value_name())
        yield replace(passage, keeps_tail=must_keep_tail(layout, place, self.sst))

    def _value_name(self) -> str:
        """That of a nested call's result in the block around it, where it must hide no name from a step."""
        names = (f"value{n if n > 1 else ''}" for n in count(1))
        return next(name for name in names if not (self.locals and name in self.locals.words))


def _remark(chain: Chain, outcome: Outcome, layout: Layout | None) -> str:
    if why := why_unwritten(chain):
        return why
    if not chain.steps and chain.direct and (use := chain.direct.use):
        return f"it is one instance of {'a fact:' if use.is_axiom else 'the'} {statement_name(use, layout)}"
    if not chain.steps and (left := [s.use for s in chain.absorbed if s.use and not s.use.is_witness]):
        return f"it takes one fact at most, which is left to the solver: {statement_name(left[-1], layout)}"
    if any(citation.step for citation in outcome.closing):
        return "" if chain.steps else "earlier steps already give it"
    return "" if chain.steps else "it follows from its hypotheses without any fact"
