"""`explain`: why the obligations of a program, a bare log or a saved proof hold, or why they fail."""

import json
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

from lift import limits
from lift.audit.case import Case, Subject
from lift.audit.reliance import reliances
from lift.cache import code_version
from lift.checking.memo import remembered
from lift.errors import VcotError
from lift.files import output, read_text
from lift.kernel.normal import normalize
from lift.kernel.symbols import LABEL
from lift.lifter.lifting import Lifting, arrange
from lift.lifter.outcome import LiftedQuery
from lift.lifter.query import Detail, lift_query
from lift.pipeline.commands.record import VerusOptions, errors_of, runs_of
from lift.pipeline.commands.summary import Summary
from lift.pipeline.execution.runner import Runner
from lift.pipeline.explaining.earlier import Earlier
from lift.pipeline.explaining.failed import failed_obligations
from lift.pipeline.explaining.places import Place, place_of, program_and_place
from lift.pipeline.explaining.proved import proved_obligation
from lift.pipeline.explaining.wording import lines_of
from lift.pipeline.inputs.gathering import gather
from lift.smt.proof import Proof
from lift.smt.terms import subterms
from lift.tables import Row
from lift.verus.align import Origin
from lift.verus.contents import Entry, contents_of
from lift.verus.failures import Failure
from lift.verus.inputs import Input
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
    #: What the text says of each program, as plain data.
    programs: tuple[Row, ...] = ()

    @property
    def json(self) -> str:
        return json.dumps({"programs": self.programs, "errors": list(map(str, self.failures))}, indent=2)


def explain_proofs(
    path: str | PathLike[str],
    *,
    line: int | str | None = None,
    against: str | PathLike[str] | None = None,
    proof: str | PathLike[str] | None = None,
    flags: Sequence[str] = (),
    modules: Sequence[str] = (),
    function: str | None = None,
) -> Explanation:
    """Explain the obligations that fail or have steps, or all those at `line`, which may be `FILE:LINE`.

    `path` is a program, a run, a folder of these, an `.smt2` log, or a `FILE:LINE`. `against` is a lift of an
    earlier version: then only what fails is explained, by what its proof has lost. With `proof`, a file that
    holds what Z3 printed for `(get-proof)` on a log's query, Z3 is not asked for one.
    """
    path, place = program_and_place(Path(path))
    if place and line is not None:
        raise VcotError("the line is given twice", str(path), "Leave out --line")
    place = place if line is None else place_of(line)
    if path.suffix == ".smt2" and not against:
        place = place and Place(place.line)
        return _explanation([_program(_lift_log(path, place, Path(proof) if proof else None), place)], [])
    if proof:
        raise VcotError(
            "a saved proof belongs to one query", str(path), "Give that query's .smt2 file instead"
        )
    verus = VerusOptions(tuple(flags), tuple(modules), function)
    return explain_inputs(*gather([path]), verus, place, Path(against) if against else None)


def explain_inputs(
    items: Sequence[Input],
    failures: list[VcotError],
    verus: VerusOptions,
    place: Place | None,
    against: Path | None,
) -> Explanation:
    programs = []
    for item, run in runs_of(items, verus, Runner(jobs=0), may_all_fail=True):
        try:
            if isinstance(run, VcotError):
                raise run
            failures += errors_of(item, run)
            earlier = Earlier(against, item.name) if against else None
            programs.append(_explained(run, place and place.within(run.program), earlier))
        except VcotError as error:
            failures.append(error)
    return _explanation(programs, failures)


def write_explanations(
    items: Sequence[Input], folder: Path, verus: VerusOptions, against: Path | None
) -> Summary:
    """Explain the programs of a recipe, into files."""
    found = explain_inputs(items, [], verus, None, against)
    texts = {"explanation.txt": found.text, "explanation.json": found.json}
    with output(folder, "explain") as out:
        for name, text in texts.items():
            out.write(name, f"{text}\n")
    counts = {
        f"obligations {key}": sum(len(each[key]) for each in found.programs) for key in ("proved", "failed")
    }
    return Summary(
        "explain", len(found.programs), counts, found.failures, tuple(folder / name for name in texts)
    )


def _explanation(programs: Sequence[Row], failures: Sequence[VcotError]) -> Explanation:
    text = "\n".join(line for program in programs for line in lines_of(program))
    return Explanation(text, tuple(failures), tuple(programs))


def _explained(run: Run, place: Place | None, earlier: Earlier | None) -> Row:
    """A line of a function that fails stands for all of its failures, unless one is at that very line."""
    failing = [each for each in run.failures if place is None or _holds(run, each, place)]
    failed = list(failed_obligations(replace(run, failures=tuple(failing)), earlier))
    here = [
        r
        for r in failed
        if place and (place.line == r["exit_line"] or r["line"] <= place.line <= r["end_line"])
    ]
    nothing = arrange([], Sources(run))
    lifting = (
        nothing if earlier and not place else _lift(run.verified_part, place, may_find_none=bool(failing))
    )
    found = _program(lifting, place) | {"failed": here or failed, "rests_on": _grounds(run, lifting)}
    files = sorted({row["file"] for row in (*found["proved"], *found["failed"]) if row["file"]})
    if place and not place.file and files[1:]:
        remedy = f"Give one of {', '.join(f'{file}:{place.line}' for file in files)}"
        raise VcotError(f"several files have an obligation at line {place.line}", run.program.name, remedy)
    return found


def _holds(run: Run, failure: Failure, place: Place) -> bool:
    own, source = failure.text(run.program), Sources(run)[failure.file]
    return (
        place.file in (None, own.file)
        and source.position(own.start)[0] <= place.line <= source.position(own.end)[0]
    )


def _lift(run: Run, place: Place | None, *, may_find_none: bool = False) -> Lifting:
    """Lift the obligations at a place, or all."""
    sources, queries, before = Sources(run), list[LiftedQuery](), 0
    detail = Detail(has_budget=False)
    if place:
        detail = replace(detail, is_asked=lambda unit, own: _is_at(run, unit.span, own.origin, place))
    for contents in map(contents_of, run.logs):
        for entry in contents.entries.values():
            if place is None or (
                _may_have(sources, entry, place)
                and _has_place(run, read_unit(contents, entry, contents.sst), place)
            ):
                queries.append(replace(lift_query(contents, entry, sources, detail), before=before))
            before += sum(c.subject.startswith(LABEL) for c in entry.query.commands[entry.query.scope or 0 :])
    if place and not (queries or may_find_none):
        units = (unit for log in run.logs for unit in read_units(log, contents_of(log).sst))
        starts = (o.origin.span if o.origin else unit.span for unit in units for o in unit.obligations)
        near = {span.line for span in starts if span and place.file in (None, run.file_of(span.path))}
        lines = sorted(near, key=lambda other: abs(other - place.line))[:6]
        remedy = f"The nearest are at lines {', '.join(map(str, sorted(lines)))}" if lines else ""
        raise VcotError(
            "no obligation is at this line", f"{place.file or run.program.root}:{place.line}", remedy
        )
    return arrange(queries, sources, has_budget=False)


def _may_have(sources: Sources, entry: Entry, place: Place) -> bool:
    """Tell from the source whether a query may be about a place. A trait has the contracts of its `impl`s."""
    file, function = sources.function_at(log_span(entry.span))
    if not (file and function) or (function.owner and function.owner.trait):
        return True
    first, last = (sources[file].position(offset)[0] for offset in (function.start, function.end))
    return place.file in (None, file) and first <= place.line <= last


def _lift_log(path: Path, place: Place | None, saved: Path | None) -> Lifting:
    log = Log(str(path.with_suffix("")), read_text(path, limits.LOG_BYTES), None, None)
    run = Run(Program(path.name, {}, path.name), (log,), UNKNOWN_VERSION, UNKNOWN_VERSION)
    units = list(read_units(log, None))
    if not any(unit.obligations for unit in units):
        raise VcotError("there is no Verus query in it", str(path), "Give a log from `verus --log smt`")
    if saved is None:
        return _lift(run, place)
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


def _is_at(run: Run, query: LogSpan | None, origin: Origin | None, place: Place | None) -> bool:
    def has(span: LogSpan | None, first: int | None, last: int | None) -> bool:
        assert place
        is_in_file = span is not None and place.file in (None, run.file_of(span.path))
        return is_in_file and (first or 0) <= place.line <= (last or 0)

    if place is None or origin is None:
        return place is None or (query is not None and has(query, query.line, query.line))
    span = origin.span
    return has(origin.at, origin.exit_line, origin.exit_line) or bool(
        span and has(span, span.line, span.end_line)
    )


def _has_place(run: Run, unit: Unit, place: Place) -> bool:
    return any(_is_at(run, unit.span, obligation.origin, place) for obligation in unit.obligations)


def _program(lifting: Lifting, place: Place | None) -> Row:
    run = lifting.sources.run
    outcomes = [(name, q, o) for name, q, o in lifting.outcomes() if _is_at(run, q.span, o.origin, place)]
    shown = [(name, q, o) for name, q, o in outcomes if place or o.written or o.replay != "proved"]
    return {
        "program": run.program.name,
        "failed": [],
        "proved": [proved_obligation(lifting, *each) for each in shown],
        "without_steps": len(outcomes) - len(shown),
        "rests_on": {},
    }


def _grounds(run: Run, lifting: Lifting) -> dict[str, list[str]]:
    """Return what each lifted function trusts. That is cached, since all its lines rest on the same."""
    wanted = list(dict.fromkeys(query.path for query in lifting.queries if query.outcomes))
    logs = [(log.smt, len(log.air or ""), len(log.sst or "")) for log in run.logs]
    key = "grounds", code_version(), run.program.digest(), run.z3.version, logs, wanted
    return remembered(key, lambda: _traced_grounds(run, wanted)) if wanted else {}


def _traced_grounds(run: Run, wanted: Sequence[str]) -> dict[str, list[str]]:
    case = Case(Subject(run.program, run, failures=run.failures), with_verus=False)
    with closing(case.prover):
        found = [reliance for reliance in reliances(case, wanted) if reliance.grounds]
    return {str(reliance.function.function): list(map(str, reliance.grounds)) for reliance in found}
