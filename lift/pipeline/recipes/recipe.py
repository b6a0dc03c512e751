"""Reads a recipe: where the programs are, and which stages to run on them."""

import difflib
import tomllib
import typing
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from importlib import resources
from pathlib import Path
from typing import Any

from lift import limits
from lift.detail import Detail
from lift.errors import ParseError, VcotError
from lift.files import read_text

STAGE_OPTIONS: Mapping[str, Mapping[str, object]] = {
    "trim": {"keep_explicit": bool},
    "stabilize": {"z3": list[str], "seeds": int},
    "record": {},
    "explain": {"against": str},
    "lift": {"verify": bool, "detail": typing.get_args(Detail), "certificates": bool},
    "mask": {
        "seed": int,
        "verify": bool,
        "whole": bool,
        "test_share": float,
        "prompt_limit": int,
        "audit": bool,
        "keep_weak": bool,
        "run": bool,
    },
    "regenerate": {"fixed": bool, "seed": int, "test_share": float},
    "export": {"format": ("files", "chat")},
    "audit": {"verify": bool, "thorough": bool},
    "report": {},
}
"""The stages in the order in which they run, each with the type or the choices of each of its options."""

PREPARING = ("trim", "stabilize", "record", "explain", "lift")
"""Those that work on a recipe's programs, which each takes from the one before."""

_TEXTS = ("description", "path", "git", "commit", "licence", "credit", "citation", "function", "show")
_LISTS = ("stages", "inputs", "exclude", "flags", "modules", "merge")
_KEYS: Mapping[str, object] = {
    **dict.fromkeys(_TEXTS, str),
    **dict.fromkeys(_LISTS, list[str]),
    "rename": dict[str, str],
    "sample": int,
    "samples": dict,
    **dict.fromkeys(STAGE_OPTIONS, dict),
}
_WORDS: Mapping[object, str] = {
    str: "a string",
    bool: "true or false",
    int: "a whole number, 0 or more",
    float: "a number from 0 to 1",
    dict: "a table",
    list[str]: "a list of strings",
    dict[str, str]: "a table of strings",
}


@dataclass(frozen=True)
class Recipe:
    """A checked recipe. `path` is relative to `home`; `inputs`, `exclude` and `rename` to the source."""

    name: str
    home: Path
    description: str = ""
    path: str = ""
    git: str = ""
    commit: str = ""
    licence: str = ""
    credit: str = ""
    citation: str = ""
    show: str = ""
    stages: tuple[str, ...] = ("lift", "mask", "report")
    inputs: tuple[str, ...] = (".",)
    exclude: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    modules: tuple[str, ...] = ()
    function: str | None = None
    rename: Mapping[str, str] = field(default_factory=dict)
    sample: int | None = None
    #: Other recipes, whose programs make one dataset; and how many to take of each.
    merge: tuple[str, ...] = ()
    samples: Mapping[str, int] = field(default_factory=dict)
    options: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)


def built_in() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_assets("lift.pipelines").glob("*.toml"))}


def load_recipe(name: str) -> Recipe:
    """Read a built-in recipe by its name, or a TOML file by its path."""
    known = built_in()
    if name in known:
        return parse_recipe(read_text(known[name]), known[name], _assets("lift.data"))
    path = Path(name)
    if not path.is_file():
        raise VcotError("no such recipe", name, f"Give a TOML file, or one of: {', '.join(known)}")
    return parse_recipe(read_text(path, limits.RECIPE_BYTES), path, path.parent)


def merged_recipes(recipe: Recipe) -> list[Recipe]:
    """Each with only the stages that come before `mask`."""
    parts: list[Recipe] = []
    for name in recipe.merge:
        part = load_recipe(name if name in built_in() else str(recipe.home / name))
        if part.merge or "regenerate" in part.stages or part.name in (other.name for other in parts):
            remedy = "Name each recipe once, and none that has `merge` or `regenerate`"
            raise ParseError(f"{name} cannot be merged", recipe.name, remedy)
        sample = recipe.sample if recipe.sample is not None else recipe.samples.get(name, part.sample)
        stages = tuple(stage for stage in part.stages if stage in PREPARING)
        parts.append(replace(part, stages=stages, sample=sample))
    return parts


def parse_recipe(text: str, path: Path, home: Path) -> Recipe:
    place = str(path)
    try:
        table = tomllib.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise ParseError(f"is not valid TOML ({error})", place, "Fix the recipe") from None
    _check(table, _KEYS, "", place)
    options = {stage: table.pop(stage) for stage in STAGE_OPTIONS if stage in table}
    for stage, given in options.items():
        _check(given, STAGE_OPTIONS[stage], f"{stage}.", place)
    table |= {key: tuple(table[key]) for key in _LISTS if key in table}
    recipe = Recipe(path.stem, home, options=options, **table)
    if sum(map(bool, (recipe.path, recipe.git, recipe.merge))) != 1:
        remedy = 'Set one of path = "FOLDER", git = "URL" and merge = ["RECIPE", ...]'
        raise ParseError("needs exactly one source", place, remedy)
    _check(recipe.samples, dict.fromkeys(recipe.merge, int), "samples.", place)
    if recipe.merge:
        recipe = replace(recipe, stages=table.get("stages", ("mask", "report")))
        if unused := sorted(table.keys() - {"description", "merge", "stages", "sample", "samples"}):
            raise ParseError(
                f"`{unused[0]}` has no effect beside `merge`", place, "Set it in a merged recipe"
            )
        if recipe.stages[:1] != ("mask",) or "regenerate" in recipe.stages:
            raise ParseError("a merge starts with `mask`", place, "The merged recipes record and lift")
    _check_stages(recipe, place)
    for pattern in (*recipe.inputs, *recipe.exclude, *recipe.rename.values()):
        if not pattern or pattern.startswith("/") or ".." in Path(pattern).parts:
            raise ParseError(f"{pattern!r} is not a path inside the source", place, "Make it relative")
    return recipe


def _check_stages(recipe: Recipe, place: str) -> None:
    stages = recipe.stages
    for stage in stages:
        if stage not in STAGE_OPTIONS:
            raise ParseError(f"there is no stage {stage!r}", place, _suggestion(stage, STAGE_OPTIONS))
    if not stages or stages != tuple(stage for stage in STAGE_OPTIONS if stage in stages):
        remedy = f"List each at most once, in this order: {', '.join(STAGE_OPTIONS)}"
        raise ParseError("its stages are missing, repeated or out of order", place, remedy)
    for stage in recipe.options:
        if stage not in stages:
            raise ParseError(f"[{stage}] would have no effect", place, f"Add {stage!r} to `stages`")


def _check(table: Mapping[str, Any], kinds: Mapping[str, object], prefix: str, place: str) -> None:
    for key, value in table.items():
        if key not in kinds:
            raise ParseError(f"there is no setting `{prefix}{key}`", place, _suggestion(key, kinds))
        kind = kinds[key]
        if not _fits(value, kind):
            wanted = " or ".join(map(repr, kind)) if isinstance(kind, tuple) else _WORDS[kind]
            raise ParseError(f"`{prefix}{key}` cannot be {value!r}", place, f"Make it {wanted}")


def _fits(value: Any, kind: object) -> bool:
    if isinstance(kind, tuple):
        return value in kind
    if container := typing.get_origin(kind):
        parts = value.values() if isinstance(value, dict) else value
        return type(value) is container and all(isinstance(part, str) for part in parts)
    if kind is float:
        return type(value) in (int, float) and 0 <= value <= 1
    return type(value) is kind and (kind is not int or value >= 0)


def _suggestion(word: str, known: Iterable[str]) -> str:
    names = list(known)
    if close := difflib.get_close_matches(word, names, 1):
        return f"Did you mean `{close[0]}`?"
    return f"Choose from: {', '.join(names)}" if names else "Remove it"


def _assets(package: str) -> Path:
    return Path(str(resources.files(package)))
