"""`vcot explain`."""

from pathlib import Path
from typing import Annotated

import typer

from lift.cli.options import Function, Modules, VerusFlags


def command(
    path: Annotated[
        Path, typer.Argument(metavar="INPUT", help="A program, a run, a bare .smt2 log, or FILE:LINE.")
    ],
    line: Annotated[
        str | None, typer.Option(metavar="[FILE:]LINE", help="Only the obligations at this source line.")
    ] = None,
    against: Annotated[
        Path | None,
        typer.Option(metavar="LIFTED", help="Say what failing proofs have lost since this lift was made."),
    ] = None,
    proof: Annotated[
        Path | None, typer.Option(help="What Z3 printed for (get-proof) on the query in the .smt2 file.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")] = False,
    modules: Modules = None,
    function: Function = None,
    flags: VerusFlags = None,
) -> None:
    """Print why each obligation holds, or why it fails.

    Each step comes with its reason, its premises and the nodes of Z3's proof that it is taken from. A failure
    comes with the part of its goal that fails, and what is known about that.
    """
    from lift.cli.terminal import print_error, printable
    from lift.pipeline.commands.explain import explain_proofs

    explanation = explain_proofs(
        path,
        line=line,
        against=against,
        proof=proof,
        flags=flags or (),
        modules=modules or (),
        function=function,
    )
    for text in (explanation.json if as_json else explanation.text).splitlines():
        typer.echo(printable(text))
    for failure in explanation.failures:
        print_error(failure)
    raise typer.Exit(0 if not explanation.failures else 1 if explanation.text else 2)
