"""`vcot mask`."""

from typing import Annotated

import typer

from lift.cli.options import DEFAULT_OUT, Cache, Function, Inputs, Jobs, Modules, Out, Scheduler, VerusFlags
from lift.limits import PROMPT_CHARACTERS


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
            min=0,
            max=1,
            metavar="SHARE",
            help="Split by group of like programs, with this share as the test set.",
        ),
    ] = None,
    origin: Annotated[
        str, typer.Option(metavar="TEXT", help="Where the programs come from, for the card.")
    ] = "",
    licence: Annotated[str, typer.Option(metavar="NAME", help="The licence of the programs.")] = "",
    url: Annotated[str, typer.Option("--url", metavar="URL", help="Their repository.")] = "",
    commit: Annotated[str, typer.Option(metavar="HASH", help="Their commit in it.")] = "",
    citation: Annotated[str, typer.Option(metavar="TEXT", help="How to cite them.")] = "",
    prompt_limit: Annotated[
        int, typer.Option(min=1, metavar="N", help="The most characters in a prompt.")
    ] = PROMPT_CHARACTERS,
    audit: Annotated[bool, typer.Option(help="Give each task the findings about its specifications.")] = True,
    keep_weak: Annotated[
        bool, typer.Option("--keep-weak", help="Keep codeproof tasks whose specification needs no work.")
    ] = False,
    run: Annotated[bool, typer.Option(help="Let that audit run the functions on small inputs.")] = True,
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
            url=url,
            commit=commit,
            citation=citation,
            prompt_limit=prompt_limit,
            audit=audit,
            run=run,
            keep_weak=keep_weak,
            runner=runner,
        )
    finish(summary)
