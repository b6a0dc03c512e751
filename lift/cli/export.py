"""`vcot export`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from lift.cli.options import DEFAULT_OUT, Out


def command(
    dataset: Annotated[Path, typer.Argument(help="A dataset, in Parquet or in the published layout.")],
    out: Out = DEFAULT_OUT,
    format: Annotated[
        Literal["files", "chat"], typer.Option(help="chat writes JSON Lines for training, in sft/ and rl/.")
    ] = "files",
) -> None:
    """Write a dataset's tasks as .rs files in VCoT-Bench's folder layout, or as conversations."""
    from lift.cli.terminal import finish
    from lift.pipeline.commands.export import export_dataset

    finish(export_dataset(dataset, out, format=format))
