"""The text that a finding is about, and a fingerprint of it that layout and moved lines do not change."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from lift.audit.case import Case
from lift.audit.findings import Finding, Place, one_line
from lift.checking.spelling import qualified, spelling_of
from lift.errors import VcotError
from lift.tasks.steps import flat_tokens, tokens_between
from lift.verus.source import Function, Source

_DEFINING_ITEMS = ("const", "static", "macro_rules")


def identified(case: Case, finding: Finding, is_about_contract: bool) -> Finding:
    """Fill in a finding's line of code and its fingerprint.

    Unless its check has said what it is about, that is all that stands around its place.
    """
    place = finding.place
    lines = case.program.files.get(place.file, "").split("\n") if place.line and not place.task_id else []
    code = next(iter(lines[(place.line or 1) - 1 :]), None)
    code = code and one_line(code.removeprefix("\ufeff"))
    texts = finding.about or around(case, place, with_body=not is_about_contract)
    position = None if finding.about else _words_before(case, place)
    content = json.dumps([position, *map(_words, texts)])
    return replace(
        finding,
        about=(),
        code=code,
        fingerprint=hashlib.sha256(content.encode()).hexdigest()[:32],
        is_all_in_code=bool(code) and all(" ".join(text.split()) in (code or "") for text in texts),
    )


def around(case: Case, place: Place, with_body: bool = True) -> tuple[str, ...]:
    """Return the text of the task, the function or the item at a place; failing these, of the file.

    A method of a trait comes with its declaration, which has its contract.
    """
    if task := next((task for task in case.subject.tasks if task.task_id == place.task_id), None):
        files = sorted({task.file, *(hole.file for hole in task.holes)})
        return tuple(program.files[file] for program in (task.holed, task.solved) for file in files)
    source, offset = case.sources.get(place.file), place.offset
    if source and offset is not None:
        function = source.function_at(offset)
        if function and function not in source.templates:  # Its macro's calls supply the rest of that.
            own = source[function] if with_body else stated(source, function)
            return own, *_declarations(case, function)
        items = [item for item in source.items if item.start <= offset < item.end]
        if items and not function:
            return (source[items[-1]],)
    # What a macro of this file writes may belong to a function of another.
    namesakes = (
        each[function] for each, function in case.functions() if qualified(function) == place.function
    )
    return case.program.files.get(place.file, ""), *namesakes


def stated(source: Source, function: Function) -> str:
    """Return a function without its body, unless it is a spec function, whose body is what it states."""
    has_proof = function.body and function.mode != "spec"
    return source.text[function.start : function.body.start if function.body and has_proof else function.end]


def with_definitions(case: Case, texts: Iterable[str]) -> tuple[str, ...]:
    """Add the program's spec functions, constants and macros that the texts name, and those that these do."""
    texts, definitions = tuple(texts), _definitions(case)
    found, waiting = set(texts), list(texts)
    while waiting:
        named = {text for word in set(_words(waiting.pop())) for text in definitions.get(word, ())}
        waiting += named - found
        found |= named
    return (*texts, *sorted(found.difference(texts), key=_words))


@lru_cache(maxsize=1)
def _definitions(case: Case) -> dict[str, list[str]]:
    found = defaultdict[str, list[str]](list)
    for source in case.sources.values():
        for function in (function for function in source.functions if function.mode == "spec"):
            found[function.name].append(source[function])
        for item in (item for item in source.items if item.kind in _DEFINING_ITEMS and item.name != "_"):
            found[item.name].append(source[item])
    return dict(found)


def _declarations(case: Case, method: Function) -> list[str]:
    if not (method.owner and method.owner.kind == "impl" and method.owner.trait):
        return []
    declared = (
        stated(source, function)
        for source, function in case.functions()
        if function.name == method.name and function.owner and function.owner.kind == "trait"
    )
    return sorted(declared, key=_words)


def _words_before(case: Case, place: Place) -> int | None:
    """Count the names and literals of a function before a place in it, to tell its findings apart."""
    source = case.sources.get(place.file)
    function = source.function_at(place.offset) if source and place.offset is not None else None
    if not source or not function or place.offset is None:
        return None
    before = tokens_between(source, function.start, place.offset)
    return sum(token.kind != "punct" for token in flat_tokens(source)[before.start : before.stop])


@lru_cache(maxsize=1024)
def _words(text: str) -> tuple[str, ...]:
    """Return the tokens of a text, or its words if its brackets or quotes do not balance."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    try:
        return spelling_of(text)
    except VcotError:
        return tuple(text.split())
