"""Break lifted programs, and count how often `vcot explain --against` names what was deleted.

python benchmarks/breakage.py OUT [--seed 0] [--count 100]

OUT is what `vcot lift` wrote for single files. Each program that verifies loses one invariant, precondition
or lemma call, the kinds taking turns, at a random place whose deletion makes a proof fail. A hit is an answer
in which a lost premise is at the lines of the deleted text.
"""

import argparse
import random
import tempfile
from collections import Counter
from itertools import cycle, islice
from pathlib import Path

from lift import explain_proofs
from lift.pipeline.lifting.manifest import LiftedProgram, read_lifted
from lift.trimming.deletion import deletions, edited
from lift.trimming.removables import CALL, INVARIANT, Proof
from lift.verus.source import Source, Span, clause_spans, parsed

KINDS = (INVARIANT, "precondition", CALL)
#: The deletions that are tried in a program, since many break nothing.
TRIES = 8


def without(source: Source, kind: str, span: Span) -> str:
    if kind == "precondition":
        return f"{source.text[: span.start]}true{source.text[span.end :]}"
    return edited(source.text, deletions(source, [span]))


def victims(source: Source, kind: str) -> list[Span]:
    if kind == "precondition":
        return [span for function in source.functions for span in clause_spans(function.clauses, "requires")]
    parts = (part for function in source.functions for part in Proof(source, function).parts)
    return [Span(part.start, part.end) for part in parts if part.kind == kind]


def trial(done: LiftedProgram, out: Path, kind: str, rng: random.Random) -> tuple[bool, int] | None:
    """Whether the deleted text is named, and how many premises are. None if no deletion breaks a proof."""
    source = parsed(done.original.files[done.original.root], done.original.root)
    spans = victims(source, kind)
    for span in rng.sample(spans, min(len(spans), TRIES)):
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, source.path)).write_text(without(source, kind, span), newline="")
            answer = explain_proofs(path, against=out, flags=done.original.flags)
        if answer.programs and answer.failures:
            earlier = [row["earlier"] for row in answer.programs[0]["failed"] if row["earlier"]]
            named = {premise["line"] for row in earlier for premise in row["lost"]}
            first, last = source.position(span.start)[0], source.position(span.end)[0]
            if not (is_hit := bool(named & {*range(first, last + 1)})):
                print(
                    f"missed in {done.name}: {kind} at line {first}: {source[span]}\n{answer.text}",
                    flush=True,
                )
            return is_hit, len(named)
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, nargs="+")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=100)
    given = parser.parse_args()
    rng, counts = random.Random(given.seed), Counter[str]()
    for out, done in ((each, own) for each in given.out for own in read_lifted(each) if not own.failures):
        if counts["broken"] == given.count:
            break
        for kind in islice(cycle(KINDS), counts["broken"], counts["broken"] + len(KINDS)):
            if result := trial(done, out, kind, rng):
                counts.update({"broken": 1, kind: 1, "named": result[0], "named alone": result == (True, 1)})
                break
    print(dict(counts))


if __name__ == "__main__":
    main()
