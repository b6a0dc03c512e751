"""The ways to change fragile functions, from the least to the most that they change."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from lift import limits
from lift.pipeline.lifting.omissions import Dependencies
from lift.pipeline.lifting.reverify import Reverifier
from lift.pipeline.lifting.withdrawal import rejected_steps, steps_by_function
from lift.pipeline.stabilizing.trials import Tried, written_at
from lift.stabilizing.fewest import spare_lines
from lift.stabilizing.laws import law_calls, proved_by
from lift.stabilizing.steps import ALL_GOALS, LEMMAS, WEAK_GOALS, with_steps
from lift.trimming.deletion import Edit, deletions, edited, offset_after
from lift.trimming.proposals import Terms, homes_in, proof_at, propose
from lift.verus.programs import Program
from lift.verus.scopes.sources import Sources
from lift.verus.source import Span
from lift.verus.source.margins import Margins

_Edits = Set[tuple[str, Edit]]


class Offer(NamedTuple):
    #: For each function, the sets of steps or of edits that may mend it, the best first.
    choices: Mapping[str, Sequence[Set[Any]]]
    #: Returns the program with some of those steps or edits.
    applied: Callable[[Set[Any]], Program]


Remedy = Callable[[Tried, Reverifier], Offer]


def _steps(extent: int, before: Tried, verify: Reverifier) -> Offer:
    """Offer the fewest lifted steps with which each function passes."""
    failed = {name: own for name, own in before.fragile.items() if name not in before.beyond_steps}
    lifting, rejected = with_steps(replace(before.run, failures=()), failed, extent), set[str]()
    steps, choices = steps_by_function(lifting, lifting.printed[1]), dict[str, list[set[str]]]()

    def applied(kept: Set[str]) -> Program:
        gone = {step for own in steps.values() for step in own} - kept
        gone.update(Dependencies(lifting).unused(lifting.printed[1], gone))
        return before.run.program.with_files(lifting.print(gone)[0])

    for _ in range(limits.WITHDRAWAL_ROUNDS if steps else 0):
        files, where = lifting.print(rejected)
        if (full := verify.queries(before.run.program.with_files(files))).solved:
            for name, own in steps.items():
                spans = {s: range(where[s][1], where[s][2] + 1) for s in own if s not in rejected}
                new = {(where[s][0], line) for s, span in spans.items() for line in span}
                choices[name] = [
                    {s for s, span in spans.items() if {spare[n] for n in span if n in spare} != {True}}
                    for spare in spare_lines(before.run, full.run, name, new, before.hardest_for(name))
                ]
            break
        rejected.update(rejected_steps(lifting, full.errors, where))
    return Offer(choices, applied)


def _laws(before: Tried, verify: Reverifier) -> Offer:
    """Offer the fewest of vstd's lemmas that prove what `by (nonlinear_arith)` fails to."""
    program, sources, choices = before.run.program, Sources(before.run), dict[str, list[_Edits]]()
    vstd = "crate::vstd" if "--is-vstd" in program.flags else "vstd"
    for name, (file, assertions) in before.failing_products.items():
        source = sources[file]
        calls = {each: law_calls(source, each, vstd) for each in assertions}
        edits = sorted(proved_by(source, *pair) for pair in calls.items())
        full = verify.queries(program.with_files({file: edited(source.text, edits)}))
        ends = {each: offset_after(each.nodes[1].end, edits) for each in assertions}
        firsts = {each: Sources(full.run)[file].position(end)[0] + 1 for each, end in ends.items()}
        new = {(file, firsts[each] + n) for each in assertions for n in range(len(calls[each]))}
        trials = before.hardest_for(name)
        found = spare_lines(before.run, full.run, name, new, trials, is_local=True) if full.solved else []
        choices[name] = [
            {
                (file, proved_by(source, each, (c for n, c in enumerate(own, firsts[each]) if not spare[n])))
                for each, own in calls.items()
            }
            for spare in found[:1]
            if spare
        ]
    return Offer(choices, partial(_edited, program))


def _own_solver(before: Tried, _: Reverifier) -> Offer:
    """Offer a Z3 of its own to each function that runs out of resources."""
    sources, choices = Sources(before.run), dict[str, list[_Edits]]()
    for name in (name for name in before.fragile if name not in before.beyond_steps):
        file, function = written_at(before.run, name)
        if file and function and any(each.is_near_limit for each in before.results_of(name)):
            source = sources[file]
            at, margins = function.signature.start, Margins(source)
            line = f"#[verifier::spinoff_prover]{margins.newline}{margins.indent_at(at)}"
            if not any("spinoff_prover" in source[each] for each in function.attributes):
                choices[name] = [{(file, Edit(at, at, line))}]
    return Offer(choices, partial(_edited, before.run.program))


def _less_proof(before: Tried, _: Reverifier) -> Offer:
    """Offer each function without the proof that it does not need, which can lead Z3 astray."""
    sources, choices = Sources(before.run), dict[str, list[_Edits]]()
    names = {home: name for name, home in homes_in(before.run).items() if name in before.fragile}
    for each in (each for each in propose(before.run, names, Terms()) if each.spare):
        proof = proof_at(sources, each.home)
        spans = [Span(proof.parts[n].start, proof.parts[n].end) for n in each.spare]
        choices[names[each.home]] = [{(each.home.file, edit) for edit in deletions(proof.source, spans)}]
    return Offer(choices, partial(_edited, before.run.program))


def _edited(program: Program, edits: _Edits) -> Program:
    by_file = defaultdict[str, list[Edit]](list)
    for file, edit in sorted(edits):
        by_file[file].append(edit)
    return program.with_files({file: edited(program.files[file], own) for file, own in by_file.items()})


REMEDIES: Sequence[Remedy] = (
    _laws,
    partial(_steps, WEAK_GOALS),
    _own_solver,
    partial(_steps, ALL_GOALS),
    _less_proof,
    partial(_steps, LEMMAS),
)
