"""`vcot audit`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from lift.cli.options import DEFAULT_OUT, Cache, Function, Inputs, Jobs, Modules, Out, Scheduler, VerusFlags

_SHOWN = 10
"""Findings of each severity that are printed in full."""

_STYLES = {"error": "bold red", "warning": "yellow"}


def command(
    inputs: Inputs,
    out: Out = DEFAULT_OUT,
    against: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="The originals, whose code and specifications must stay."),
    ] = None,
    verify: Annotated[
        bool, typer.Option(help="Run Verus. With --no-verify, the checks that need it may be left out.")
    ] = True,
    checks: Annotated[
        list[str] | None, typer.Option("--check", metavar="NAME", help="Only this check; may be repeated.")
    ] = None,
    thorough: Annotated[
        bool,
        typer.Option("--thorough", help="Also find unused steps, and try every proof under other seeds."),
    ] = False,
    run: Annotated[bool, typer.Option(help="Compile the functions, and run them on small inputs.")] = True,
    format: Annotated[str, typer.Option(help="parquet, or sarif for findings.sarif as well.")] = "parquet",
    baseline: Annotated[Path | None, typer.Option(metavar="FILE", help="Findings that are accepted.")] = None,
    accept: Annotated[
        bool, typer.Option("--accept", help="Add all errors and warnings to the baseline.")
    ] = False,
    fail_on: Annotated[str, typer.Option(metavar="SEVERITY", help="error, warning or note.")] = "error",
    modules: Modules = None,
    function: Function = None,
    flags: VerusFlags = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    cache: Cache = True,
) -> None:
    """Find defects in specifications, proofs and tasks.

    An INPUT may also be a dataset, or a folder that `vcot lift` wrote. The first errors and warnings are
    printed, and findings.parquet has them all.
    """
    from lift.cli.terminal import finish, running
    from lift.pipeline.commands.audit import audit_inputs

    first: dict[str, list[dict[str, Any]]] = {severity: [] for severity in _STYLES}

    def keep(row: dict[str, Any]) -> None:
        if row["severity"] in first and not row["accepted"] and len(first[row["severity"]]) < _SHOWN:
            first[row["severity"]].append(row)

    with running(jobs, scheduler, cache) as runner:
        summary = audit_inputs(
            inputs,
            out,
            against=against,
            verify=verify,
            checks=checks or (),
            thorough=thorough,
            flags=flags or (),
            modules=modules or (),
            function=function,
            run=run,
            format=format,
            baseline=baseline,
            accept=accept,
            fail_on=fail_on,
            runner=runner,
            on_finding=keep,
        )
    for row in (*first["error"], *first["warning"]):
        _print_finding(row)
    finish(summary)


def _print_finding(row: dict[str, Any]) -> None:
    from textwrap import indent

    from rich.text import Text

    from lift.cli.terminal import printable, stdout

    place = row["subject"] + (f":{row['line']}" if row["line"] else "")
    place += f" in {row['function']}" if row["function"] else ""
    label = (f"{row['severity']}[{row['check']}]", _STYLES[row["severity"]])
    stdout.print(Text.assemble(label, " ", printable(f"{place}: {row['message']}")))
    vouched = "Verus accepts this proof:" if row["proof_checked"] else "A proof to put to Verus:"
    proof = [vouched, indent(row["proof"], "  ")] if row["proof"] else []
    stdout.print(printable(indent("\n".join([row["evidence"], *proof, row["remedy"]]), "    ")), end="\n\n")
