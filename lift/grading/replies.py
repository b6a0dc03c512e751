"""Find the completed files in an answer: bare, or among the code blocks of a model's reply."""

import re
from collections.abc import Iterator, Mapping

from lift.grading.rejection import Rejection
from lift.tasks.model import Task

_FENCE = re.compile(r"[ \t]*(`{3,}|~{3,})([^`]*)")
_PATH_LETTERS = r"[\w./-]"


def answered_files(task: Task, answer: str | Mapping[str, str]) -> dict[str, str]:
    """The text that an answer gives for each file. Of several versions of one, the last counts."""
    known = task.holed.files
    if not isinstance(answer, str):
        if unknown := sorted(answer.keys() - known.keys()):
            raise Rejection(f"the task has no file {unknown[0]}")
        return dict(answer)
    blocks = list(_code_blocks(answer.removeprefix("\ufeff")))
    versions: dict[str, list[str]] = {}
    for label, code in blocks or [("", answer)]:
        named = [key for key in known if _names(label, key)] if len(known) > 1 else []
        versions.setdefault(max(named, key=len, default=""), []).append(code)
    unnamed = versions.pop("", [])
    if unnamed and task.file not in versions and not (versions and task.dimension == "whole"):
        versions[task.file] = unnamed
    return {key: _whole_file(codes) for key, codes in versions.items()}


def _code_blocks(reply: str) -> Iterator[tuple[str, str]]:
    """Each block with the text that may name it: the line before, its info string and a first comment."""
    lines = reply.split("\n")
    index, before = 0, ""
    while index < len(lines):
        if opening := _FENCE.fullmatch(lines[index]):
            ends = (i for i in range(index + 1, len(lines)) if _closes(lines[i], opening[1]))
            end = next(ends, len(lines))  # A reply may be cut off before its last fence.
            code = lines[index + 1 : end]
            comment = code[0] if code and re.fullmatch(r"\s*//\s*(\w+:\s*)?\S+\s*", code[0]) else ""
            yield f"{before} {opening[2]} {comment}", "\n".join(code)
            index, before = end, ""
        elif lines[index].strip():
            before = lines[index]
        index += 1


def _closes(line: str, fence: str) -> bool:
    return line.strip().startswith(fence) and not line.strip().strip(fence[0])


def _names(label: str, key: str) -> bool:
    return re.search(rf"(?<!{_PATH_LETTERS})(\./)?{re.escape(key)}(?!\w)", label) is not None


def _whole_file(versions: list[str]) -> str:
    """A reply may also quote a few lines to explain them, or the command that checks them."""
    longest = max(map(len, versions))
    programs = [code for code in versions if re.search(r"\bverus\w*\s*!", code)]
    return programs[-1] if programs else next(code for code in versions if len(code) == longest)
