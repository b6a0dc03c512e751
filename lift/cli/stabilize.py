"""`vcot stabilize`."""

from pathlib import Path
from typing import Annotated

import typer

from lift.cli.options import DEFAULT_OUT, Cache, Function, Inputs, Jobs, Modules, Out, Scheduler, VerusFlags


def command(
    inputs: Inputs,
    out: Out = DEFAULT_OUT,
    z3: Annotated[
        list[Path] | None, typer.Option("--z3", metavar="PATH", help="Also try this Z3; may be repeated.")
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, metavar="N", help="Try each Z3 under so many seeds.")] = 4,
    modules: Modules = None,
    function: Function = None,
    flags: VerusFlags = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    cache: Cache = True,
) -> None:
    """Add the fewest steps that make fragile proofs pass.

    A function is fragile if it fails, or comes near its resource limit, under some seed or some Z3. Your
    sources are never changed: each program gets a copy, and a patch for `git apply`.
    """
    from lift.cli.terminal import finish, running
    from lift.pipeline.commands.patching import stabilize_programs

    with running(jobs, scheduler, cache) as runner:
        summary = stabilize_programs(
            inputs,
            out,
            z3=z3 or (),
            seeds=seeds,
            flags=flags or (),
            modules=modules or (),
            function=function,
            runner=runner,
        )
    finish(summary)
