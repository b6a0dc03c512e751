"""Lift one run: from its logs to a checked program and its rows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from textwrap import shorten

from lift.chain.steps import Step, walk
from lift.chain.storage import Placed, Stored, dumps
from lift.detail import Detail
from lift.jobs import JOB_SIZE, Flow, Job, as_one_job, in_place
from lift.lifter.lifting import Lifting, arrange, in_order
from lift.lifter.printer.citations import QUOTED
from lift.lifter.printer.statements import text_of
from lift.pipeline.lifting.keeping import Keeper, Kept
from lift.pipeline.lifting.leaps import Recount, recount
from lift.pipeline.lifting.omissions import not_outlined
from lift.pipeline.lifting.queries import query_jobs, work_in
from lift.pipeline.lifting.restatements import restatements
from lift.pipeline.lifting.rows import Row, Rows
from lift.pipeline.lifting.stepless import stepless
from lift.pipeline.lifting.withdrawal import FRAGILE, check_lifting, is_exhaustion
from lift.verus.programs import Program
from lift.verus.runs import UNKNOWN_VERSION, Run
from lift.verus.scopes.sources import Sources

#: Verus's check and the count of leaps take about as long as the queries do.
_CHECKING_WORK = 1.0


@dataclass(frozen=True)
class Options:
    verify: bool
    detail: Detail = "concise"
    certificates: bool = False


@dataclass(frozen=True)
class Lifted:
    program: Program
    #: None if Verus did not check it, and False if it accepts all but the run's failures.
    verified: bool | None
    steps: list[Row]
    obligations: list[Row]
    certificates: dict[str, str]
    #: The chains and their queries, as the checker reads them back.
    chains: bytes
    #: False if Verus ran out of time or memory, so that another try may give another result.
    settled: bool
    warnings: tuple[str, ...]
    #: The functions that got no steps, each with why.
    stepless: dict[str, str]
    #: Z3's resource count in Verus, as written and as lifted. None unless both are known.
    costs: tuple[int, int] | None = None


def lift_anywhere(run: Run, options: Options) -> Flow[Lifted]:
    """Lift a large run on all workers, and a small one on one. The result is the same."""
    if sum(map(work_in, run.logs)) < 2 * JOB_SIZE:
        return (yield from as_one_job(partial(lift_run, run, **vars(options))))
    return (yield from _lifting(run, options))


def lift_run(run: Run, *, verify: bool, detail: Detail = "concise", certificates: bool = False) -> Lifted:
    """Lift a run in this process."""
    return in_place(_lifting(run, Options(verify, detail, certificates)))


def _lifting(run: Run, options: Options) -> Flow[Lifted]:
    run = run.verified_part
    jobs = query_jobs(run, _CHECKING_WORK if options.verify else 0, is_concise=options.detail == "concise")
    kept = chain.from_iterable((yield list(jobs)))
    bare = replace(run, logs=tuple(replace(log, air=None, sst=None) for log in run.logs))
    label = "run Verus" if options.verify else ""
    written: list[tuple[Lifted, Recount | None]] = yield [
        Job(partial(_written, bare, list(kept), options), label, 1)
    ]
    ((lifted, again),) = written
    if again is None:
        return lifted
    counts = list(chain.from_iterable((yield list(again.jobs()))))
    rows = list(again.totals(lifted.obligations, counts))
    uncounted = dict.fromkeys(row["function"] for row in rows if row["leap"] is None)
    warnings = [f"the leaps of {name} are not all counted: that is past Z3's limit" for name in uncounted]
    is_short = any(row["leap"] for row in rows) or any(row["status"] == "withdrawn" for row in lifted.steps)
    if _is_foreign(run, again.run) and is_short:
        releases = f"Verus {run.verus_version}, and checked with {again.run.verus_version}"
        warnings.insert(
            0, f"it was recorded with {releases}. Lift its source for steps that fit this one's vstd"
        )
    warnings += restatements(rows, lifted.steps, run.program.files)
    return replace(lifted, obligations=rows, warnings=(*lifted.warnings, *warnings))


def arranged(run: Run, kept: Iterable[Kept]) -> Lifting:
    """Put together the queries that the jobs have lifted."""
    sources, logs = Sources(run), {log.name: number for number, log in enumerate(run.logs)}
    queries = map(Keeper(sources).open, sorted(kept, key=lambda own: (logs[own.log], own.index)))
    return arrange(in_order(list(queries)), sources)


def _written(run: Run, kept: Sequence[Kept], options: Options) -> tuple[Lifted, Recount | None]:
    """Arrange and print the lifted queries, and have Verus check them. Their leaps are yet to be counted."""
    lifting, omit = arranged(run, kept), not_outlined if options.detail == "outline" else None
    checked = check_lifting(lifting, omit) if options.verify else None
    lifting, blamed = (checked.lifting, checked.withdrawn) if checked else (lifting, {})
    omitted = omit(lifting) if omit else set()
    files, where = lifting.print({*omitted, *blamed})
    rejected = {step.id for _, _, o in lifting.outcomes() if o.rejection for step in walk(o.written)}
    rows = Rows(lifting, where, {*rejected, *blamed}, omitted)
    is_foreign = bool(checked and _is_foreign(run, checked.run))
    certificates = dict(_certificates(lifting)) if options.certificates else {}
    unwritten = (name for name, script in certificates.items() if script is None)
    lifted = Lifted(
        checked.run.program if checked else run.program.with_files(files),
        not run.failures if checked else None,
        list(rows.steps()),
        list(rows.obligations()),
        {name: script for name, script in certificates.items() if script},
        _stored(lifting, omitted),
        checked is None or checked.settled,
        (
            *_faults(lifting),
            *(
                f"the certificate of {n} is not written: that is past EXPORT_DEPTH or EXPORT_HEIGHTS"
                for n in unwritten
            ),
            *_withdrawals(lifting, blamed, is_foreign),
        ),
        stepless(lifting, where),
        _costs(run, checked.run) if checked and not is_foreign else None,
    )
    return lifted, recount(lifting, checked.run, where, is_foreign=is_foreign) if checked else None


def _costs(before: Run, after: Run) -> tuple[int, int] | None:
    failing = {failure.function for failure in before.failures}
    first, second = (
        sum(n for name, n in run.costs.items() if name not in failing) for run in (before, after)
    )
    return (first, second) if first and second else None


def _is_foreign(recorded: Run, checked: Run) -> bool:
    return recorded.verus_version not in (UNKNOWN_VERSION, checked.verus_version)


def _certificates(lifting: Lifting) -> Iterator[tuple[str, str | None]]:
    from lift.lifter.certificates import exported  # pysmt is slow to load

    return (found for query in lifting.queries if any(query.chains()) for found in exported(lifting, query))


def _stored(lifting: Lifting, omitted: set[str]) -> bytes:
    """Return what the checker needs in order to do its work again."""
    chains = [
        Placed(q.log, q.index, outcome.label, own) for q in lifting.queries for outcome, own in q.chains()
    ]
    texts = {name: text_of(step) for name, step in lifting.steps.items() if name not in omitted}
    return dumps(Stored({log.name: log.smt for log in lifting.sources.run.logs}, chains, texts))


def _faults(lifting: Lifting) -> Iterator[str]:
    yield from dict(pair for query in lifting.queries[::-1] for pair in query.warnings.items()).values()
    for name, query, outcome in lifting.outcomes():
        if outcome.met_bug:
            yield f"{name} in {query.function} has no steps: {outcome.remark}"
        if outcome.rejection:
            what = f"the chain of {name} in {query.function}"
            yield f"the checker does not pass {what}, so it is not inserted: {outcome.rejection}"


def _withdrawals(lifting: Lifting, withdrawn: Mapping[str, str], is_foreign: bool) -> Iterator[str]:
    """One warning for each function and error. A run `is_foreign` if another release of Verus recorded it."""
    groups: dict[tuple[str, str], list[Step]] = {}
    for _, query, outcome in lifting.outcomes():
        for step in (step for step in walk(outcome.written) if step.id in withdrawn and step.verdict):
            groups.setdefault((query.function, withdrawn[step.id]), []).append(step)
    for (function, error), steps in groups.items():
        if is_exhaustion(error):
            yield f"withdrew {len(steps):,} of the steps of {function}, to keep it within its resource limit"
        elif error == FRAGILE:
            yield f"withdrew {len(steps):,} of the steps of {function}: {error}"
        else:
            more = f" and {len(steps) - 1:,} more" if steps[1:] else ""
            blame = "" if is_foreign else ", which is a bug in vcot"
            first = shorten(text_of(steps[0]), QUOTED)
            yield f"withdrew `{first}`{more} from {function}{blame}. Verus said: {error}"
