"""`vcot mask`."""

from typing import Annotated

import typer

from lift.cli.options import DEFAULT_OUT, Cache, Function, Inputs, Jobs, Modules, Out, Scheduler, VerusFlags


def command(
    inputs: Inputs,
    out: Out = DEFAULT_OUT,
    seed: Annotated[int, typer.Option(metavar="N", help="Seeds the ratio tasks and the splits.")] = 0,
    verify: Annotated[bool, typer.Option(help="Have Verus leave out the tasks that need no answer.")] = True,
    whole: Annotated[
        bool, typer.Option("--whole", help="Add proof and codeproof tasks for single files too.")
    ] = False,
    test_share: Annotated[
        float | None,
        typer.Option(
            min=0, max=1, metavar="SHARE", help="Split by program, with this share as the test set."
        ),
    ] = None,
    origin: Annotated[
        str, typer.Option(metavar="TEXT", help="Where the programs come from, for the card.")
    ] = "",
    licence: Annotated[str, typer.Option(metavar="NAME", help="The licence of the programs.")] = "",
    modules: Modules = None,
    function: Function = None,
    flags: VerusFlags = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    cache: Cache = True,
) -> None:
    """Cut holes in proofs, and write the tasks as a Parquet dataset.

    An INPUT may also be a folder that `vcot lift` wrote.
    """
    from lift.cli.terminal import finish, running
    from lift.pipeline.commands.mask import mask_programs

    with running(jobs, scheduler, cache) as runner:
        summary = mask_programs(
            inputs,
            out,
            seed=seed,
            verify=verify,
            whole=whole,
            test_share=test_share,
            flags=flags or (),
            modules=modules or (),
            function=function,
            origin=origin,
            licence=licence,
            runner=runner,
        )
    finish(summary)
