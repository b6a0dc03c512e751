"""`python -m lift` is the `vcot` command."""

from lift.cli import main

main()
