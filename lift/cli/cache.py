"""`vcot cache`."""

from typing import Annotated

import typer


def command(
    clear: Annotated[bool, typer.Option("--clear", help="Delete all that vcot keeps there.")] = False,
) -> None:
    """Print the cache's place and size, or clear it."""
    from lift import cache
    from lift.cli.terminal import printable

    if clear:
        cache.clear()
    typer.echo(printable(str(cache.cache_folder())))
    for part, megabytes in cache.sizes().items():
        typer.echo(
            f"  {part:<8}{megabytes:>8,} MB" + f" of {cache.size_limit() >> 20:,}" * (part == "results")
        )
