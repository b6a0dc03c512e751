"""`vcot run`."""

from pathlib import Path
from typing import Annotated

import typer

from lift.cli.options import DEFAULT_OUT, Cache, Jobs, Scheduler

_EXCERPT_LINES = 48


def command(
    recipe: Annotated[str, typer.Argument(metavar="RECIPE", help="A built-in name, or a TOML file.")],
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", metavar="DIR", help="The folder to write to.  [default: out/RECIPE]"),
    ] = None,
    source: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="A folder, tar archive or git URL in place of the recipe's own."),
    ] = None,
    sample: Annotated[int | None, typer.Option(min=1, metavar="N", help="Only N of its programs.")] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Seeds --sample.")] = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    cache: Cache = True,
) -> None:
    """Run a recipe, from programs to a dataset.

    \b
    demo              eight small programs; needs no Verus and no network
    vcot-bench        the published VCoT-Bench, byte for byte; needs no Verus
    vcot-bench-fixed  the same tasks without their faults; needs no Verus
    verus-bench       Verus-Bench, lifted and masked anew
    verusage          the systems programs of VeruSAGE-Bench, lifted and masked
    human-eval        the solutions of human-eval-verus, lifted and masked
    vericoding        the Verus solutions of vericoding, lifted and masked
    merged            the last four as one dataset
    """
    from lift.cli.terminal import print_summary, running
    from lift.pipeline.commands.summary import Summary
    from lift.pipeline.recipes.recipe import load_recipe
    from lift.pipeline.recipes.run import run_recipe

    plan = load_recipe(recipe)
    folder = out or DEFAULT_OUT / plan.name

    def show(summary: Summary) -> None:
        print_summary(summary)
        if summary.command == "lift" and summary.done and plan.show:
            _print_excerpt(folder, plan.show)

    with running(jobs, scheduler, cache) as runner:
        summaries = run_recipe(
            recipe, folder, source=source, sample=sample, seed=seed, runner=runner, on_stage=show
        )
    raise typer.Exit(max(summary.status for summary in summaries))


def _print_excerpt(folder: Path, name: str) -> None:
    """The part of a lifted program that we added to, with our lines marked."""
    from lift.cli.terminal import printable, stdout
    from lift.pipeline.lifting.manifest import lifted_path, read_lifted
    from lift.report.lines import original_numbers, split_lines, step_lines

    for done in (done for done in read_lifted(folder, []) if done.name == name):
        lines = split_lines(done.lifted.files[done.lifted.root])
        original = split_lines(done.original.files[done.lifted.root])
        numbers = original_numbers(original, lines, step_lines(done.steps, done.lifted.root))
        if added := [index for index, number in enumerate(numbers) if number is None]:
            stdout.print(f"\n{folder / lifted_path(done.lifted)}, with the steps from Z3's proof:\n")
            for index in range(max(added[0] - 4, 0), min(added[-1] + 3, len(lines)))[:_EXCERPT_LINES]:
                ours = numbers[index] is None
                mark = "+" if ours else " "
                stdout.print(
                    f"{index + 1:>4} {mark} {printable(lines[index])}", style="green" if ours else ""
                )
            stdout.print()
