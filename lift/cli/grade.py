"""`vcot grade`."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any

import typer

from lift.cli.options import DEFAULT_OUT, Cache, Jobs, Out, Scheduler

_Row = Mapping[str, Any]
_Columns = dict[str, list[str]]
"""The cells under each heading."""

_GAP = 2


def command(
    dataset: Annotated[Path, typer.Argument(help="A dataset, in Parquet or in the published layout.")],
    answers: Annotated[
        Path, typer.Argument(help="JSON Lines, a JSON array, an Inspect log, or a folder of these.")
    ],
    out: Out = DEFAULT_OUT,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    cache: Cache = True,
) -> None:
    """Grade answers with Verus, and print their accuracy.

    Each object in ANSWERS has a task_id and an answer: the completed program, bare or in a model's reply.
    It may also have a model and a sample. Two or more models are also compared in pairs.
    """
    from lift.cli.terminal import finish, running
    from lift.pipeline.commands.grade import grade_answers

    with running(jobs, scheduler, cache) as runner:
        summary = grade_answers(dataset, answers, out, runner=runner)
    if summary.done:
        _print_scores(out, summary.outputs)
    finish(summary)


def _print_scores(folder: Path, written: Sequence[Path]) -> None:
    from lift.cli.terminal import printable, stdout
    from lift.grading.accuracy import ACCURACY, ACCURACY_FILE
    from lift.grading.intervals import FEWEST_PROGRAMS
    from lift.grading.paired import COMPARISON, COMPARISON_FILE
    from lift.tables import read_rows

    lines = list(read_rows(folder / ACCURACY_FILE, ACCURACY))
    pairs = (
        list(read_rows(folder / COMPARISON_FILE, COMPARISON)) if folder / COMPARISON_FILE in written else []
    )
    for model, group in groupby(lines, lambda row: row["model"]):
        rows = list(group)
        names = {name: [printable(row[name]) for row in rows] for name in ("dimension", "bucket")}
        stdout.print(printable(model), style="bold")
        _print_table(names, _accuracy(rows))
        _print_table(names, _passes(rows))
    for (a, b), group in groupby(pairs, lambda row: (row["model_a"], row["model_b"])):
        rows = list(group)
        stdout.print(f"A: {printable(a)}\nB: {printable(b)}", style="bold")
        _print_table({"dimension": [printable(row["dimension"]) for row in rows]}, _comparison(rows))
    notes = []
    if any(found["tasks"] < row["tasks"] for row in lines for found in row["pass_at_k"]):
        notes.append("In brackets: the tasks that have k graded samples. Only they count in pass@k.")
    if pairs:
        notes.append("A and B are compared on the tasks for which each has a graded answer.")
    if any(row["low"] is None for row in lines + pairs):
        notes.append(f"An interval takes {FEWEST_PROGRAMS} or more programs that do not all score alike.")
    if notes:
        stdout.print("\n".join(notes) + "\n")


def _accuracy(rows: Sequence[_Row]) -> list[_Columns]:
    return [
        {"accuracy": _shares(rows, "accuracy"), "not\ngraded": _counts(rows, "not_graded")},
        {"95% interval": _intervals(rows, ".1%")},
        {name.upper(): _counts(rows, name) for name in ("n", "n3", "n2", "n1")},
    ]


def _passes(rows: Sequence[_Row]) -> list[_Columns]:
    ks = sorted({found["k"] for row in rows for found in row["pass_at_k"]})
    return [
        {"verifies": _shares(rows, "verifies"), "tasks": _counts(rows, "tasks")},
        *({f"pass@{k}": [_pass_at(k, row) for row in rows]} for k in ks),
    ]


def _pass_at(k: int, row: _Row) -> str:
    for found in row["pass_at_k"]:
        if found["k"] == k:
            return f"{found['value']:.1%}" + (
                f" ({found['tasks']:,})" if found["tasks"] < row["tasks"] else ""
            )
    return "-"


def _comparison(rows: Sequence[_Row]) -> list[_Columns]:
    return [
        {"A": _shares(rows, "accuracy_a"), "not\ngraded": _counts(rows, "not_graded_a")},
        {"B": _shares(rows, "accuracy_b"), "not\ngraded": _counts(rows, "not_graded_b")},
        {"A - B": _shares(rows, "difference", "+.1%"), "95% interval": _intervals(rows, "+.1%")},
        {"tasks": _counts(rows, "tasks")},
    ]


def _shares(rows: Sequence[_Row], name: str, form: str = ".1%") -> list[str]:
    return ["-" if row[name] is None else format(row[name], form) for row in rows]


def _intervals(rows: Sequence[_Row], form: str) -> list[str]:
    return ["-" if row["low"] is None else f"{row['low']:{form}} to {row['high']:{form}}" for row in rows]


def _counts(rows: Sequence[_Row], name: str) -> list[str]:
    return [f"{row[name]:,}" for row in rows]


def _print_table(names: _Columns, groups: Sequence[_Columns]) -> None:
    """Rich would fit a wide table by cutting its cells. This goes on in another, under the same `names`."""
    from rich.table import Table

    from lift.cli.terminal import stdout

    for part in _parts(names, groups, stdout.width):
        table = Table(*names, box=None, padding=(0, _GAP // 2), pad_edge=False, width=_width([names, *part]))
        for heading in (heading for group in part for heading in group):
            table.add_column(heading, justify="right")
        for cells in zip(*(cells for group in (names, *part) for cells in group.values()), strict=True):
            table.add_row(*cells)
        stdout.print(table)
        stdout.print()


def _parts(names: _Columns, groups: Sequence[_Columns], room: int) -> Iterator[list[_Columns]]:
    """The columns of one group stay side by side, even where they alone are too wide."""
    part: list[_Columns] = []
    for group in groups:
        if part and _width([names, *part, group]) > room:
            yield part
            part = []
        part.append(group)
    yield part


def _width(groups: Sequence[_Columns]) -> int:
    from rich.cells import cell_len

    columns = ([*heading.split("\n"), *cells] for group in groups for heading, cells in group.items())
    return sum(max(map(cell_len, column)) + _GAP for column in columns) - _GAP
