"""`explain`: the chains of a run, a bare log or a saved proof, as text for a person."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path

from lift import limits
from lift.audit.case import Case, Subject
from lift.audit.reliance import reliances
from lift.errors import VcotError
from lift.files import read_text
from lift.kernel.normal import normalize
from lift.lifter.driver import lift_queries
from lift.lifter.lifting import Lifting
from lift.lifter.pieces import Goal, Heading, Result
from lift.lifter.printer.citations import quoting
from lift.lifter.printer.notes import Citation, Note
from lift.pipeline.commands.record import VerusOptions, runs_of
from lift.pipeline.execution.runner import Runner
from lift.pipeline.inputs.gathering import gather
from lift.smt.proof import Proof
from lift.smt.replay import Replay
from lift.smt.terms import subterms
from lift.verus.obligations import Obligation, Unit, read_units
from lift.verus.programs import Program
from lift.verus.runs import UNKNOWN_VERSION, Log, Run


@dataclass(frozen=True)
class Explanation:
    text: str
    #: The inputs that could not be explained.
    failures: tuple[VcotError, ...] = ()


def explain_proofs(
    path: str | PathLike[str],
    *,
    line: int | None = None,
    proof: str | PathLike[str] | None = None,
    flags: Sequence[str] = (),
) -> Explanation:
    """Explain the obligations that have steps, or all those at `line`.

    `path` is a program, a run, a folder of these, or an `.smt2` log. With `proof`, a file that holds what
    Z3 printed for `(get-proof)` on that log's query, Z3 is not asked for one.
    """
    path = Path(path)
    if path.suffix == ".smt2":
        return Explanation("\n".join(_report(_lift_log(path, line, Path(proof) if proof else None), line)))
    if proof:
        raise VcotError(
            "a saved proof belongs to one query", str(path), "Give that query's .smt2 file instead"
        )
    items, failures = gather([path])
    lines: list[str] = []
    for _, run in runs_of(items, VerusOptions(tuple(flags)), Runner(jobs=0)):
        try:
            if isinstance(run, VcotError):
                raise run
            lines += _report(lift_queries(run, wanted=partial(_has_line, line=line), has_budget=False), line)
            lines += _grounds(run, line)
        except VcotError as error:
            failures.append(error)
    return Explanation("\n".join(lines), tuple(failures))


def _lift_log(path: Path, line: int | None, saved: Path | None) -> Lifting:
    log = Log(str(path.with_suffix("")), read_text(path, limits.LOG_BYTES), None, None)
    run = Run(Program(path.name, {}, path.name), (log,), UNKNOWN_VERSION, UNKNOWN_VERSION)
    units = list(read_units(log, None))
    if not any(unit.obligations for unit in units):
        raise VcotError("there is no Verus query in it", str(path), "Give a log from `verus --log smt`")
    if saved is None:
        return lift_queries(run, wanted=partial(_has_line, line=line), has_budget=False)
    proof = Proof(read_text(saved, limits.SOLVER_OUTPUT_BYTES), str(saved))
    stated = set(subterms(*(normalize(formula, {}) for formula in proof.assertions())))

    def fit(unit: Unit) -> tuple[bool, int]:
        parts = {h.term for obligation in unit.obligations for h in obligation.hypotheses}
        has_goal = any(obligation.goal in stated for obligation in unit.obligations)
        return has_goal, len(parts & stated) - len(parts - stated)

    best = max(units, key=fit)
    if not fit(best)[0]:
        raise VcotError(
            f"it is not a proof of a query in {path.name}", str(saved), "Save the proof of that query"
        )
    replays = [Replay("proved", proof)] * len(best.obligations)
    return lift_queries(run, prover=lambda _: replays, wanted=lambda unit: unit.index == best.index)


def _is_at(unit: Unit | Heading, obligation: Obligation | Goal, line: int | None) -> bool:
    origin = obligation.origin
    if line is None or origin is None:
        return line is None or (unit.span is not None and unit.span.line == line)
    exit_line = origin.at and (origin.at.end_line if origin.position == "function" else origin.at.line)
    return line == exit_line or (origin.span is not None and origin.span.line <= line <= origin.span.end_line)


def _has_line(unit: Unit, line: int | None) -> bool:
    return any(_is_at(unit, obligation, line) for obligation in unit.obligations)


def _report(lifting: Lifting, line: int | None) -> Iterator[str]:
    outcomes = [o for o in lifting.outcomes if o.replay != "skipped" and _is_at(o.unit, o.obligation, line)]
    if line is not None and not outcomes:
        starts = (o.obligation.origin.span if o.obligation.origin else o.unit.span for o in lifting.outcomes)
        lines = sorted({span.line for span in starts if span}, key=lambda other: abs(other - line))[:6]
        remedy = f"The nearest are at lines {', '.join(map(str, sorted(lines)))}" if lines else ""
        raise VcotError("no obligation is at this line", f"{lifting.run.program.root}:{line}", remedy)
    shown = [o for o in outcomes if line is not None or o.notes or o.replay != "proved"]
    for outcome in shown:
        yield from _chain(lifting, outcome)
        yield ""
    if len(shown) < len(outcomes):
        rest = len(outcomes) - len(shown)
        yield f"{lifting.run.program.name}: {rest} of {len(outcomes)} obligations need no step of their own."


def _grounds(run: Run, line: int | None) -> Iterator[str]:
    case = Case(Subject(run.program, run), with_verus=False)
    wanted = dict.fromkeys(unit.path for unit in case.units if _has_line(unit, line))
    with closing(case.prover):
        found = [reliance for reliance in reliances(case, wanted) if reliance.grounds]
    for reliance in found:
        yield f"The proof of {reliance.function.function} rests on:"
        yield from (f"  {ground}" for ground in reliance.grounds)


def _chain(lifting: Lifting, outcome: Result) -> Iterator[str]:
    origin, size = outcome.obligation.origin, outcome.proof_size
    quoted = quoting(lifting.sources)(origin.span) if origin else None
    place = f" at {quoted[0]}:{quoted[1]}" if quoted else ""
    proof = f"Z3's proof has {size:,} nodes" if size is not None else f"Z3 gave no proof ({outcome.replay})"
    yield f"{outcome.id}: {outcome.obligation.kind} in {outcome.unit.function}{place}. {proof}."
    if quoted:
        yield f"  {quoted[1]} | {quoted[2]}"
    elif outcome.goal:
        yield f"  goal | {outcome.goal}"
    yield f"  without it: {outcome.obligation.message}"
    for note in outcome.notes:
        yield from _step(note, "  ")
    if outcome.remark and outcome.remark != outcome.unit.unmapped:
        yield f"  note: {outcome.remark}"
    if outcome.certificate:
        yield f"  so the goal holds (certificate {outcome.certificate})"
        yield from (f"      from   {_cited(premise)}" for premise in outcome.closing)


def _step(note: Note, indent: str) -> Iterator[str]:
    yield f"{indent}[{note.id}] {note.text}"
    if note.kind != "case":
        checked = f" (certificate {note.certificate})" if note.certificate else ""
        yield f"{indent}    why    {note.reason}{checked}"
        yield from (f"{indent}    from   {_cited(premise)}" for premise in note.premises)
        yield from (f"{indent}    proof  {node}" for node in note.proof_nodes)
    for child in note.children:
        yield from _step(child, indent + "    ")


def _cited(premise: Citation) -> str:
    if premise.step:
        return f"[{premise.step}]"
    return f"{premise.kind}{f', line {premise.line}' if premise.line else ''}: {premise.text}"
