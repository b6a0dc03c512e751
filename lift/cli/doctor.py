"""`vcot doctor`."""

import typer


def command() -> None:
    """Print the Verus and Z3 in use, lift a small program on them, and say what is missing.

    The exit status is 1 if a tool is there but does not work.
    """
    from rich.text import Text

    from lift.cli.terminal import printable, stdout
    from lift.pipeline.commands.doctor import diagnose

    tools = diagnose()
    for tool in tools:
        style = "red" if tool.broken else "yellow" if tool.remedy else "green"
        stdout.print(Text.assemble((f"{tool.name:<12}", style), printable(tool.found)))
        if tool.remedy:
            stdout.print(" " * 12 + printable(tool.remedy))
    raise typer.Exit(int(any(tool.broken for tool in tools)))
