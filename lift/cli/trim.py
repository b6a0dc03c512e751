"""`vcot trim`."""

from typing import Annotated

import typer

from lift.cli.options import DEFAULT_OUT, Cache, Function, Inputs, Jobs, Modules, Out, Scheduler, VerusFlags


def command(
    inputs: Inputs,
    out: Out = DEFAULT_OUT,
    keep_explicit: Annotated[
        bool, typer.Option("--keep-explicit", help="Also keep the steps without which a goal is a leap.")
    ] = False,
    modules: Modules = None,
    function: Function = None,
    flags: VerusFlags = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    cache: Cache = True,
) -> None:
    """Remove the proof that programs do not need.

    Verus confirms each result, and no function gets more fragile or much slower. Your sources are never
    changed: each program gets a trimmed copy, and a patch for `git apply`.
    """
    from lift.cli.terminal import finish, running
    from lift.pipeline.commands.patching import trim_programs

    with running(jobs, scheduler, cache) as runner:
        summary = trim_programs(
            inputs,
            out,
            keep_explicit=keep_explicit,
            flags=flags or (),
            modules=modules or (),
            function=function,
            runner=runner,
        )
    finish(summary)
