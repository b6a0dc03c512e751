"""The `vcot` command. Each module here is one command, and imports the library only when it runs."""

import io
import os
import signal
import sys
from importlib import import_module
from typing import Annotated

import typer

from lift import memory
from lift.errors import VcotError

COMMANDS = [
    "run",
    "record",
    "lift",
    "trim",
    "stabilize",
    "check",
    "explain",
    "mask",
    "export",
    "grade",
    "audit",
    "report",
    "doctor",
    "cache",
]
"""In the order of the help. Each names a module of this package with a function `command`."""

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # Loading rich would double the time that the help takes.
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for _name in COMMANDS:
    app.command(_name)(import_module(f"lift.cli.{_name}").command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"vcot {version('vcot')}")
        raise typer.Exit


@app.callback()
def _vcot(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Lift Z3's proofs of Verus programs into checked, readable steps and benchmark tasks.

    Start with `vcot run demo`.
    """


def main(arguments: list[str] | None = None) -> None:
    """Run a command and exit with its status. An error that stops it is one message, and status 2."""
    memory.collect_seldom()
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):  # An ASCII locale must not stop a message.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(arguments, prog_name="vcot")
    except Exception as error:
        if os.environ.get("VCOT_DEBUG"):
            raise
        from lift.cli.terminal import print_error

        if isinstance(error, VcotError | OSError):
            print_error(error)
        else:
            remedy = "This is a bug in vcot; VCOT_DEBUG=1 shows where."
            print_error(VcotError(f"internal error ({type(error).__name__}: {error})", "", remedy))
        sys.exit(2)
