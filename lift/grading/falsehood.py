"""Reject an answer that verifies because it makes `false` true."""

from collections import Counter
from collections.abc import Container, Iterator

from lift.checking.checked import Checked, Name
from lift.checking.contradictions import Contradiction, contradictions_in
from lift.checking.exam import Exam
from lift.grading.rejection import Rejection
from lift.limits import FALSEHOOD_RLIMIT

_HOW = {
    "absolute": "from no assumption, so by a flaw in Verus or vstd, or by code that cannot return",
    "function": "at every exit, where the task has no contradiction",
    "loop": "in every iteration of a loop, where the task has no contradiction",
}


def reject_falsehood(exam: Exam, found: Checked, refuted: Container[Name]) -> None:
    """A contradiction that the reference has too is the task's own, as after a stub that never returns.

    The contract of a `refuted` function is contradictory, as the answer has shown.
    """
    freedom, truth = exam.freedom, exam.truth
    # A contract that the answer writes may be contradictory on purpose, and a loop that it writes idle.
    given = {name for name in freedom.functions - freedom.contracts if name not in refuted}
    for name in found.functions:
        if not exam.is_proved(found, name):
            continue  # A lemma that fails may promise anything, and is wrong already.
        extents = {"absolute", *["function"] * (name in given), *["loop"] * (name in given - freedom.bodies)}
        ours = [each for each in _contradictions(found, name) if each.extent in extents]
        theirs = Counter(each.extent for each in _contradictions(truth, name)) if ours else Counter()
        excess = Counter(each.extent for each in ours) - theirs
        for each in sorted((each for each in ours if excess[each.extent]), key=lambda each: each.extent):
            path, line, _ = each.place.rsplit(":", 2) if each.place else ("", "0", "")
            at = (file, int(line)) if (file := found.run.file_of(path)) else None
            raise Rejection(f"`{each.function}` proves `false` {_HOW[each.extent]}", at=at)


def _contradictions(checked: Checked, name: Name) -> Iterator[Contradiction]:
    return contradictions_in(checked.run, checked.queries([name]), FALSEHOOD_RLIMIT)
