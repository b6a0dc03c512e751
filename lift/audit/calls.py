"""Which functions a function names, in its contract, its code or its proof."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from lift.audit.case import Case
from lift.checking.trust import Logged
from lift.smt.sexpr import write
from lift.verus.source import Source
from lift.verus.spans import LogSpan, log_span
from lift.verus.sst import Sst, span_of
from lift.verus.switches import lists

_FUNCTION = re.compile(r"\(\s*Fun\s+:path\s+([^\s()]+)")
_EXEC = re.compile(r":mode\s+Exec\s+:opaqueness")
_DATATYPE = re.compile(r"\(\s*Dt\s+Path\s+([^\s()]+)")


def closure(start: Iterable[str], following: Callable[[str], Iterable[str]]) -> list[str]:
    """All that can be reached from `start`, and `start` itself."""
    found, waiting = dict[str, None](), list(start)
    while waiting:
        if (path := waiting.pop()) not in found:
            found[path] = None
            waiting += following(path)
    return list(found)


def reached(case: Case, start: Iterable[str]) -> list[str]:
    """The functions that some lead to through those of the program, and those themselves."""
    return closure(start, lambda path: named_by(case, case.logged[path]) if path in case.logged else ())


def named_by(case: Case, function: Logged) -> list[str]:
    """A method of a trait counts as named with its trait, or with its type if a library may call it."""
    text = function.between("decl", "recommends_check")
    methods = (path for path, signs in _methods(case) if any(sign in text for sign in signs))
    named = dict.fromkeys([*_FUNCTION.findall(text), *methods])
    return [path for path in named if path != function.path or function.has("is_recursive")]


def with_definitions(text: str, sst: Sst) -> str:
    """A part of an SST log, with the functions that it leads to."""
    paths = closure(_FUNCTION.findall(text), lambda p: _FUNCTION.findall(sst.text(p)) if sst.has(p) else ())
    return "".join([text, *(sst.text(path) for path in paths if sst.has(path))])


@lru_cache(maxsize=2)
def _methods(case: Case) -> list[tuple[str, list[str]]]:
    found = []
    for path, logged in case.logged.items():
        if (signature := logged.sst.signature(path)) and signature.kind == "TraitMethodImpl":
            crate = path.partition("::")[0] + "::"
            types = (name for name in _DATATYPE.findall(logged.between("pars", "attrs")) if crate in name)
            is_foreign = logged.is_exec and not signature.trait.startswith(crate)
            found.append(
                (path, [f"{signature.trait}::{path.rpartition('::')[2]}", *(types if is_foreign else ())])
            )
    return found


def is_unchecked(case: Case, path: str) -> bool:
    """Whether it is a function of the program, and Verus does not prove its contract or that it ends."""
    if (logged := case.logged.get(path)) is None:
        return False
    is_declared = "TraitMethodDecl" in logged.between("kind", "mode")
    is_bodiless = logged.is_exec and not (is_declared or logged.has("has_body"))
    return path in case.unproved or is_bodiless or logged.may_not_end


def executed_by(function: Logged) -> list[str]:
    """The executable functions that a body names: in a call, as a trait's implementation, or as a value."""
    named = dict.fromkeys(_FUNCTION.findall(function.between("exec_proof_check", "recommends_check")))
    return [path for path in named if function.sst.has(path) and _EXEC.search(function.sst.text(path))]


def proved_elsewhere(case: Case, function: Logged) -> Iterator[tuple[LogSpan | None, str]]:
    """The claims of a function that `bit_vector` or `compute` proves, each with its text in the SST."""
    if function.has("bit_vector"):
        yield log_span(function.span), function.text
    for node in lists(function.sst.check(function.path, "exec_proof_check").get("body", [])):
        match node:
            case ["@", _, ["Stm", "AssertBitVector", *_]]:
                yield span_of(node), write(node)
            case ["@", _, ["Stm", "Assume", _]] if (found := case.locate(span_of(node))) and _computes(
                *found
            ):
                yield span_of(node), write(node)


def _computes(source: Source, offset: int) -> bool:
    """Whether an offset is in an `assert ... by (compute)`, which the SST shows as a mere assumption."""
    around = (statement for _, statement in source.trail(offset) if statement and statement.kind == "assert")
    groups = (node for statement in around for node in statement.nodes[2:] if node.text == "(")
    return any(word.text in ("compute", "compute_only") for group in groups for word in group.children)
