"""`vcot check`."""

from pathlib import Path
from typing import Annotated

import typer

from lift.cli.options import Jobs, Scheduler


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="What `vcot lift --out DIR` wrote.")],
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Check every step of a lift again, without Verus.

    Each step is rebuilt from the stored queries and put to Z3. The status is 1 if one does not hold, or if
    the tables or the lifted files are not as they were written. What could not be checked is listed apart.
    """
    from lift.cli.terminal import finish, running
    from lift.pipeline.commands.check import check_lifted

    with running(jobs, scheduler, False) as runner:
        summary = check_lifted(folder, runner=runner)
    finish(summary)
