"""Read answers: JSON Lines, a JSON array, or the logs of Inspect AI."""

import json
import re
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from lift.errors import ParseError, VcotError
from lift.files import read_text
from lift.grading.answer import HALF_SURROGATE, JUDGE_KEY, Answer, mended
from lift.limits import ANSWERS_BYTES

UNNAMED_MODEL = "unnamed"
_FORM = 'Write JSON Lines or a JSON array of objects such as {"task_id": "...", "answer": "..."}'

#: Each key by its letters alone, so that `Task_ID` and `taskId` are `task_id`.
_KEYS = {key.replace("_", ""): key for key in ("task_id", "answer", "model", "sample", JUDGE_KEY)}
_MODEL_ALIASES = ("modelname", "modelid")
#: What Inspect writes beside its logs.
_INSPECT_INDEXES = ("eval-set.json", "listing.json", "logs.json")
#: How an array of objects or a pretty-printed value starts, and no line of JSON Lines does.
_DOCUMENT = re.compile(r"\s*(\[\s*[{\]]|[\[{][ \t\r]*\n)")
_VALUE = re.compile(r"\S")


def read_answers(path: Path) -> Iterator[Answer | VcotError]:
    """`path` is a file of answers, an Inspect log, or a folder of these. A bad line costs only itself."""
    if not path.is_dir():
        yield from _read_file(path)
        return
    files = sorted(file for file in path.iterdir() if file.suffix.lower() in (".jsonl", ".json", ".eval"))
    if any(map(_is_log, files)):
        files = [file for file in files if file.name not in _INSPECT_INDEXES]
    for file in files:
        try:
            yield from _read_file(file)
        except VcotError as error:
            yield error


def _read_file(path: Path) -> Iterator[Answer | VcotError]:
    if _is_log(path):
        if find_spec("inspect_ai") is None:
            raise VcotError(
                "is a log of Inspect AI", str(path), "Install it with `pip install 'vcot[inspect]'`"
            )
        from lift.grading.inspect_logs import read_log

        yield from read_log(path)
        return
    text = read_text(path, ANSWERS_BYTES).removeprefix("\ufeff")
    for item in _items(text, path) if _DOCUMENT.match(text) else _lines(text, path):
        try:
            yield item if isinstance(item, VcotError) else _answer(*item)
        except VcotError as error:
            yield error


def _is_log(path: Path) -> bool:
    if path.suffix != ".json" or not path.is_file():
        return path.suffix == ".eval"
    try:
        with path.open("rb") as file:
            head = file.read(200)
    except OSError:
        return False  # Reading it as answers says why.
    return head.lstrip().startswith(b"{") and b'"version"' in head and bool(re.search(rb'"eval"\s*:', head))


def _lines(text: str, path: Path) -> Iterator[tuple[Any, str] | VcotError]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                yield json.loads(line), f"{path}:{number}"
            except (ValueError, RecursionError) as error:
                yield _not_json(error, f"{path}:{number}")


def _items(text: str, path: Path) -> Iterator[tuple[Any, str] | VcotError]:
    """The items of an array. Arrays or objects may follow one another, as `cat` and `jq` leave them."""
    end = count = 0
    while start := _VALUE.search(text, end):
        try:
            value, end = json.JSONDecoder().raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            line = f":{error.lineno}:{error.colno}" if isinstance(error, json.JSONDecodeError) else ""
            yield _not_json(error, f"{path}{line}")
            return
        for item in value if isinstance(value, list) else [value]:
            count += 1
            yield item, f"{path}: item {count}"


def _not_json(error: Exception, place: str) -> ParseError:
    why = error.msg if isinstance(error, json.JSONDecodeError) else "too deep, or too long a number"
    return ParseError(f"is not JSON text ({why})", place, _FORM)


def _answer(item: Any, place: str) -> Answer:
    if not isinstance(item, dict):
        raise ParseError("is not a JSON object", place, _FORM)
    row, unread = _by_key(item, place)
    if absent := [f"`{key}`" for key in ("task_id", "answer") if key not in row]:
        others = f", but has {', '.join(map(repr, unread[:10]))}" if unread else ""
        raise ParseError(f"has no {' and no '.join(absent)}{others}", place, _FORM)
    if not isinstance(row["task_id"], str):
        raise ParseError("its `task_id` is not text", place, _FORM)
    sample = row.get("sample") or 0
    number = str(sample).removesuffix(".0")
    if not number.isdecimal() or len(number) > 18:
        raise ParseError(f"its `sample`, {sample!r}, is not a whole number", place, "Number samples from 0")
    model = UNNAMED_MODEL if row.get("model") in (None, "") else str(row["model"])
    if HALF_SURROGATE.search(model):  # Mending it could give two models one name.
        raise ParseError(f"its `model`, {model!r}, has half a surrogate pair", place, "Rename the model")
    judge = mended(str(row[JUDGE_KEY])) if row.get(JUDGE_KEY) else None
    text = _text(row["answer"], place)
    return Answer(row["task_id"].strip(), text, model, int(number), place, judge, unread)


def _by_key(item: dict[str, Any], place: str) -> tuple[dict[str, Any], tuple[str, ...]]:
    """The values under our spelling of each key, and the keys that are not ours."""
    letters = {key: re.sub(r"[\s_-]", "", key).lower() for key in item}
    is_named = any(letters[key] == "model" and item[key] not in (None, "") for key in item)
    known = _KEYS if is_named else _KEYS | dict.fromkeys(_MODEL_ALIASES, "model")
    spelled: dict[str, str] = {}
    for key, value in item.items():
        if (name := known.get(letters[key])) is None:
            continue
        # A table that was joined from two spellings has both, and one of them empty.
        if name not in spelled or item[spelled[name]] in (None, ""):
            spelled[name] = key
        elif value not in (None, "", item[spelled[name]]):
            raise ParseError(f"has both {spelled[name]!r} and {key!r}, which differ", place, "Keep one")
    unread = tuple(key for key in item if letters[key] not in known)
    return {name: item[key] for name, key in spelled.items()}, unread


def _text(value: Any, place: str) -> str | dict[str, str] | None:
    if value is None:
        return None
    if isinstance(value, str):
        return mended(value)
    if isinstance(value, dict) and all(isinstance(text, str) for text in value.values()):
        return {mended(path): mended(text) for path, text in value.items()}
    raise ParseError("its `answer` is neither text nor an object of texts by file", place, _FORM)
