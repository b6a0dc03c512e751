"""`explain`: the chains of a run, a bare log or a saved proof, as text for a person."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

from lift import limits
from lift.audit.case import Case, Subject
from lift.audit.reliance import reliances
from lift.cache import code_version
from lift.chain.steps import Kind, Premise, Step
from lift.checking.memo import remembered
from lift.errors import VcotError
from lift.files import read_text
from lift.kernel.normal import normalize
from lift.kernel.symbols import LABEL
from lift.lifter.lifting import Lifting, arrange
from lift.lifter.outcome import LiftedQuery, Outcome
from lift.lifter.printer.citations import QUOTED, cite
from lift.lifter.printer.expressions import text
from lift.lifter.printer.statements import reason_of, text_of
from lift.lifter.query import Detail, lift_query
from lift.pipeline.commands.record import VerusOptions, errors_of, runs_of
from lift.pipeline.execution.runner import Runner
from lift.pipeline.inputs.gathering import gather
from lift.pipeline.lifting.rows import proof_nodes
from lift.smt.proof import Proof
from lift.smt.terms import subterms
from lift.verus.align import Origin
from lift.verus.contents import Entry, contents_of
from lift.verus.obligations import Unit, read_unit, read_units
from lift.verus.programs import Program
from lift.verus.runs import UNKNOWN_VERSION, Log, Run
from lift.verus.scopes.sources import Sources
from lift.verus.spans import LogSpan, log_span


@dataclass(frozen=True)
class Explanation:
    text: str
    #: The inputs that could not be explained, and the functions that do not verify.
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
    for item, run in runs_of(items, VerusOptions(tuple(flags)), Runner(jobs=0)):
        try:
            if isinstance(run, VcotError):
                raise run
            failures += errors_of(item, run)
            lines += [*_report(lifting := _lift(run.verified_part, line), line), *_grounds(run, lifting)]
        except VcotError as error:
            failures.append(error)
    return Explanation("\n".join(lines), tuple(failures))


def _lift(run: Run, line: int | None) -> Lifting:
    """Lift the obligations at a line, or all."""
    sources, queries, before = Sources(run), list[LiftedQuery](), 0
    detail = Detail(has_budget=False)
    if line is not None:
        detail = replace(detail, is_asked=lambda unit, own: _is_at(unit.span, own.origin, line))
    for contents in map(contents_of, run.logs):
        for entry in contents.entries.values():
            if line is None or (
                _may_have(sources, entry, line) and _has_line(read_unit(contents, entry, contents.sst), line)
            ):
                queries.append(replace(lift_query(contents, entry, sources, detail), before=before))
            before += sum(c.subject.startswith(LABEL) for c in entry.query.commands[entry.query.scope or 0 :])
    if line is not None and not queries:
        units = (unit for log in run.logs for unit in read_units(log, contents_of(log).sst))
        starts = (o.origin.span if o.origin else unit.span for unit in units for o in unit.obligations)
        lines = sorted({span.line for span in starts if span}, key=lambda other: abs(other - line))[:6]
        remedy = f"The nearest are at lines {', '.join(map(str, sorted(lines)))}" if lines else ""
        raise VcotError("no obligation is at this line", f"{run.program.root}:{line}", remedy)
    return arrange(queries, sources, has_budget=False)


def _may_have(sources: Sources, entry: Entry, line: int) -> bool:
    """Tell from the source whether a query may be about a line. A trait has the contracts of its `impl`s."""
    file, function = sources.function_at(log_span(entry.span))
    if not (file and function) or (function.owner and function.owner.trait):
        return True
    return sources[file].position(function.start)[0] <= line <= sources[file].position(function.end)[0]


def _lift_log(path: Path, line: int | None, saved: Path | None) -> Lifting:
    log = Log(str(path.with_suffix("")), read_text(path, limits.LOG_BYTES), None, None)
    run = Run(Program(path.name, {}, path.name), (log,), UNKNOWN_VERSION, UNKNOWN_VERSION)
    units = list(read_units(log, None))
    if not any(unit.obligations for unit in units):
        raise VcotError("there is no Verus query in it", str(path), "Give a log from `verus --log smt`")
    if saved is None:
        return _lift(run, line)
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
    contents, sources = contents_of(log), Sources(run)
    detail = Detail(has_budget=False, is_asked=lambda *_: True, proof=proof)
    query = lift_query(contents, contents.entries[best.index], sources, detail)
    before = sum(len(unit.obligations) for unit in units if unit.index < best.index)
    return arrange([replace(query, before=before)], sources, has_budget=False)


def _is_at(query: LogSpan | None, origin: Origin | None, line: int | None) -> bool:
    if line is None or origin is None:
        return line is None or (query is not None and query.line == line)
    span = origin.span
    return line == origin.exit_line or (span is not None and span.line <= line <= span.end_line)


def _has_line(unit: Unit, line: int) -> bool:
    return any(_is_at(unit.span, obligation.origin, line) for obligation in unit.obligations)


def _report(lifting: Lifting, line: int | None) -> Iterator[str]:
    outcomes = [(name, q, o) for name, q, o in lifting.outcomes() if _is_at(q.span, o.origin, line)]
    shown = [(name, q, o) for name, q, o in outcomes if line is not None or o.written or o.replay != "proved"]
    for each in shown:
        yield from _chain(lifting, *each)
        yield ""
    if rest := len(outcomes) - len(shown):
        program = lifting.sources.run.program
        yield f"{program.name}: {rest} of {len(outcomes)} obligations need no step of their own."


def _grounds(run: Run, lifting: Lifting) -> list[str]:
    """The other lines of a function rest on the same, so that is kept in the cache."""
    wanted = list(dict.fromkeys(query.path for query in lifting.queries if query.outcomes))
    logs = [(log.smt, len(log.air or ""), len(log.sst or "")) for log in run.logs]
    key = "grounds", code_version(), run.program.digest(), run.z3.version, logs, wanted
    return remembered(key, lambda: list(_traced_grounds(run, wanted)))


def _traced_grounds(run: Run, wanted: Sequence[str]) -> Iterator[str]:
    case = Case(Subject(run.program, run, failures=run.failures), with_verus=False)
    with closing(case.prover):
        found = [reliance for reliance in reliances(case, wanted) if reliance.grounds]
    for reliance in found:
        yield f"The proof of {reliance.function.function} rests on:"
        yield from (f"  {ground}" for ground in reliance.grounds)


def _chain(lifting: Lifting, name: str, query: LiftedQuery, outcome: Outcome) -> Iterator[str]:
    quoted, size = lifting.sources.quote(outcome.origin.span) if outcome.origin else None, outcome.proof_size
    place = f" at {quoted[0]}:{quoted[1]}" if quoted else ""
    failure = "" if outcome.replay == "proved" else f" Z3 gave no proof ({outcome.replay})."
    proof = failure if size is None else f" Z3's proof has {size:,} nodes."
    yield f"{name}: {outcome.kind} in {query.function}{place}.{proof}"
    if quoted:
        yield f"  {quoted[1]} | {quoted[2][:QUOTED]}"
    elif outcome.goal:
        yield f"  goal | {text(outcome.goal)}"
    yield f"  without it: {outcome.message}"
    for step in outcome.written:
        yield from _step(lifting, step, "  ")
    if outcome.remark and outcome.remark != query.unmapped:
        yield f"  note: {outcome.remark}"
    if outcome.chain and outcome.chain.verdict:
        yield f"  so the goal holds (certificate {outcome.chain.verdict.outcome})"
        yield from (f"      from   {premise}" for premise in _cited(lifting, outcome.chain.closing or ()))


def _step(lifting: Lifting, step: Step, indent: str) -> Iterator[str]:
    yield f"{indent}[{step.id}] {text_of(step)}"
    if step.kind is not Kind.CASE:
        checked = f" (certificate {step.verdict.outcome})" if step.verdict else ""
        yield f"{indent}    why    {reason_of(step)}{checked}"
        yield from (f"{indent}    from   {premise}" for premise in _cited(lifting, step.premises))
        yield from (f"{indent}    proof  {node}" for node in proof_nodes(step))
    for inner in step.body:
        yield from _step(lifting, inner, indent + "    ")


def _cited(lifting: Lifting, premises: Sequence[Premise]) -> Iterator[str]:
    for cited in cite(premises, lifting.steps, lifting.sources):
        line = f", line {cited.line}" if cited.line else ""
        yield f"[{cited.step}]" if cited.step else f"{cited.kind}{line}: {cited.text}"
