"""Check that a lifted file is the original with its steps, and with nothing else."""

from collections import Counter
from collections.abc import Iterator, Sequence

from lift.recheck.faults import Fault, Row
from lift.recheck.scaffolding import Scaffolding
from lift.recheck.statements import Statements
from lift.verus.source import tokenize


def placement(file: str, original: str, lifted: str, steps: Sequence[Row]) -> Iterator[Fault]:
    """Each step is at its lines, token for token, and what is left is the original's code."""
    nodes, statements, scaffolding = tokenize(lifted, file)[0], Statements(lifted, steps), Scaffolding()
    rest = statements.without_steps(nodes)
    for row in steps:
        if row["step"] not in statements.found:
            yield Fault(row["step"], f"its text is not at line {row['line']} of {file}")
    if not scaffolding.fits(tokenize(original, file)[0], rest):
        line = statements.line(scaffolding.reached)
        yield Fault(
            file, f"at line {line} has code that is neither the original's nor a step's, or lacks some"
        )
    # Rust, an editor and a terminal disagree on which of these end a line.
    for character in Counter(lifted) - Counter(original):
        if not character.isprintable() and character not in "\t\r\n":
            yield Fault(
                file, f"has a character that the original lacks and that cannot be seen: {character!a}"
            )
