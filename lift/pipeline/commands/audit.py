"""`vcot audit`: programs, runs and datasets in, findings out."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from importlib import metadata
from os import PathLike
from pathlib import Path

from lift.audit.baseline import Baseline, described
from lift.audit.case import Subject
from lift.audit.checks import NAMES, USUAL, applicable
from lift.audit.examine import Asked, examination
from lift.audit.findings import NOT_CHECKED, SEVERITIES
from lift.audit.sarif import SARIF_FILE, sarif
from lift.audit.table import (
    FINDINGS,
    FINDINGS_FILE,
    STRENGTH,
    STRENGTH_FILE,
    TRUST,
    TRUST_FILE,
    finding_row,
    strength_row,
    trust_rows,
)
from lift.confinement import ALLOW, why_code_may_not_run
from lift.errors import VcotError
from lift.files import output
from lift.pipeline.commands.record import verus_versions
from lift.pipeline.commands.summary import Summary, first_few
from lift.pipeline.execution.runner import DEFAULT_RUNNER, Runner
from lift.pipeline.inputs.audit_subjects import Found, Originals, find_subjects
from lift.tables import Row, table_writer
from lift.verus.narrowing import narrowed
from lift.verus.releases import untested

_FORMATS = ("parquet", "sarif")
_NO_CLEAN_BILL = (
    "A finding is proved, but Z3 cannot prove the absence of one: no finding is not a clean bill."
)


def audit_inputs(
    inputs: Sequence[str | PathLike[str]],
    out: str | PathLike[str],
    *,
    against: str | PathLike[str] | None = None,
    verify: bool = True,
    checks: Sequence[str] = (),
    thorough: bool = False,
    flags: Sequence[str] = (),
    modules: Sequence[str] = (),
    function: str | None = None,
    run: bool = True,
    format: str = "parquet",
    baseline: str | PathLike[str] | None = None,
    accept: bool = False,
    fail_on: str = "error",
    runner: Runner = DEFAULT_RUNNER,
    on_finding: Callable[[Row], None] | None = None,
) -> Summary:
    """Look for defects in programs, runs, lifted programs and datasets, and write `out/findings.parquet`.

    `against` holds the originals, to which the programs should add only proof. Without `verify`, Verus is
    not used. `checks` names the only checks to run. `thorough` adds `unused-step` to the usual ones, and has
    `unstable-proof` try cheap proofs too. `on_finding` is given each row as it is written.
    Without `run`, no function is compiled and run. `format="sarif"` also writes `out/findings.sarif`.
    `baseline` is a file of accepted findings, to which `accept` writes all of this audit's. `found_errors`
    says whether any other is as grave as `fail_on`. A check that could not run is an error, which no
    baseline accepts, unless `verify` is off and `checks` is empty.
    """
    if unknown := [name for name in checks if name not in NAMES]:
        raise VcotError("there is no such check", unknown[0], f"Choose from {', '.join(sorted(NAMES))}")
    for name, value, known in (("format", format, _FORMATS), ("severity", fail_on, SEVERITIES)):
        if value not in known:
            raise VcotError(f"there is no such {name}", value, f"Choose from {', '.join(known)}")
    if accept and (baseline is None or checks or modules or function):
        raise VcotError(
            "needs a whole audit, and a file to write",
            "--accept",
            "Give --baseline FILE, and no --check, --module or --function",
        )
    accepted = None if baseline is None else Baseline(Path(baseline), is_accepting=accept)
    failures: list[VcotError] = []
    originals = Originals(Path(against)) if against is not None else None
    tools = verus_versions() if verify else None
    paths = [Path(path) for path in inputs]
    subjects, total = find_subjects(paths, narrowed(flags, modules, function), tools is not None, failures)
    if not total:
        place, remedy = ", ".join(map(str, paths)), "Give programs, runs or a dataset with tasks"
        empty = VcotError("there is nothing to audit", place, remedy)
        return Summary("audit", 0, failures=tuple(failures) or (empty,))
    wanted, is_whole = tuple(checks) or (NAMES if thorough else USUAL), not checks
    asked = Asked(
        with_verus=tools is not None,
        only=wanted,
        may_run=run,
        with_trust=is_whole,
        may_lack_verus=is_whole and not verify,
        with_strength=is_whole,
        is_thorough=thorough or not is_whole,
    )
    stage = partial(examination, asked=asked)
    tally = _Tally()
    compared = _with_originals(subjects, originals, total == 1)
    items = (((named, tally.meet(subject)), subject) for named, subject in compared)
    written = [FINDINGS_FILE, *[TRUST_FILE, STRENGTH_FILE] * is_whole, *[SARIF_FILE] * (format == "sarif")]
    rows = list[tuple[Path, Row]]()
    with output(Path(out), "audit") as files, ExitStack() as tables:
        table = tables.enter_context(table_writer(files.path(FINDINGS_FILE), FINDINGS))
        trust, strength = (
            tables.enter_context(table_writer(files.path(name), schema)) if is_whole else None
            for name, schema in ((TRUST_FILE, TRUST), (STRENGTH_FILE, STRENGTH))
        )
        for (named, tasks), result in runner.run(
            stage, items, label="audit", total=total, tools=tools, keep=lambda r: r.settled
        ):
            if isinstance(result, VcotError):
                failures.append(named.placed(result))
                continue
            tally.programs += 1
            tally.tasks += tasks
            verdicts = [False] * len(result.findings)
            if accepted:
                verdicts = accepted.accepted(named.root, named.program, result.findings, result.coverage)
            for finding, is_accepted in zip(result.findings, verdicts, strict=True):
                file = named.files.get(finding.place.file, named.program)
                row = finding_row(named.program, file, finding, is_accepted)
                table.append(row)
                tally.add(row)
                if format == "sarif":
                    rows.append((named.path_of(finding.place.file, finding.place.task_id), row))
                if on_finding:
                    on_finding(row)
            if trust and strength:
                trust.extend(row for each in result.reliances for row in trust_rows(named.program, each))
                strength.extend(strength_row(named.program, each) for each in result.strengths)
        if not tally.programs:
            files.abandon()
            return Summary("audit", 0, failures=tuple(failures))
        failures += [_idle(name) for name in dict.fromkeys(checks) if name not in tally.applicable]
        if format == "sarif":
            files.write(SARIF_FILE, sarif(rows, failures, metadata.version("vcot")))
    notes = untested(tools[:1] if tools else ())
    if accepted:
        gone = accepted.gone(has_all_tasks=not failures)
        if accept:
            accepted.write(without=gone)
        tally.gone = {f"entries of the baseline {'dropped' if accept else 'not found'}": len(gone)}
        notes += _baseline_notes(accepted, gone, accept)
    notes += tally.notes(tools is not None, wanted_verus=verify)
    if is_whole and not thorough:
        notes += ("To find unused steps, and to try cheap proofs under other seeds, add --thorough.",)
    if run and tools and (why := why_code_may_not_run()):
        unchecked = "only results that Z3 found were tried, and no trusted code"
        notes += (f"No function was run, as none can be confined here ({why}): {unchecked}. {ALLOW}.",)
    has_errors = any(
        SEVERITIES.index(severity) <= SEVERITIES.index(fail_on) for severity, _ in tally.findings
    )
    return Summary(
        "audit",
        tally.programs,
        tally.counts(),
        tuple(failures),
        tuple(Path(out) / name for name in written),
        notes,
        has_errors,
    )


def _idle(check: str) -> VcotError:
    remedy = "Give what it needs: a dataset, a folder that `vcot lift` wrote, or --against"
    return VcotError("has nothing to examine in these inputs", f"--check {check}", remedy)


def _baseline_notes(baseline: Baseline, gone: Sequence[Row], accept: bool) -> tuple[str, ...]:
    fate = "now cover all of it as it stands" if accept else "accept nothing until you run --accept again"
    groups = {
        "were dropped" if accept else "accept nothing any more, and --accept would drop them": gone,
        f"held only the first line of their finding's text, and {fate}": baseline.too_short,
        "have no `root` and fit no finding here, so they are kept for another audit": baseline.unplaced(),
    }
    return tuple(
        f"{len(entries)} entries of the baseline {what}: {first_few(list(map(described, entries)))}"
        for what, entries in groups.items()
        if entries
    )


class _Tally:
    def __init__(self) -> None:
        self.programs = self.tasks = self.accepted = 0
        self.findings: Counter[tuple[str, str]] = Counter()
        self.gone: dict[str, int] = {}
        self.applicable: set[str] = set()

    def meet(self, subject: Subject | VcotError) -> int:
        """Note the checks that apply to a program, and return how many tasks it has."""
        if isinstance(subject, VcotError):
            return 0
        self.applicable.update(applicable(subject))
        return len(subject.tasks)

    def add(self, row: Row) -> None:
        if row["accepted"]:
            self.accepted += 1
        else:
            self.findings[row["severity"], row["check"]] += 1

    def counts(self) -> dict[str, int]:
        counts = {"programs audited": self.programs} | ({"tasks audited": self.tasks} if self.tasks else {})
        for severity in SEVERITIES:
            own = {
                f"  {severity}: {check}": n
                for (s, check), n in sorted(self.findings.items())
                if s == severity
            }
            counts |= {f"{severity}s": sum(own.values()), **own}
        baseline = {"findings accepted": self.accepted, **self.gone}
        return counts | {name: count for name, count in baseline.items() if count}

    def notes(self, has_verus: bool, wanted_verus: bool) -> tuple[str, ...]:
        notes = []
        if not has_verus:
            why = "Verus is missing" if wanted_verus else "Verus is switched off"
            notes.append(
                f"{why}, so nothing was compiled or verified. `{NOT_CHECKED}` findings name what else."
            )
        return (*notes, _NO_CLEAN_BILL)


def _with_originals(subjects: Iterator[Found], originals: Originals | None, is_only: bool) -> Iterator[Found]:
    for named, subject in subjects:
        if originals and not isinstance(subject, VcotError):
            try:
                original = originals.of(named.program, is_only)
            except VcotError as error:
                yield named, error
                continue
            subject = replace(subject, original=original or subject.original, lacks_original=not original)
        yield named, subject
