"""The `run` command: get a recipe's programs, and run its stages one after another in one folder."""

import hashlib
import shlex
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from os import PathLike, fspath
from pathlib import Path

from lift.errors import VcotError
from lift.pipeline.commands.audit import audit_inputs
from lift.pipeline.commands.explain import write_explanations
from lift.pipeline.commands.export import export_dataset
from lift.pipeline.commands.lift import lift_inputs
from lift.pipeline.commands.mask import mask_corpora
from lift.pipeline.commands.patching import patch_inputs, stabilizer, trimmer
from lift.pipeline.commands.record import VerusOptions, record_inputs
from lift.pipeline.commands.report import write_report
from lift.pipeline.commands.summary import Summary
from lift.pipeline.execution.runner import DEFAULT_RUNNER, Runner
from lift.pipeline.inputs.gathering import gather, named_again, upwards
from lift.pipeline.inputs.mask_subjects import Supply
from lift.pipeline.inputs.sources import Checkout, clone, open_source
from lift.pipeline.masking import MaskOptions
from lift.pipeline.recipes.recipe import PREPARING, Recipe, load_recipe, merged_recipes
from lift.pipeline.recipes.regenerate import regenerate_published
from lift.tasks.credit import Corpus
from lift.verus.inputs import Input, only_own_output, without_own_output
from lift.verus.narrowing import narrowed
from lift.verus.programs import MANIFEST
from lift.verus.references import absolute
from lift.verus.releases import UNTESTED
from lift.verus.runs import LOG_FOLDER, RUN_FILE


@dataclass(frozen=True)
class _Part:
    """A recipe's programs, and the folder that they are recorded and lifted into."""

    recipe: Recipe
    folder: Path
    corpus: Corpus
    notes: tuple[str, ...]
    out: Path


def run_recipe(
    recipe: str | PathLike[str],
    out: str | PathLike[str],
    *,
    source: str | PathLike[str] | None = None,
    sample: int | None = None,
    seed: int = 0,
    runner: Runner = DEFAULT_RUNNER,
    on_stage: Callable[[Summary], None] | None = None,
) -> tuple[Summary, ...]:
    """Run a built-in recipe or a TOML file, and return each stage's summary. One with no result is the last.

    `source` replaces the recipe's own with a folder, a tar archive or a git URL. `sample` keeps that many
    programs, chosen by `seed`. `on_stage` is given each summary as soon as there is one.
    """
    plan = load_recipe(fspath(recipe))
    if sample is not None:
        plan = replace(plan, sample=sample)
    if plan.sample is not None and "regenerate" in plan.stages:
        raise VcotError(
            "rebuilds a fixed set of tasks, and cannot be sampled", plan.name, "Leave out --sample"
        )
    given, folder = None if source is None else fspath(source), Path(out)
    if not plan.merge:
        parts = [_open(plan, given, folder)]
    else:
        parts = [
            _open(each, given and str(Path(given, each.name)), folder / "parts" / each.name)
            for each in merged_recipes(plan)
        ]
    words = ["vcot", "run", Path(recipe).name, *[f"--sample={sample}"] * (sample is not None)]
    command = shlex.join(words + [f"--seed={seed}"] * bool(seed))
    opening = tuple(note for part in parts for note in part.notes)
    summaries: list[Summary] = []
    with runner.session() as session:
        for summary in _stages(plan, parts, folder, seed, command, session):
            warned = {note for earlier in summaries for note in earlier.notes if note.startswith(UNTESTED)}
            notes = tuple(note for note in summary.notes if note not in warned)
            summaries.append(replace(summary, notes=notes if summaries else opening + notes))
            if on_stage:
                on_stage(summaries[-1])
            if not summary.done:
                break
    return tuple(summaries)


def _open(recipe: Recipe, source: str | None, out: Path) -> _Part:
    if source is not None:
        checkout = open_source(source, recipe.commit)
    elif recipe.git:
        checkout = clone(recipe.git, recipe.commit or "HEAD")
    else:
        checkout = open_source(str(recipe.home / Path(recipe.path).expanduser()), recipe.commit)
    notes: tuple[str, ...] = ()
    if source and recipe.commit and checkout.commit and not checkout.commit.startswith(recipe.commit):
        notes = (f"The recipe names commit {recipe.commit}, but {source} gave {checkout.commit}.",)
    origin = _origin(recipe, checkout, source)
    corpus = Corpus(recipe.name, origin, recipe.licence, recipe.git, checkout.commit or "", recipe.citation)
    return _Part(recipe, checkout.folder, corpus, notes, out)


def _origin(recipe: Recipe, checkout: Checkout, source: str | None) -> str:
    """Credit for a dataset's card. It is published, so it names no local folder."""
    if not recipe.git:
        return recipe.credit
    where = recipe.git if source is None or checkout.commit == recipe.commit else f"a copy of {recipe.git}"
    where += f" at {checkout.commit}" if checkout.commit else ""
    return f"{recipe.credit}, from {where}" if recipe.credit else where


def _stages(
    recipe: Recipe, parts: Sequence[_Part], out: Path, seed: int, command: str, runner: Runner
) -> Iterator[Summary]:
    supplies, failures = [], list[VcotError]()
    for part in parts:
        supplies.append((yield from _prepared(part, seed, failures, runner)))
    has_output = "lift" in recipe.stages
    for stage in (stage for stage in recipe.stages if stage not in PREPARING):
        options = dict(recipe.options.get(stage, {}))
        # What an earlier stage wrote has its flags inside.
        supply = Supply(Corpus(), [out]) if has_output else supplies[0]
        match stage:
            case "mask":
                share = options.pop("test_share", None)
                summary = mask_corpora(supplies, out, command, MaskOptions(**options), share, runner)
            case "regenerate":
                org = _paths(recipe, parts[0].folder)[0]
                paths = {path.stem: _inside(path, parts[0].folder) for path in org.glob("*.rs")}
                corpus = replace(supply.corpus, paths=paths)
                summary = regenerate_published(org, out, corpus, command, runner=runner, **options)
            case "export":
                summary = export_dataset(out, out / "export", **options)
            case "audit":
                summary = audit_inputs(supply.paths, out, runner=runner, flags=supply.flags, **options)
            case _:
                summary = write_report(out)
        yield replace(summary, failures=(*failures, *summary.failures))
        failures, has_output = [], True


def _prepared(
    part: _Part, seed: int, failures: list[VcotError], runner: Runner
) -> Generator[Summary, None, Supply]:
    """Run the stages up to `lift`. `failures` holds those that no summary has yet."""
    recipe, out = part.recipe, part.out
    if "regenerate" in recipe.stages:
        return Supply(part.corpus, ())
    items, unread = _inputs(recipe, part.folder, out, seed)
    failures += unread
    if unread and not items:
        yield Summary((*recipe.stages, "mask")[0], 0, failures=tuple(failures))
    corpus = replace(part.corpus, paths={item.name: _inside(item.path, part.folder) for item in items})
    verus = VerusOptions(recipe.flags, recipe.modules, recipe.function)
    for stage in (stage for stage in recipe.stages if stage in PREPARING):
        options = dict(recipe.options.get(stage, {}))
        match stage:
            case "trim" | "stabilize":
                if "z3" in options:
                    options["z3"] = [recipe.home / Path(path).expanduser() for path in options["z3"]]
                patcher = (trimmer if stage == "trim" else stabilizer)(**options)
                summary, items = patch_inputs(patcher, items, out, verus, runner)
            case "record":
                summary, items = record_inputs(items, out / "runs", verus, runner)
            case "explain":
                against = recipe.home / Path(options["against"]).expanduser() if options else None
                summary = write_explanations(items, out, verus, against)
            case _:
                summary = lift_inputs(items, (), out, verus, runner, **options)
        yield replace(summary, failures=(*failures, *summary.failures))
        failures.clear()
        verus = VerusOptions() if stage in ("record", "lift") else verus
    paths = [out] if "lift" in recipe.stages else [item.path for item in items]
    return Supply(corpus, paths, narrowed(verus.flags, verus.modules, verus.function))


def _inside(path: Path, top: Path) -> str:
    path, top = absolute(path), absolute(top)
    return path.relative_to(top).as_posix() if path.is_relative_to(top) and top.is_dir() else path.name


def _excluded(recipe: Recipe, top: Path) -> set[Path]:
    return {path for pattern in recipe.exclude for path in _matches(top, pattern)}


def _paths(recipe: Recipe, top: Path) -> list[Path]:
    excluded = _excluded(recipe, top)
    found = (path for pattern in recipe.inputs for path in _matches(top, pattern))
    paths = [path for path in found if excluded.isdisjoint((path, *path.parents))]
    if not paths:
        remedy = f"Give a source that is laid out like {recipe.git}" if recipe.git else "Check `inputs`"
        raise VcotError(f"nothing here matches {', '.join(recipe.inputs)}", str(top), remedy)
    return paths


def _matches(top: Path, pattern: str) -> list[Path]:
    try:
        return sorted(top.glob(pattern)) if Path(pattern).parts else [top]
    except ValueError as error:
        raise VcotError(f"is not a pattern ({error})", pattern, "Fix the recipe") from None


def _without_own_output(found: Sequence[Input], recipe: Recipe, top: Path) -> list[Input]:
    """Leave out what vcot wrote: a pattern is a search of the folder before its first wildcard."""
    wanted = set[Input]()
    for pattern in recipe.inputs:
        fixed = takewhile(lambda part: not set(part) & set("*?["), Path(pattern).parts)
        matches = set(map(absolute, _matches(top, pattern)))
        # A crate or a run may be named by a file in it.
        matches |= {path.parent for path in matches if path.name in (MANIFEST, RUN_FILE, LOG_FOLDER)}
        own = [item for item in found if not matches.isdisjoint(upwards(item.path))]
        wanted.update(without_own_output(own, top.joinpath(*fixed)))
    return [item for item in found if item in wanted]


def _inputs(recipe: Recipe, top: Path, out: Path, seed: int) -> tuple[list[Input], list[VcotError]]:
    found, failures = gather(
        _paths(recipe, top),
        without=[
            *_excluded(recipe, top),
            *(out / own for own in ("runs", "export", "trimmed", "stabilized")),
        ],
    )
    if found and (wanted := _without_own_output(found, recipe, top)) != found:
        found = named_again(wanted)
        failures += [] if found else [only_own_output(str(top))]
    renamed = {absolute(top / path): name for path, name in recipe.rename.items()}
    items = named_again(item for item in found if absolute(item.path) not in renamed) if renamed else found
    items += [replace(item, name=name) for item in found if (name := renamed.get(absolute(item.path)))]
    if len({item.name for item in items}) < len(items):
        raise VcotError("`rename` gives two programs one name", recipe.name, "Choose another name")
    if recipe.sample is not None:
        items.sort(key=lambda item: hashlib.sha256(f"{seed}:{item.name}".encode()).digest())
        del items[recipe.sample :]
    return sorted(items, key=lambda item: item.name), failures
