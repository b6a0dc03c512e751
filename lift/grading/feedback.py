"""Tell a model what is wrong with its answer, in words that give nothing of the reference away."""

from collections.abc import Iterator, Sequence

from lift.checking.checked import Checked
from lift.grading.pieces import Piece, edits_of
from lift.limits import FEEDBACK_ITEMS
from lift.tasks.model import Task, holed_offset, splice
from lift.verus.diagnostics import Diagnostic
from lift.verus.source import parsed

RIGHT, FAILS = "Verus accepts the answer, and it is explicit enough.", "Verus does not accept the answer."
LEAPS = (
    "Verus accepts the answer, but it has leaps: obligations that need two or more quantified facts at once. "
    "Assert the steps that lead to each, one fact at a time. Ghost code may go anywhere in the function."
)
LOST = "Verus accepts the answer, but it drops or alters these claims of the task, which it has to prove:"
TOO_LITTLE = (
    "Verus accepts the answer, but it shows no more than the holes left empty, or filled with copies, would. "
    "Write out the steps by which the goal follows, one fact at a time."
)


class Lines:
    """Names a line of the program that Verus saw by the line of the answer that it comes from."""

    def __init__(self, task: Task, pieces: Sequence[Piece]) -> None:
        self._task, self._pieces = task, pieces

    def name(self, file: str, line: int) -> str:
        truth, edits = parsed(self._task.solved.files[file], file), edits_of(self._task, self._pieces, file)
        growth, where = 0, ""
        for (start, end, text), piece in edits:
            if (inside := line - truth.position(start)[0] - growth) >= 0:
                growth += min(text.count("\n") - truth.text.count("\n", start, end), inside)
                if piece and inside <= text.count("\n") and text.split("\n")[inside].strip():
                    own = piece.text.line_at(piece.item.start, inside - (piece.given is None))
                    where = f"line {own}" * bool(own)
        at = holed_offset([h for h in self._task.holes if h.file == file], truth.offset(line - growth, 1))
        where = where or "line {} of the task".format(self._task.holed.files[file].count("\n", 0, at) + 1)
        lines = splice(truth.text, (edit for edit, _ in edits)).split("\n")
        code = " ".join("".join(lines[line - 1 : line]).split())
        where += f" ({file})" * (len(self._task.solved.files) > 1)
        return f"{where}, `{code if len(code) <= 100 else code[:97] + '...'}`"

    def of_error(self, error: Diagnostic) -> str:
        places = [
            f"at {self.name(span.file, span.line)}"
            + f" ({span.label})" * (span.label not in ("", error.message))
            for span in error.spans
            if span.file is not None
        ]
        return f"{error.message.splitlines()[0][:300]} {'; '.join(places[:3])}".rstrip()

    def of_leaps(self, found: Checked) -> Iterator[str]:
        checks = found.checks([name for name in found.functions if found.leaps([name])])
        for check in (check for check in checks if check.is_among(found.leaps([check.function.name]))):
            origin, spans = check.origin, filter(None, (check.origin.span, check.origin.at, check.unit.span))
            places = (self.name(file, span.line) for span in spans if (file := found.run.file_of(span.path)))
            when = " after an iteration" if origin.position == "loop" else " on entering or leaving the loop"
            what = origin.kind + when * (origin.kind == "invariant")
            yield f"leap in the {what} at {next(places, check.unit.function)}"


def listed(head: str, items: Sequence[str]) -> str:
    items = list(dict.fromkeys(items))
    more = [f"and {len(items) - FEEDBACK_ITEMS} more"] * (len(items) > FEEDBACK_ITEMS)
    return "\n- ".join([head, *items[:FEEDBACK_ITEMS], *more])
