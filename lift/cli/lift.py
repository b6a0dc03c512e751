"""`vcot lift`."""

from typing import Annotated

import typer

from lift.cli.options import DEFAULT_OUT, Cache, Function, Inputs, Jobs, Modules, Out, Scheduler, VerusFlags
from lift.detail import Detail


def command(
    inputs: Inputs,
    out: Out = DEFAULT_OUT,
    verify: Annotated[bool, typer.Option(help="Have Verus, if there is one, check the result.")] = True,
    detail: Annotated[
        Detail, typer.Option(help="The steps that an author would keep, every step, or an outline of those.")
    ] = "concise",
    certificates: Annotated[
        bool, typer.Option("--certificates", help="Also write each step's certificate as SMT-LIB.")
    ] = False,
    modules: Modules = None,
    function: Function = None,
    flags: VerusFlags = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    cache: Cache = True,
) -> None:
    """Write Z3's proofs into programs as checked steps.

    An INPUT that is not a run is recorded first, which needs Verus. Your sources are never changed: a crate
    gets a lifted copy, and a patch for `git apply`.
    """
    from lift.cli.terminal import finish, running
    from lift.pipeline.commands.lift import lift_programs

    with running(jobs, scheduler, cache) as runner:
        summary = lift_programs(
            inputs,
            out,
            verify=verify,
            detail=detail,
            certificates=certificates,
            flags=flags or (),
            modules=modules or (),
            function=function,
            runner=runner,
        )
    finish(summary)
