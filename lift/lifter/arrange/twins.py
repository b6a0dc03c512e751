"""Write once the steps that read the same in one place. A step that is not written is a *twin*."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from lift.chain.steps import Assert, Choose, Snapshot, Step, walk
from lift.lifter.printer.edits import Passage
from lift.lifter.printer.statements import code_of

#: The id of each twin, with that of the step which is written for it.
Twins = dict[str, str]


def distinct(passages: Iterable[Passage]) -> tuple[list[Passage], Twins]:
    """A chain cannot cite a step about a value that another has chosen, so the two may come out the same."""
    firsts, twins = dict[object, Passage](), Twins()
    for passage in passages:
        passage = replace(passage, steps=_once(passage.steps, twins))
        if (first := firsts.setdefault(_reading(passage), passage)) is not passage:
            twins.update(_paired([passage], [first]))
    return list(firsts.values()), twins


def _once(steps: Iterable[Step], twins: Twins) -> tuple[Step, ...]:
    """The parts of one `assert forall` may each make the same step, at values that get one name."""
    firsts, kept = dict[object, Step](), list[Step]()
    for step in steps:
        if isinstance(step, Assert) and (first := firsts.setdefault(code_of(step), step)) is not step:
            twins[step.id] = first.id
        else:
            firsts = {} if isinstance(step, Choose | Snapshot) else firsts
            kept.append(replace(step, body=_once(step.body, twins)) if step.body else step)
    return tuple(kept)


def shared(expansions: Sequence[Sequence[Passage]]) -> Twins | None:
    """A macro's definition has room for one set of steps. Return None unless all expansions read the same."""
    if len({tuple(map(_reading, passages)) for passages in expansions}) > 1:
        return None
    return dict(pair for passages in expansions[1:] for pair in _paired(passages, expansions[0]))


def _reading(passage: Passage) -> object:
    return replace(passage, steps=()), _text(passage.steps)


def _text(steps: Iterable[Step]) -> tuple[object, ...]:
    return tuple((code_of(step), _text(step.body)) for step in steps)


def _paired(repeats: Iterable[Passage], written: Iterable[Passage]) -> Iterator[tuple[str, str]]:
    ids = ([step.id for passage in some for step in walk(passage.steps)] for some in (repeats, written))
    return zip(next(ids), next(ids), strict=True)
