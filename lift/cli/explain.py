"""`vcot explain`."""

from pathlib import Path
from typing import Annotated

import typer

from lift.cli.options import VerusFlags


def command(
    path: Annotated[Path, typer.Argument(metavar="INPUT", help="A program, a run, or a bare .smt2 log.")],
    line: Annotated[int | None, typer.Option(min=1, help="Only the obligations at this source line.")] = None,
    proof: Annotated[
        Path | None, typer.Option(help="What Z3 printed for (get-proof) on the query in the .smt2 file.")
    ] = None,
    flags: VerusFlags = None,
) -> None:
    """Print why each obligation holds.

    Each step comes with its reason, its premises and the nodes of Z3's proof that it is taken from.
    """
    from lift.cli.terminal import print_error, printable
    from lift.pipeline.commands.explain import explain_proofs

    explanation = explain_proofs(path, line=line, proof=proof, flags=flags or ())
    for text in explanation.text.splitlines():
        typer.echo(printable(text))
    for failure in explanation.failures:
        print_error(failure)
    raise typer.Exit(0 if not explanation.failures else 1 if explanation.text else 2)
