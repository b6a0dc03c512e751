"""The steps that an outline leaves out, and those that have to go if others do."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from lift.chain.expressions import Expr
from lift.chain.numbering import owner
from lift.chain.steps import Assignment, Choose, Kind, LemmaCall, Snapshot, Step, walk
from lift.lifter.lifting import Lifting
from lift.lifter.printer.statements import variables_of
from lift.smt.terms import subterms

DECLARATIONS = (Kind.SNAPSHOT, Kind.NAME, Kind.DEFINES_LEMMA)
_OUTLINED = (*DECLARATIONS, Kind.FORALL, Kind.LEMMA, Kind.CALL, Kind.CONCLUSION)


class Dependencies:
    """For each step, the snapshots, names, chosen values and lemma that its text names, and its twins."""

    def __init__(self, lifting: Lifting) -> None:
        self._steps, self._needs = lifting.steps, defaultdict[str, list[str]](list)
        for query in lifting.queries:
            steps = [step for outcome in query.outcomes for step in outcome.written]
            self._note(steps, {step.variable: step.id for step in steps if isinstance(step, Snapshot)})
        for twin, first in lifting.twins.items():
            self._needs[twin].append(first)
            self._needs[first].append(twin)

    def _note(self, steps: Sequence[Step], declared: dict[Expr, str]) -> None:
        for step in steps:
            named = subterms(step.expr, *([step.variable] if isinstance(step, Assignment) else []))
            self._needs[step.id] += [declared[part] for part in named if part in declared]
            self._needs[step.id] += [step.callee] if isinstance(step, LemmaCall) and step.callee else []
            self._note(step.body, dict(declared) if step.body else declared)
            if isinstance(step, Snapshot | Choose):
                variables = [step.variable] if isinstance(step, Snapshot) else variables_of(step.expr)
                declared |= dict.fromkeys(variables, step.id)

    def needs(self, name: str) -> Sequence[str]:
        return self._needs[name]

    def dependents(self, blamed: Mapping[str, str], among: Collection[str]) -> dict[str, str]:
        """Add the steps that are in a blamed one, name it or cite it in its chain, and emptied cases."""
        found, size = dict(blamed), -1
        while size != len(found):
            size = len(found)
            for step in map(self._steps.__getitem__, among):
                causes = [step.id, *self._needs[step.id]]
                if step.kind is not Kind.CASE:
                    causes += (name for name in step.cited if owner(name) == owner(step.id))
                elif all(inner.id in found for inner in step.body):
                    causes += (inner.id for inner in step.body)
                if cause := next(filter(found.__contains__, causes), None):
                    found |= {inner.id: found.get(inner.id, found[cause]) for inner in walk([step])}
        return found

    def unused(self, among: Iterable[str], gone: Collection[str]) -> list[str]:
        """Return the snapshots, names and lemmas that no remaining step refers to."""
        left = [self._steps[name] for name in among if name not in gone]
        todo, needed = [step.id for step in left if step.kind not in DECLARATIONS], set[str]()
        for name in todo:
            todo += [need for need in self._needs[name] if need not in needed]
            needed.update(self._needs[name])
        needed.update(
            step.id
            for step in left
            if isinstance(step, Assignment) and needed.issuperset(self._needs[step.id])
        )
        return [
            inner.id
            for step in left
            if step.kind in DECLARATIONS and step.id not in needed
            for inner in walk([step])
        ]


def not_outlined(lifting: Lifting) -> set[str]:
    """An outline keeps the claims that stand by themselves, and leaves their proofs to the solver."""
    dependencies, omitted = Dependencies(lifting), set[str]()
    steps = [step for passage in lifting.passages for step in passage.steps]
    for step in steps:
        omitted.update(inner.id for inner in walk(step.body))
        is_alone = step.kind in (Kind.FACT, Kind.DEFINITION) and not step.cited
        if not (step.kind in _OUTLINED or is_alone) or not omitted.isdisjoint(dependencies.needs(step.id)):
            omitted.add(step.id)
    omitted.update(dependencies.unused((step.id for step in walk(steps)), omitted))
    return omitted | {twin for twin, first in lifting.twins.items() if first in omitted}
