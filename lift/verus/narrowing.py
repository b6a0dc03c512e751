"""The flags that have Verus check only some modules, or one function."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise

from lift.errors import VcotError
from lift.verus.diagnostics import Diagnostic

_TREE, _ALONE, _ROOT = "--verify-module", "--verify-only-module", "--verify-root"
_FUNCTION = "--verify-function"
_NOT_HERE = re.compile(r"could not find (module|function) (\S+) specified by --verify")


def narrowed(
    flags: Sequence[str], modules: Sequence[str] = (), function: str | None = None
) -> tuple[str, ...]:
    """Add the flags for some modules (`crate` is the root), or for one function of one."""
    if function and len(modules) > 1:
        raise VcotError("--function takes at most one --module", remedy="Name the module that holds it")
    added: list[str] = []
    for module in modules or (["crate"] if function else []):
        path = module.removeprefix("crate::")
        added += [_ROOT] if path == "crate" else [_ALONE if function else _TREE, path]
    return (*flags, *added, *([_FUNCTION, function] if function else []))


def only_modules(flags: Sequence[str], modules: Iterable[str]) -> tuple[str, ...]:
    """The flags, with whatever they narrowed to replaced by these modules without their children.

    The root module's path is empty.
    """
    rest, words = [], iter(flags)
    for flag in words:
        if flag in (_TREE, _ALONE, _FUNCTION):
            next(words, "")
        elif flag.partition("=")[0] not in (_TREE, _ALONE, _FUNCTION, _ROOT):
            rest.append(flag)
    return (*rest, *(word for path in modules for word in ([_ALONE, path] if path else [_ROOT])))


def not_found(errors: Iterable[Diagnostic]) -> tuple[str, str, list[str]] | None:
    """If Verus lacks what a flag names: "module" or "function", its path, and the modules inside it.

    Verus knows only the modules that have items of their own.
    """
    for error in errors:
        if match := _NOT_HERE.search(error.message):
            known = (line.removeprefix("- ") for line in error.message.splitlines())
            return match[1], match[2], [path for path in known if path.startswith(f"{match[2]}::")]
    return None


def with_children(flags: Sequence[str], module: str, children: Sequence[str]) -> tuple[str, ...] | None:
    """The flags with some modules in the place of the one around them. None if that is not asked for."""
    at = next((n for n, pair in enumerate(pairwise(flags)) if pair == (_TREE, module)), None)
    if at is None or not children:
        return None
    return (*narrowed(flags[:at], children), *flags[at + 2 :])


def for_crate(
    flags: Sequence[str], crate: str, crates: Collection[str], absent: Collection[str]
) -> tuple[str, ...] | None:
    """The flags for one crate; None if it lacks every module that they name. A path may name a crate."""
    rest, modules, is_narrowed = [], [], False
    words = iter(flags)
    for flag in words:
        if flag not in (_TREE, _ALONE):
            rest.append(flag)
            continue
        is_narrowed, path = True, next(words, "")
        head, _, tail = path.partition("::")
        if head == crate and not tail:
            modules.append([_ROOT] if flag == _ALONE else [])
        elif head == crate or head not in crates:
            path = tail if head in crates else path
            modules += [[flag, path]] * (path not in absent)
    if is_narrowed and not modules and _ROOT not in rest:
        return None
    return (*rest, *(() if [] in modules else (word for module in modules for word in module)))
