"""Move the steps that both sides of a case split make out of it."""

from lift.chain.steps import Kind, Premise, Step, walk
from lift.smt.terms import implies, negate

_MOVABLE = (Kind.FACT, Kind.DEFINITION, Kind.CASE)


def shared_steps(then: Step, otherwise: Step) -> tuple[list[Step], list[Step], dict[Step, Step]]:
    """Take them from the start and the end of both sides. Return those, and which step replaces which.

    Both copies use the same quantifier, so the one step that is left still takes a single fact.
    """
    twins: dict[Step, Step] = {}
    moved: tuple[list[Step], list[Step]] = ([], [])
    for steps, end in zip(moved, (0, -1), strict=True):
        while (size := _shared_size(then.children, otherwise.children, end)) > 0:
            part = slice(size) if end == 0 else slice(-size, None)
            twins |= dict(zip(walk(otherwise.children[part]), walk(then.children[part]), strict=True))
            steps[slice(len(steps), None) if end == 0 else slice(0)] = then.children[part]
            del then.children[part], otherwise.children[part]
    sides = {step: side.claim for side in (then, otherwise) for step in walk(side.children)}
    for dropped, kept in twins.items():
        kept.premises = [*kept.premises, *dropped.premises]
    for step in (*twins.values(), *sides):
        premises = []
        for premise in step.premises:
            formula, source = premise.formula, premise.source
            source = twins.get(source, source) if isinstance(source, Step) else source
            if step not in sides and isinstance(source, Step) and source in sides:
                formula = implies(sides[source], formula)
            if step in sides or formula not in (then.claim, negate(then.claim)):
                premises.append(Premise(formula, source))
        step.premises = list(dict.fromkeys(premises))
    return *moved, twins


def _shared_size(left: list[Step], right: list[Step], end: int) -> int:
    """How many steps at one end are alike: one, or the two sides of an inner split."""
    if not left or not right:
        return 0
    size = 2 if left[end].kind is Kind.CASE else 1
    part = slice(size) if end == 0 else slice(-size, None)
    return size if _alike(left[part], right[part]) else 0


def _alike(left: list[Step], right: list[Step]) -> bool:
    return len(left) == len(right) and all(
        a.kind is b.kind
        and a.kind in _MOVABLE
        and a.claim is b.claim
        and (a.use and a.use.quantifier) is (b.use and b.use.quantifier)
        and not (a.needs or b.needs)
        and _alike(a.children, b.children)
        for a, b in zip(left, right, strict=True)
    )
