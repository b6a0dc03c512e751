"""Tell a model what is wrong with its answer, in words that give nothing of the reference away.

Verus's rendered messages are never used: the lines that they show hold our probes, and so the reference.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

from lift.checking.assess import Assessment
from lift.checking.leaps import Leap
from lift.grading.fills import Pieces
from lift.grading.result import Grade
from lift.limits import FEEDBACK_ITEMS
from lift.tasks.model import Task, splice
from lift.verus.diagnostics import Diagnostic
from lift.verus.obligations import read_units
from lift.verus.sst import Sst

_LEAPS = (
    "Verus accepts the answer, but it has leaps: obligations that need two or more quantified facts at once. "
    "Assert the steps in between, one fact at a time."
)
_TOO_LITTLE = (
    "Verus accepts the answer, but would accept the holes left empty too. "
    "Write out the steps by which the goal follows, one fact at a time."
)


class Lines:
    """Names a line of the program that Verus saw by the line of the answer that it comes from."""

    def __init__(self, task: Task, pieces: Pieces) -> None:
        self._task, self._pieces = task, pieces

    @cached_property
    def _texts(self) -> dict[str, list[str]]:
        fills = self._pieces.fills
        return {
            file: splice(
                text, ((f.hole.start, f.hole.end, f.text) for f in fills if f.hole.file == file)
            ).split("\n")
            for file, text in self._task.holed.files.items()
        }

    def name(self, file: str, line: int) -> str:
        holed, shift, own = self._task.holed.files[file], 0, None
        for fill in (fill for fill in self._pieces.fills if fill.hole.file == file):
            first, height = holed.count("\n", 0, fill.hole.start) + 1 + shift, fill.text.count("\n")
            if line < first:
                break
            if line <= first + height and fill.line and fill.text.split("\n")[line - first].strip():
                own = fill.line + line - first
                break
            shift += min(height - holed.count("\n", fill.hole.start, fill.hole.end), line - first)
        own = own or self._pieces.lines.get((file, line - shift))
        where = f"line {own}" if own else f"line {line - shift} of the task"
        where += f" ({file})" * (len(self._texts) > 1)
        code = " ".join("".join(self._texts[file][line - 1 : line]).split())
        return f"{where}, `{code if len(code) <= 100 else code[:97] + '...'}`"


def feedback(grade: Grade, found: Assessment, lines: Lines) -> str:
    if not found.verifies:
        head = "Verus does not accept the answer." if found.compiles else "The answer does not compile."
        return _listed(head, [_error(error, lines) for error in found.verdict.errors])
    if grade.level == 3:
        return "Verus accepts the answer, and it is explicit enough."
    is_leaping = (grade.leaps or 0) > (grade.reference_leaps or 0)
    return _listed(_LEAPS if is_leaping else _TOO_LITTLE, list(_leaps(found, lines)))


def _listed(head: str, items: Sequence[str]) -> str:
    items = list(dict.fromkeys(items))
    more = [f"and {len(items) - FEEDBACK_ITEMS} more"] * (len(items) > FEEDBACK_ITEMS)
    return "\n- ".join([head, *items[:FEEDBACK_ITEMS], *more])


def _error(error: Diagnostic, lines: Lines) -> str:
    places = [
        f"at {lines.name(span.file, span.line)}"
        + f" ({span.label})" * (span.label not in ("", error.message))
        for span in error.spans
        if span.file is not None
    ]
    return f"{error.message.splitlines()[0][:300]} {'; '.join(places[:3])}".rstrip()


def _leaps(found: Assessment, lines: Lines) -> Iterator[str]:
    run = found.verdict.run
    for log in run.logs:
        own: dict[tuple[int, str], Leap] = {(x.query, x.label): x for x in found.leaps if x.log == log.name}
        units = read_units(log, Sst(log.sst) if log.sst else None, {n for n, _ in own}) if own else ()
        for unit, obligation in ((u, o) for u in units for o in u.obligations if (u.index, o.label) in own):
            origin = obligation.origin
            spans = (origin.span, origin.at, unit.span) if origin else (unit.span,)
            places = (lines.name(file, s.line) for s in spans if s and (file := run.file_of(s.path)))
            when = ""
            if origin and origin.kind == "invariant":
                when = (
                    " after an iteration" if origin.position == "loop" else " on entering or leaving the loop"
                )
            yield f"leap in the {obligation.kind}{when} at {next(places, f'`{unit.function}`')}"
