"""The `grade` command."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from os import PathLike
from pathlib import Path

from lift.audit.table import FINDINGS
from lift.errors import VcotError
from lift.files import output
from lift.grading.accuracy import ACCURACY, ACCURACY_FILE, accuracy_table
from lift.grading.answer import Answer
from lift.grading.grade import NOT_CHECKABLE, Grade, grade
from lift.grading.paired import COMPARISON, COMPARISON_FILE, comparison_table
from lift.grading.reading import UNNAMED_MODEL, read_answers
from lift.grading.refutations import Refutation
from lift.grading.table import GRADES, GRADES_FILE, REFUTATIONS_FILE, grade_row
from lift.pipeline.commands.summary import Summary, first_few
from lift.pipeline.execution.runner import DEFAULT_RUNNER, Runner
from lift.tables import Row, write_table
from lift.tasks.dataset import read_tasks
from lift.tasks.model import Task
from lift.verus.releases import require_call_check, untested
from lift.verus.toolchain import find_toolchain

_Job = tuple[Task, str | Mapping[str, str] | None]


def grade_answers(
    dataset: str | PathLike[str],
    answers: str | PathLike[str],
    out: str | PathLike[str],
    *,
    runner: Runner = DEFAULT_RUNNER,
) -> Summary:
    """Grade answers (JSON Lines, a JSON array or Inspect logs).

    It writes `grades.parquet` and `accuracy.parquet`, and for two or more models `comparison.parquet`.
    """
    tools = find_toolchain()
    require_call_check(tools.verus_version)
    failures: list[VcotError] = []
    waiting = _by_task(Path(answers), failures)
    missing: dict[str, list[str]] = {answer.model: [] for own in waiting.values() for answer in own}
    unread = _unread([answer for own in waiting.values() for answer in own])
    total = sum(map(len, waiting.values()))

    def jobs() -> Iterator[tuple[tuple[Task, Answer], _Job]]:
        for task in read_tasks(Path(dataset), failures):
            own = waiting.pop(task.task_id, [])
            for model in missing.keys() - {answer.model for answer in own}:
                missing[model].append(task.task_id)
            yield from (((task, answer), (replace(task, details={}), answer.text)) for answer in own)

    rows: list[Row] = []
    findings: dict[tuple[str, str, str], Row] = {}
    versions = (tools.identity, tools.z3_version)
    for (task, answer), result in runner.map(
        _grade, jobs(), label="grade", total=total, tools=versions, keep=_is_settled
    ):
        found = result if isinstance(result, Grade) else Grade(None, f"not graded: {result}")
        if found.level is None:
            failures.append(VcotError(f"{task.task_id} was {found.reason}", answer.place))
        rows.append(grade_row(task, answer, found, tools.verus_version))
        for proof in found.refutations:
            findings.setdefault((task.task_id, proof.file, proof.function), _finding(task, proof))
    remedy = "Use the dataset's `task_id`, such as type/lemma/sum_lemma"
    failures += [
        VcotError(f"the dataset has no task {a.task_id!r}", a.place, remedy)
        for own in waiting.values()
        for a in own
    ]
    written = _write(Path(out), rows, list(findings.values())) if rows else ()
    graded = sum(row["level"] is not None for row in rows)
    notes = untested([tools.verus_version]) + unread + _notes(rows, missing)
    return Summary("grade", graded, _counts(rows, len(findings)), tuple(failures), written, notes)


def _grade(job: _Job) -> Grade:
    task, text = job
    return Grade(None, "not graded: the model gave no reply") if text is None else grade(task, text)


def _is_settled(found: Grade) -> bool:
    """Whether a grade would come again, which is not sure if a clock or a crash had a part in it."""
    return found.level is not None and not found.timed_out and not found.reason.startswith(NOT_CHECKABLE)


def _finding(task: Task, refuted: Refutation) -> Row:
    return {
        "subject": task.task_id,
        "program": task.program,
        "file": refuted.file,
        "task_id": task.task_id,
        "function": refuted.function,
        "line": refuted.line,
        "check": "unsatisfiable",
        "severity": "error",
        "message": refuted.message,
        "evidence": "an answer proves it, and Verus accepts the proof",
        "proof": refuted.proof,
        "proof_checked": True,
        "remedy": "Correct the specification",
    }


def _by_task(path: Path, failures: list[VcotError]) -> dict[str, list[Answer]]:
    first: dict[tuple[str, str, int], Answer] = {}
    for answer in read_answers(path):
        if isinstance(answer, VcotError):
            failures.append(answer)
        elif (
            earlier := first.setdefault((answer.task_id, answer.model, answer.sample), answer)
        ) is not answer:
            problem = f"repeats the answer to {answer.task_id} at {earlier.place}, and is left out"
            failures.append(VcotError(problem, answer.place, "Give each its own `model` or `sample`"))
    if not first and not failures:
        raise VcotError("holds no answers", str(path), "Give a .jsonl or .json file, or Inspect logs")
    found: dict[str, list[Answer]] = defaultdict(list)
    for key in sorted(first):
        found[key[0]].append(first[key])
    return found


def _unread(answers: Sequence[Answer]) -> tuple[str, ...]:
    """A key that we pass over may be all that tells two models apart."""
    keys = sorted({key for answer in answers for key in answer.unread_keys})
    if not keys:
        return ()
    note = f"these keys of the answers are not read: {', '.join(map(repr, keys[:20]))}"
    note += ", ..." * (len(keys) > 20)
    if any(answer.unread_keys and answer.model == UNNAMED_MODEL for answer in answers):
        note += f"; answers with no `model` count as one model, {UNNAMED_MODEL}"
    return (note,)


def _write(folder: Path, rows: Sequence[Row], findings: Sequence[Row]) -> tuple[Path, ...]:
    contents = {
        GRADES_FILE: (GRADES, rows),
        ACCURACY_FILE: (ACCURACY, [asdict(line) for line in accuracy_table(rows)]),
    }
    if pairs := comparison_table(rows):
        contents[COMPARISON_FILE] = (COMPARISON, [asdict(pair) for pair in pairs])
    if findings:
        contents[REFUTATIONS_FILE] = (FINDINGS, findings)
    with output(folder, "grade") as out:
        for name, (schema, own) in contents.items():
            write_table(out.path(name), schema, own)
    return tuple(folder / name for name in contents)


def _counts(rows: Sequence[Row], refuted: int) -> dict[str, int]:
    levels = Counter(row["level"] for row in rows)
    functions = [function["level"] for row in rows for function in row["functions"]]
    rarer = {
        "of these rejected": sum(row["rejected"] for row in rows),
        "not graded": levels[None],
        "functions of whole-crate tasks": len(functions),
        "of these at level 3": functions.count(3),
        "specifications proved unsatisfiable": refuted,
    }
    counts = {"answers": len(rows)} | {f"at level {level}": levels[level] for level in (3, 2, 1, 0)}
    return counts | {name: count for name, count in rarer.items() if count}


def _notes(rows: Sequence[Row], missing: Mapping[str, Sequence[str]]) -> tuple[str, ...]:
    notes = [
        f"{model} has no answer to {len(ids):,} of the tasks ({first_few(ids)}), which its accuracy omits"
        for model, ids in sorted(missing.items())
        if ids
    ]
    if idle := sorted({row["task_id"] for row in rows if row["needs_answer"] is False}):
        notes.append(
            f"{len(idle):,} of the tasks cannot tell an idle answer from a right one ({first_few(idle)})"
        )
    if judged := sum(row["judge"] is not None for row in rows):
        notes.append(f"level 2 is the opinion of a model judge, in {judged:,} of the answers")
    return tuple(notes)
