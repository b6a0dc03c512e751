"""`vcot doctor`."""


def command() -> None:
    """Print the Verus and Z3 that vcot finds, and what to do if one is missing."""
    from lift.cli.terminal import stdout
    from lift.pipeline.cache import cache_folder

    stdout.print(f"cache  {cache_folder()}")
