"""`vcot grade`."""

from pathlib import Path
from typing import Annotated

import typer

from lift.cli.options import DEFAULT_OUT, Cache, Jobs, Out, Scheduler


def command(
    dataset: Annotated[Path, typer.Argument(help="A dataset, in Parquet or in the published layout.")],
    answers: Annotated[Path, typer.Argument(help="JSON Lines, an Inspect log, or a folder of these.")],
    out: Out = DEFAULT_OUT,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    cache: Cache = True,
) -> None:
    """Grade answers with Verus, and print their accuracy.

    Each line of ANSWERS has a task_id and an answer: the completed program, bare or in a model's reply.
    It may also have a model and a sample.
    """
    from lift.cli.terminal import finish, running
    from lift.pipeline.commands.grade import grade_answers

    with running(jobs, scheduler, cache) as runner:
        summary = grade_answers(dataset, answers, out, runner=runner)
    if summary.done:
        _print_accuracy(out)
    finish(summary)


def _print_accuracy(folder: Path) -> None:
    from itertools import groupby

    from rich.table import Column, Table

    from lift.cli.terminal import printable, stdout
    from lift.grading.accuracy import ACCURACY, ACCURACY_FILE
    from lift.tables import read_rows

    for model, rows in groupby(read_rows(folder / ACCURACY_FILE, ACCURACY), lambda row: row["model"]):
        figures = (
            Column(name, justify="right") for name in ("accuracy", "95% interval", "N", "N3", "N2", "N1")
        )
        table = Table("dimension", "bucket", *figures, box=None)
        for row in rows:
            accuracy = "-" if row["accuracy"] is None else f"{row['accuracy']:.1%}"
            interval = "-" if row["low"] is None else f"{row['low']:.1%} to {row['high']:.1%}"
            counts = (f"{row[name]:,}" for name in ("n", "n3", "n2", "n1"))
            table.add_row(printable(row["dimension"]), printable(row["bucket"]), accuracy, interval, *counts)
        stdout.print(printable(model), style="bold")
        stdout.print(table, soft_wrap=False)
        stdout.print()
