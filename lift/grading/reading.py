"""Read answers: JSON Lines, or the logs of Inspect AI."""

import json
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from lift.errors import ParseError, VcotError
from lift.files import read_text
from lift.grading.answer import JUDGE_KEY, Answer
from lift.limits import ANSWERS_BYTES

UNNAMED_MODEL = "unnamed"
_FORM = 'Write one JSON object a line, such as {"task_id": "...", "answer": "..."}'


def read_answers(path: Path) -> Iterator[Answer | VcotError]:
    """`path` is a file of answers, an Inspect log, or a folder of these. A bad line costs only itself."""
    if not path.is_dir():
        yield from _read_file(path)
        return
    files = sorted(
        file for file in path.iterdir() if file.suffix in (".jsonl", ".eval") or _is_json_log(file)
    )
    for file in files:
        try:
            yield from _read_file(file)
        except VcotError as error:
            yield error


def _read_file(path: Path) -> Iterator[Answer | VcotError]:
    if path.suffix == ".eval" or _is_json_log(path):
        if find_spec("inspect_ai") is None:
            raise VcotError(
                "is a log of Inspect AI", str(path), "Install it with `pip install 'vcot[inspect]'`"
            )
        from lift.grading.inspect_logs import read_log

        yield from read_log(path)
        return
    for number, line in enumerate(read_text(path, ANSWERS_BYTES).removeprefix("\ufeff").split("\n"), 1):
        if line.strip():
            try:
                yield _answer(line, f"{path}:{number}")
            except VcotError as error:
                yield error


def _is_json_log(path: Path) -> bool:
    if path.suffix != ".json" or not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(200)
    return b'"version"' in head and b'"eval"' in head


def _answer(line: str, place: str) -> Answer:
    try:
        row: Any = json.loads(line)
        json.dumps(row, ensure_ascii=False).encode()  # Half a surrogate pair is JSON, but not text.
    except (ValueError, RecursionError) as error:
        raise ParseError(
            f"is not JSON text ({getattr(error, 'msg', 'a bad escape')})", place, _FORM
        ) from None
    if not isinstance(row, dict) or not isinstance(row.get("task_id"), str) or "answer" not in row:
        raise ParseError("has no `task_id` and `answer`", place, _FORM)
    text, sample = row["answer"], row.get("sample") or 0
    is_files = isinstance(text, dict) and all(isinstance(value, str) for value in text.values())
    if not (text is None or isinstance(text, str) or is_files):
        raise ParseError("its `answer` is neither text nor an object of texts by file", place, _FORM)
    number = str(sample).removesuffix(".0")
    if not number.isdecimal() or len(number) > 18:
        raise ParseError(f"its `sample`, {sample!r}, is not a whole number", place, "Number samples from 0")
    model, judge = str(row.get("model") or UNNAMED_MODEL), row.get(JUDGE_KEY)
    return Answer(row["task_id"].strip(), text, model, int(number), place, str(judge) if judge else None)
