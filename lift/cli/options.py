"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

DEFAULT_OUT = Path("out")

Inputs = Annotated[
    list[Path], typer.Argument(metavar="INPUT", help="A .rs file, a crate, a run, or a folder of these.")
]
Out = Annotated[Path, typer.Option("--out", "-o", metavar="DIR", help="The folder to write to.")]
Jobs = Annotated[
    int | None,
    typer.Option("--jobs", "-j", min=0, metavar="N", help="Worker processes; by default, one per core."),
]
Scheduler = Annotated[
    str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler.")
]
Cache = Annotated[bool, typer.Option("--cache/--no-cache", help="Reuse and keep results of earlier runs.")]
VerusFlags = Annotated[
    list[str] | None,
    typer.Option("--verus-flag", metavar="FLAG", help="Pass one more argument to Verus; may be repeated."),
]
Modules = Annotated[
    list[str] | None, typer.Option("--module", metavar="PATH", help="Only this module; may be repeated.")
]
Function = Annotated[
    str | None,
    typer.Option("--function", metavar="NAME", help="Only this function, of the root or --module."),
]
