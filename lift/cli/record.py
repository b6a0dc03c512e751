"""`vcot record`."""

from lift.cli.options import DEFAULT_OUT, Cache, Function, Inputs, Jobs, Modules, Out, Scheduler, VerusFlags


def command(
    inputs: Inputs,
    out: Out = DEFAULT_OUT / "runs",
    modules: Modules = None,
    function: Function = None,
    flags: VerusFlags = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    cache: Cache = True,
) -> None:
    """Run Verus on programs and keep its logs.

    Each program gets a folder with its sources, logs, flags and versions: a run, which can be lifted on a
    machine without Verus.
    """
    from lift.cli.terminal import finish, running
    from lift.pipeline.commands.record import record_programs

    with running(jobs, scheduler, cache) as runner:
        summary = record_programs(
            inputs, out, flags=flags or (), modules=modules or (), function=function, runner=runner
        )
    finish(summary)
