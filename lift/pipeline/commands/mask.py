"""`vcot mask`: programs in, a dataset out."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from os import PathLike
from pathlib import Path

from lift.errors import VcotError
from lift.files import output
from lift.limits import PROMPT_CHARACTERS
from lift.pipeline.commands.record import verus_versions
from lift.pipeline.commands.summary import MAY_BE_FALSE, Summary
from lift.pipeline.execution.runner import DEFAULT_RUNNER, Runner
from lift.pipeline.inputs.mask_subjects import Supply
from lift.pipeline.inputs.reading import Named
from lift.pipeline.masking import MaskOptions, masked
from lift.tasks.credit import About, Corpus
from lift.tasks.groups import Groups, Splits
from lift.tasks.masking import DUPLICATE, FAILED, UNDECIDED, LeftOut, Masked, Subject
from lift.tasks.repeats import fingerprint, structure
from lift.tasks.writer import dataset_writer
from lift.verus.narrowing import narrowed
from lift.verus.references import absolute
from lift.verus.releases import untested

_METHOD = "Each removes blocks of a proof. None repeats another, and no prompt shows its answer."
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
    url: str = "",
    commit: str = "",
    citation: str = "",
    prompt_limit: int = PROMPT_CHARACTERS,
    audit: bool = True,
    keep_weak: bool = False,
    run: bool = True,
    runner: Runner = DEFAULT_RUNNER,
) -> Summary:
    """Cut tasks from Verus programs, or from what `lift_programs` wrote, into a Hugging Face dataset.

    With `verify` and a Verus, tasks that need no answer are left out. `whole` adds the `proof` and
    `codeproof` tasks for single files too. With `test_share`, about that share of the groups form the test
    split and the rest the train split. `origin` to `citation` credit the programs.
    """
    paths = [Path(path) for path in inputs]
    options = MaskOptions(seed, verify, whole, prompt_limit, audit, keep_weak, run)
    credit = {"origin": origin, "licence": licence, "url": url, "commit": commit, "citation": citation}
    words = ["vcot", "mask", *(absolute(path).name for path in paths)]
    words += [f"--verus-flag={flag}" for flag in flags] + [f"--module={module}" for module in modules]
    changed = {key: value for key, value in asdict(options).items() if value != getattr(MaskOptions, key)}
    for key, value in {**changed, "test_share": test_share, "function": function, **credit}.items():
        flag = key.replace("_", "-")
        if value not in (None, ""):
            words.append(f"--{'no-' * (not value)}{flag}" if isinstance(value, bool) else f"--{flag}={value}")
    corpus = Corpus("", origin, licence, url, commit, citation)
    supply = Supply(corpus, paths, narrowed(flags, modules, function))
    return mask_corpora([supply], Path(out), shlex.join(words), options, test_share, runner)


def mask_corpora(
    supplies: Sequence[Supply],
    folder: Path,
    command: str,
    options: MaskOptions,
    test_share: float | None,
    runner: Runner,
) -> Summary:
    """Among several corpora, a task also repeats one that differs from it only in its names."""
    place = ", ".join(str(path) for supply in supplies for path in supply.paths)
    failures: list[VcotError] = []
    first = (subject.program for _, subject in _subjects(supplies, []) if isinstance(subject, Subject))
    splits = Splits(Groups(first), test_share, options.seed)
    if not (total := sum(supply.count for supply in supplies)):
        empty = VcotError("there is no program to mask", place, "Give programs, or what `vcot lift` wrote")
        return Summary("mask", 0, failures=tuple(e for each in supplies for e in each.found[1]) or (empty,))
    tools = verus_versions() if options.verify else None
    checks = tools is not None
    stage = partial(masked, options=replace(options, verify=checks))
    about = About([each.corpus for each in supplies], _METHOD + (_CHECKED if checks else _UNCHECKED), command)
    has_failing = False
    key_of = structure if len(supplies) > 1 else fingerprint
    with output(folder, "mask") as files, dataset_writer(files, about, splits) as dataset:
        seen: set[str] = set()
        for (named, corpus), result in runner.run(
            stage, _subjects(supplies, failures), label="mask", total=total, tools=tools, keep=_is_sure
        ):
            if isinstance(result, VcotError):
                failures.append(named.placed(result))
                dataset.leave_out(LeftOut(named.program, None, FAILED))
                continue
            failures += (named.placed(failure.error) for failure in result.failures)
            has_failing |= bool(result.failures)
            for task in result.tasks:
                if (key := key_of(task)) in seen:
                    dataset.leave_out(LeftOut(named.program, task.task_id, DUPLICATE))
                else:
                    seen.add(key)
                    dataset.add(task, corpus)
            for left in result.left_out:
                dataset.leave_out(left)
    if not dataset.contents.tasks:
        remedy = "Give programs with invariants, assertions or lemmas, or run `vcot lift` on them first"
        nothing = failures or [VcotError("no task is worth solving", place, remedy)]
        return Summary("mask", 0, dataset.figures(), tuple(nothing))
    notes = untested(tools[:1] if tools else ()) + dataset.notes() + (MAY_BE_FALSE,) * has_failing
    if not checks:
        notes += ("Verus did not run, so tasks that may be left empty are kept and `needs_answer` is null.",)
    outputs = (folder / "data", folder / dataset.card_name)
    return Summary("mask", len(dataset.contents.programs), dataset.figures(), tuple(failures), outputs, notes)


def _subjects(
    supplies: Sequence[Supply], failures: list[VcotError]
) -> Iterator[tuple[tuple[Named, Corpus], Subject | VcotError]]:
    problem, remedy = "another input has a program of this name", "Rename one, or lift them together"
    seen = set()
    for supply in supplies:
        for named, subject in supply.subjects(failures):
            if (name := named.program) in seen:
                named, subject = Named(name), VcotError(problem, name, remedy)
            seen.add(name)
            yield (named, supply.corpus), subject


def _is_sure(result: Masked) -> bool:
    return result.settled and all(left.reason != UNDECIDED for left in result.left_out)
