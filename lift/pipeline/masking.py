"""`vcot mask`: programs in, a dataset out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path

from lift.errors import VcotError
from lift.files import output
from lift.pipeline.gathering import gather
from lift.pipeline.manifest import count_lifted, is_lift_output, read_lifted
from lift.pipeline.runner import DEFAULT_RUNNER, Runner
from lift.pipeline.summary import Summary
from lift.tasks.card import About
from lift.tasks.masking import DUPLICATE, UNDECIDED, LeftOut, Masked, Subject, fingerprint, mask
from lift.tasks.writer import dataset_writer
from lift.verus.inputs import Input, read_program
from lift.verus.record import narrowed
from lift.verus.runs import load_run
from lift.verus.toolchain import find_toolchain, has_verus

_METHOD = "Each removes blocks of a proof. None repeats another or shows its answer in a comment or a copy."
_CHECKED = " Verus confirmed that none can be left empty."
_UNCHECKED = " Verus did not check whether they can be left empty, so `needs_answer` is null."


def mask_programs(
    inputs: Sequence[str | PathLike[str]],
    out: str | PathLike[str],
    *,
    seed: int = 0,
    verify: bool = True,
    whole: bool = False,
    test_share: float | None = None,
    flags: Sequence[str] = (),
    modules: Sequence[str] = (),
    function: str | None = None,
    origin: str = "",
    licence: str = "",
    runner: Runner = DEFAULT_RUNNER,
) -> Summary:
    """Cut tasks from Verus programs, or from what `lift_programs` wrote, into a Hugging Face dataset.

    With `verify` and a Verus, tasks that need no answer are left out. `whole` adds the `proof` and
    `codeproof` tasks for single files too. With `test_share`, about that share of the programs form the
    test split and the rest the train split. `origin` and `licence` credit the programs.
    """
    folder, paths = Path(out), [Path(path) for path in inputs]
    lifts = list(dict.fromkeys(top.resolve() for path in paths if (top := _lift_output(path))))
    found, failures = gather([path for path in paths if not _lift_output(path)])
    total = len(found) + sum(map(count_lifted, lifts))
    if not total:
        return Summary("mask", 0, failures=tuple(failures) or (VcotError("there is no program to mask"),))
    checks = verify and has_verus()
    tools = (find_toolchain().verus_version, find_toolchain().z3_version) if checks else None
    stage = partial(mask, seed=seed, verify=checks, whole=whole)
    subjects = _named_once(_subjects(lifts, found, narrowed(flags, modules, function), failures))
    about = About(origin, licence, _METHOD + (_CHECKED if checks else _UNCHECKED))
    with output(folder, "mask") as files, dataset_writer(files, about, test_share, seed) as dataset:
        seen: set[str] = set()
        for name, result in runner.map(
            stage, subjects, label="mask", total=total, tools=tools, keep=_is_sure
        ):
            if isinstance(result, VcotError):
                failures.append(result)
                dataset.leave_out(LeftOut(name, None, "could not be masked"))
                continue
            for task in result.tasks:
                if (key := fingerprint(task)) in seen:
                    dataset.leave_out(LeftOut(name, task.task_id, DUPLICATE))
                else:
                    seen.add(key)
                    dataset.add(task)
            for left in result.left_out:
                dataset.leave_out(left)
    if not dataset.counts:
        remedy = "Give programs with invariants, assertions or lemmas, or run `vcot lift` on them first"
        nothing = failures or [VcotError("no task is worth solving", ", ".join(map(str, paths)), remedy)]
        return Summary("mask", 0, dataset.figures(), tuple(nothing))
    notes = dataset.notes()
    if not checks:
        notes += ("Verus did not run, so tasks that may be left empty are kept and `needs_answer` is null.",)
    outputs = (folder / "data", folder / dataset.card_name)
    return Summary("mask", len(dataset.programs), dataset.figures(), tuple(failures), outputs, notes)


def _lift_output(path: Path) -> Path | None:
    """The output of `vcot lift` that a path stands for: that folder, or the `lifted` in it."""
    top = path.parent if path.name == "lifted" and not is_lift_output(path) else path
    return top if is_lift_output(top) else None


def _subjects(
    lifts: list[Path], found: list[Input], flags: tuple[str, ...], failures: list[VcotError]
) -> Iterator[tuple[str, Subject | VcotError]]:
    for folder in lifts:
        for done in read_lifted(folder, failures):
            program = replace(done.lifted, flags=done.lifted.flags + flags)
            yield done.name, Subject(program, tuple(done.steps), done.verus_version, done.z3_version)
    for item in found:
        try:
            yield item.name, _subject(item, flags)
        except VcotError as error:
            yield item.name, error


def _subject(item: Input, flags: tuple[str, ...]) -> Subject:
    if item.kind != "run":
        return Subject(read_program(item, flags))
    run = load_run(item.path, item.name)
    return Subject(
        replace(run.program, flags=run.program.flags + flags), (), run.verus_version, run.z3_version
    )


def _named_once(
    subjects: Iterator[tuple[str, Subject | VcotError]],
) -> Iterator[tuple[str, Subject | VcotError]]:
    counts: Counter[str] = Counter()
    for name, subject in subjects:
        counts[name] += 1
        clash = VcotError(
            "another input has a program of this name", name, "Rename one, or lift them together"
        )
        yield name, subject if counts[name] == 1 else clash


def _is_sure(masked: Masked) -> bool:
    return all(left.reason != UNDECIDED for left in masked.left_out)
