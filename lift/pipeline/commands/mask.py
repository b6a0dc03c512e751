"""`vcot mask`: programs in, a dataset out."""

from collections.abc import Iterator, Sequence
from functools import partial
from os import PathLike
from pathlib import Path

from lift.errors import VcotError
from lift.files import output
from lift.pipeline.commands.record import verus_versions
from lift.pipeline.commands.summary import Summary
from lift.pipeline.execution.runner import DEFAULT_RUNNER, Runner
from lift.pipeline.inputs.gathering import gather
from lift.pipeline.inputs.reading import Named, read_input, with_flags
from lift.pipeline.lifting.manifest import count_lifted, lift_output_at, lifted_paths, read_lifted
from lift.tasks.card import About
from lift.tasks.masking import DUPLICATE, FAILED, UNDECIDED, LeftOut, Masked, Subject, fingerprint, mask
from lift.tasks.writer import dataset_writer
from lift.verus.inputs import Input
from lift.verus.narrowing import narrowed
from lift.verus.releases import untested

_Found = tuple[Named, Subject | VcotError]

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
    lifts = list(dict.fromkeys(top.resolve() for path in paths if (top := lift_output_at(path))))
    found, failures = gather([path for path in paths if not lift_output_at(path)])
    place = ", ".join(map(str, paths))
    total = len(found) + sum(map(count_lifted, lifts))
    if not total:
        empty = VcotError("there is no program to mask", place, "Give programs, or what `vcot lift` wrote")
        return Summary("mask", 0, failures=tuple(failures) or (empty,))
    tools = verus_versions() if verify else None
    checks = tools is not None
    stage = partial(mask, seed=seed, verify=checks, whole=whole)
    subjects = _named_once(_subjects(lifts, found, narrowed(flags, modules, function), failures))
    about = About(origin, licence, _METHOD + (_CHECKED if checks else _UNCHECKED))
    with output(folder, "mask") as files, dataset_writer(files, about, test_share, seed) as dataset:
        seen: set[str] = set()
        for named, result in runner.map(
            stage, subjects, label="mask", total=total, tools=tools, keep=_is_sure
        ):
            if isinstance(result, VcotError):
                failures.append(named.placed(result))
                dataset.leave_out(LeftOut(named.program, None, FAILED))
                continue
            for task in result.tasks:
                if (key := fingerprint(task)) in seen:
                    dataset.leave_out(LeftOut(named.program, task.task_id, DUPLICATE))
                else:
                    seen.add(key)
                    dataset.add(task)
            for left in result.left_out:
                dataset.leave_out(left)
    if not dataset.counts:
        remedy = "Give programs with invariants, assertions or lemmas, or run `vcot lift` on them first"
        nothing = failures or [VcotError("no task is worth solving", place, remedy)]
        return Summary("mask", 0, dataset.figures(), tuple(nothing))
    notes = untested(tools[:1] if tools else ()) + dataset.notes()
    if not checks:
        notes += ("Verus did not run, so tasks that may be left empty are kept and `needs_answer` is null.",)
    outputs = (folder / "data", folder / dataset.card_name)
    return Summary("mask", len(dataset.programs), dataset.figures(), tuple(failures), outputs, notes)


def _subjects(
    lifts: list[Path], found: list[Input], flags: tuple[str, ...], failures: list[VcotError]
) -> Iterator[_Found]:
    for folder in lifts:
        for done in read_lifted(folder, failures):
            paths = {key: str(folder / path) for key, path in lifted_paths(done.lifted).items()}
            program = with_flags(done.lifted, flags)
            subject = Subject(program, tuple(done.steps), done.verus_version, done.z3_version)
            yield Named(done.name, paths), subject
    for item in found:
        try:
            program, run = read_input(item, flags)
        except VcotError as error:
            yield Named(item.name), error
        else:
            versions = (run.verus_version, run.z3_version) if run else ()
            yield Named.of(item, program), Subject(program, (), *versions)


def _named_once(subjects: Iterator[_Found]) -> Iterator[_Found]:
    problem, remedy = "another input has a program of this name", "Rename one, or lift them together"
    seen = set()
    for named, subject in subjects:
        name = named.program
        yield (Named(name), VcotError(problem, name, remedy)) if name in seen else (named, subject)
        seen.add(name)


def _is_sure(masked: Masked) -> bool:
    return all(left.reason != UNDECIDED for left in masked.left_out)
