"""Progress, errors and summaries. Import it inside a command, as it loads rich."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, NoReturn

import typer
from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    Task,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)
from rich.text import Text

from lift.pipeline.commands.summary import Summary
from lift.pipeline.execution.runner import Runner

# Users' text stays text: no markup, no emoji codes, and no line breaks inside a path.
stdout = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
stderr = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)

#: The time left goes by the pace of this long. One program may take minutes.
_PACE_SECONDS = 600
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: object) -> str:
    """`text` with the characters that a terminal would obey spelled out."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(text).replace("\r\n", "\n"))


@contextmanager
def running(jobs: int | None, scheduler: str | None, cache: bool) -> Iterator[Runner]:
    """A runner that shows its progress: bars on a terminal, and a line for each tenth in a log."""
    count = TextColumn("{task.fields[finished]}/{task.fields[of]}", "progress.download", "right")
    columns = (TextColumn("{task.description:<15}", markup=False), BarColumn(), count)
    times = (TimeElapsedColumn(), TextColumn("so far,"), TimeRemainingColumn(), TextColumn("left"))
    # What a command prints meanwhile goes above the bars only if it goes through their console.
    console = stdout if stdout.is_terminal else stderr
    bars = Progress(
        *columns,
        *times,
        console=console,
        disable=not console.is_terminal,
        speed_estimate_period=_PACE_SECONDS,
    )
    tasks: dict[str, Task] = {}
    # The largest functions go first, so their bar and their time left go by size, not by number.
    efforts: dict[str, float] = {}

    def show(label: str, finished: int, total: int | None) -> None:
        task = tasks.get(label)
        # A recipe repeats its stages, and the total of functions grows when another crate is begun.
        if task is None or finished < task.fields["finished"] or (total != task.total and task.finished):
            bars.add_task(label, total=total, finished=0, of="?")
            task = tasks[label] = bars.tasks[-1]
        before, stride = task.fields["finished"], max(10, total // 10) if total else 100
        completed = total * efforts[label] if total and label in efforts else finished
        fields: dict[str, Any] = {"finished": finished, "of": "?" if total is None else total}
        bars.update(task.id, completed=completed, total=total, visible=finished != total, **fields)
        due = finished == total or finished // stride > before // stride
        if bars.disable and due and finished != before:
            minutes = round((task.time_remaining or 0) / 60)
            left = f", about {minutes} min left" if minutes else ""
            stderr.print(f"{label}: {finished}/{total}{left}" if total else f"{label}: {finished}")

    # Some releases of rich end even hidden bars with a blank line.
    with nullcontext() if bars.disable else bars:
        yield Runner(jobs, scheduler, cache, show, efforts.__setitem__)


def print_error(error: Exception) -> None:
    stderr.print(Text.assemble(("error: ", "bold red"), printable(error)))


def print_summary(summary: Summary) -> None:
    for failure in summary.failures:
        print_error(failure)
    figures = {name: f"{count:,}" for name, count in summary.counts.items()}
    stdout.print(summary.command, style="bold")
    width = max((len(name) + len(figure) for name, figure in figures.items()), default=0)
    for name, figure in figures.items():
        stdout.print(Text.assemble(f"  {printable(name)}  ", (figure.rjust(width - len(name)), "cyan")))
    for note in summary.notes:
        stdout.print(Text.assemble(("  note: ", "yellow"), printable(note)))
    for path in summary.outputs:
        stdout.print(f"  wrote {printable(path)}")


def finish(summary: Summary) -> NoReturn:
    """Print a command's summary and exit with its status."""
    print_summary(summary)
    raise typer.Exit(summary.status)
