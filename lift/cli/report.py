"""`vcot report`."""

from pathlib import Path
from typing import Annotated

import typer


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder that other commands wrote to.")],
) -> None:
    """Show programs, tasks, findings and grades as web pages.

    Writes DIR/report/index.html, which opens from the file and needs no network.
    """
    from lift.cli.terminal import finish
    from lift.pipeline.commands.report import write_report

    finish(write_report(folder))
