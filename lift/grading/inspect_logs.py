"""Read the replies in a log of Inspect AI. They are graded anew, so any log of a dataset will do."""

from collections.abc import Iterator
from pathlib import Path

from inspect_ai.log import read_eval_log

from lift.errors import ParseError
from lift.grading.answer import JUDGE_KEY, Answer, mended


def read_log(path: Path) -> Iterator[Answer]:
    try:
        log = read_eval_log(path.absolute(), resolve_attachments=True)
    except Exception as error:  # Inspect raises whatever its zip, JSON and pydantic readers do.
        problem = f"cannot be read as a log of Inspect AI ({type(error).__name__})"
        raise ParseError(problem, str(path), "Run the evaluation again") from error
    for sample in log.samples or ():
        judges = [(score.metadata or {}).get(JUDGE_KEY) for score in (sample.scores or {}).values()]
        text = mended(sample.output.completion) if sample.output.choices else None
        place = f"{path}: sample {sample.id}"
        yield Answer(
            str(sample.id), text, log.eval.model, sample.epoch - 1, place, next(filter(None, judges), None)
        )
