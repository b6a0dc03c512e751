"""Choose the code that an answer gives for each file: the whole file, some of its items, or bare fills."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from lift.errors import ParseError
from lift.grading.markdown import Block, bare, fenced, said
from lift.grading.rejection import Rejection
from lift.tasks.model import Task
from lift.verus.source import parse, parsed, tokenize

_PATH_LETTERS = r"[\w./-]"
_DEFINED = re.compile(r"//.*|\bfn\s+(\w+)\s*[(<]")
_VERUS = re.compile(r"^[^/\n]*\bverus\w*\s*!\s*[{(\[]", re.MULTILINE)
_NOT_CODE = re.compile(r"\s*(\$ |verus\w* [^!]|cargo |error\b|warning\b|verification results)")


@dataclass(frozen=True)
class Code:
    """What an answer gives for one file. Each line of `items` has the number that it has in the answer."""

    items: str = ""
    fills: Sequence[Block] = ()


def answered_files(task: Task, answer: str | Mapping[str, str]) -> dict[str, Code]:
    known = task.holed.files
    versions: dict[str, list[Block]] = {}
    if isinstance(answer, str):
        for block in _blocks(task, said(answer)):
            named = [key for key in known if _names(block.label, key)] if len(known) > 1 else []
            versions.setdefault(max(named, key=len, default=""), []).append(block)
        unnamed = versions.pop("", [])
        if unnamed and task.file not in versions and not (versions and task.dimension == "whole"):
            versions[task.file] = unnamed
    elif unknown := sorted(answer.keys() - known.keys()):
        raise Rejection(f"the task has no file {unknown[0]}")
    else:
        versions = {key: [Block(text)] for key, text in answer.items() if text.strip() or not known[key]}
    found = {key: code for key, own in versions.items() if (code := _code(task, key, own)) != Code()}
    if not found:
        raise Rejection("the reply holds no code", "no answer")
    return found


def _blocks(task: Task, text: str) -> list[Block]:
    """A program that holds a fence in a comment cuts its own block short, and is whole only as bare text."""
    blocks = list(fenced(text))
    is_cut = any(block.code.count("/*") > block.code.count("*/") for block in blocks)
    if (not is_cut and any(_is_whole(task, task.file, block) for block in blocks)) or not (
        plain := bare(text)
    ):
        return blocks
    with suppress(ParseError):
        if blocks and _is_whole(task, task.file, plain) and tokenize(plain.code):
            return [plain]
    return blocks or [plain]


def _names(label: str, key: str) -> bool:
    return re.search(rf"(?<!{_PATH_LETTERS})(\./)?{re.escape(key)}(?!\w)", label) is not None


def _code(task: Task, file: str, blocks: Sequence[Block]) -> Code:
    """Take the last whole file and the functions that follow it or, with none, the last of each piece."""
    if not file.endswith(".rs"):
        return Code(blocks[-1].code)
    blocks = [b for b in blocks if b.code.split() != task.holed.files[file].split()] or blocks
    for whole in [block for block in blocks if _is_whole(task, file, block)][-1:]:
        words, text = set(re.findall(r"\w+", whole.code)), "\n" * (whole.line - 1) + whole.code + "\n"
        after = (b for b in blocks if b.line > whole.line and set() < _defined(b.code) <= words)
        return Code(_joined([b for b in after if "..." not in b.code and _is_items(b.code, False)], text))
    own = _functions(task, file)
    items: list[Block] = []
    fills: list[Block] = []
    later: set[str] = set()
    for block in reversed(blocks):
        names = _defined(block.code)
        if names & own or _VERUS.search(block.code) or _is_items(block.code, bool(names)):
            items += [block] * bool(names - later or not (names or _VERUS.search(block.code)))
            later |= names if "{" in block.code else set()
        elif not _NOT_CODE.match(block.code):
            fills.append(block)
    return Code(_joined(items[::-1]), tuple(fills[::-1]))


def _joined(blocks: Sequence[Block], before: str = "") -> str:
    pieces, line = [before], before.count("\n") + 1
    for block in blocks:
        code = block.code if _VERUS.search(block.code) else f"verus! {{ {block.code}\n}}"
        pieces += ["\n" * (gap := max(block.line - line, 0)), code]
        line += gap + code.count("\n")
    return "".join(pieces)


def _defined(code: str) -> set[str]:
    return set(_DEFINED.findall(code)) - {""}


def _functions(task: Task, file: str) -> set[str]:
    names = {function.name for function in parsed(task.solved.files[file], file).functions}
    return names & _defined(task.holed.files[file])


def _is_whole(task: Task, file: str, block: Block) -> bool:
    is_framed = _VERUS.search(block.code) or not _VERUS.search(task.solved.files[file])
    wanted = _functions(task, file) - {"main"} or _functions(task, file)
    return bool(is_framed) and wanted <= _defined(block.code)


def _is_items(code: str, if_broken: bool) -> bool:
    """Whether it has only what stands outside a function, such as a new lemma."""
    try:
        source = parse(code)
    except ParseError:
        return if_broken
    items = [item for item in source.items if item.kind != "macro" and item.nodes[0].text != "broadcast"]
    items += [item for item in source.items if item.kind == "fn"]
    return bool(items) and all(any(i.start <= node.start < i.end for i in items) for node in source.tokens)
