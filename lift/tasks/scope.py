"""The functions that Verus checks under a program's flags. A hole anywhere else would test nothing."""

import tomllib
from collections.abc import Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import pairwise
from pathlib import PurePosixPath

from lift.verus.programs import MANIFEST, Program
from lift.verus.source import Function, Source


def checked_functions(program: Program, sources: Mapping[str, Source]) -> set[Function]:
    words = [word for flag in program.flags for word in flag.split("=", 1)]

    def modules(flag: str) -> list[tuple[str, ...]]:
        return [tuple(value.split("::")) for key, value in pairwise(words) if key == flag]

    trees = modules("--verify-module")
    alone = modules("--verify-only-module") + [()] * ("--verify-root" in words)
    functions = set()
    for file, source in sources.items():
        own, crate = module_of(program, file), crate_of(program, file)
        for function in source.functions:
            paths = (own + function.module, crate + own + function.module)
            is_named = any(path in alone or any(path[: len(t)] == t for t in trees) for path in paths)
            if is_named or not (trees or alone):
                functions.add(function)
    for key, pattern in pairwise(words):
        if key == "--verify-function":
            # Verus falls back on a part of a name.
            exact = {function for function in functions if fnmatchcase(_name(function), pattern)}
            return exact or {function for function in functions if pattern in _name(function)}
    return functions


def _name(function: Function) -> str:
    if function.owner is None:
        return function.name
    owner = function.owner.trait if function.owner.kind == "trait" else function.owner.self_type
    return f"{str(owner).partition('<')[0]}::{function.name}"


def crate_of(program: Program, file: str) -> tuple[str, ...]:
    """In a Cargo workspace, a module's path may start with the name of its crate."""
    for key in (str(folder / MANIFEST) for folder in PurePosixPath(file).parents):
        with suppress(tomllib.TOMLDecodeError):  # Cargo reports that.
            match tomllib.loads(program.files.get(key, "").removeprefix("\ufeff")):
                case {"lib": {"name": str(name)}} | {"package": {"name": str(name)}}:
                    return (name.replace("-", "_"),)
    return ()


def module_of(program: Program, file: str) -> tuple[str, ...]:
    """A file's module, by Rust's usual layout."""
    parts = PurePosixPath(file).with_suffix("").parts
    if not program.is_cargo:
        parts = () if file == program.root else parts[len(PurePosixPath(program.root).parts) - 1 :]
    elif "src" in parts:
        parts = parts[parts.index("src") + 1 :]
    return parts[:-1] if parts in (("lib",), ("main",)) or parts[-1:] == ("mod",) else parts
