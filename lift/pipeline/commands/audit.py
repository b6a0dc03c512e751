"""`vcot audit`: programs, runs and datasets in, findings out."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from importlib import metadata
from os import PathLike
from pathlib import Path

from lift.audit.baseline import Baseline
from lift.audit.case import Subject
from lift.audit.checks import NAMES
from lift.audit.examine import examine
from lift.audit.findings import NOT_CHECKED
from lift.audit.sarif import SARIF_FILE, sarif
from lift.audit.table import FINDINGS, FINDINGS_FILE, TRUST, TRUST_FILE, finding_row, trust_rows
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
_SEVERITIES = ("error", "warning", "note")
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
    not used. `checks` names the only checks to run. `on_finding` is given each row as it is written.
    Without `run`, no function is compiled and run. `format="sarif"` also writes `out/findings.sarif`.
    `baseline` is a file of accepted findings, to which `accept` writes all of this audit's. `found_errors`
    says whether any other is as grave as `fail_on`.
    """
    if unknown := [name for name in checks if name not in NAMES]:
        raise VcotError("there is no such check", unknown[0], f"Choose from {', '.join(sorted(NAMES))}")
    for name, value, known in (("format", format, _FORMATS), ("severity", fail_on, _SEVERITIES)):
        if value not in known:
            raise VcotError(f"there is no such {name}", value, f"Choose from {', '.join(known)}")
    if accept and (baseline is None or checks or modules or function):
        raise VcotError(
            "needs a whole audit, and a file to write",
            "--accept",
            "Give --baseline FILE, and no --check, --module or --function",
        )
    accepted = None if baseline is None else Baseline(Path(baseline), may_be_missing=accept)
    failures: list[VcotError] = []
    originals = Originals(Path(against)) if against is not None else None
    tools = verus_versions() if verify else None
    paths = [Path(path) for path in inputs]
    subjects, total = find_subjects(paths, narrowed(flags, modules, function), tools is not None, failures)
    if not total:
        place, remedy = ", ".join(map(str, paths)), "Give programs, runs or a dataset with tasks"
        empty = VcotError("there is nothing to audit", place, remedy)
        return Summary("audit", 0, failures=tuple(failures) or (empty,))
    stage = partial(
        examine, with_verus=tools is not None, only=tuple(checks) or NAMES, may_run=run, with_trust=not checks
    )
    tally = _Tally()
    compared = _with_originals(subjects, originals, total == 1, tally)
    items = (((named, len(s.tasks) if isinstance(s, Subject) else 0), s) for named, s in compared)
    written = [FINDINGS_FILE, *[TRUST_FILE] * (not checks), *[SARIF_FILE] * (format == "sarif")]
    rows, programs = list[Row](), set[str]()
    with output(Path(out), "audit") as files, ExitStack() as tables:
        table = tables.enter_context(table_writer(files.path(FINDINGS_FILE), FINDINGS))
        trust = None if checks else tables.enter_context(table_writer(files.path(TRUST_FILE), TRUST))
        for (named, tasks), result in runner.map(
            stage, items, label="audit", total=total, tools=tools, keep=lambda r: r.settled
        ):
            if isinstance(result, VcotError):
                failures.append(named.placed(result))
                continue
            tally.programs += 1
            tally.tasks += tasks
            programs.add(named.program)
            for finding in result.findings:
                row = finding_row(named.program, named.files.get(finding.place.file, named.program), finding)
                if accepted and finding.severity != "note":
                    row["accepted"] = accepted.accepts(row) or accept
                table.append(row)
                tally.add(row)
                rows += [row] * (accept or format == "sarif")
                if on_finding:
                    on_finding(row)
            if trust:
                for row in (row for each in result.reliances for row in trust_rows(named.program, each)):
                    trust.append(row)
        if not tally.programs:
            files.abandon()
            return Summary("audit", 0, failures=tuple(failures))
        if format == "sarif":
            files.write(SARIF_FILE, sarif(rows, metadata.version("vcot")))
    if accepted and accept:
        accepted.write((row for row in rows if row["accepted"]), programs)
    elif accepted:
        tally.unused = accepted.unused
    notes = untested(tools[:1] if tools else ()) + tally.notes(tools is not None, wanted_verus=verify)
    has_errors = any(
        _SEVERITIES.index(severity) <= _SEVERITIES.index(fail_on) for severity, _ in tally.findings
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


class _Tally:
    def __init__(self) -> None:
        self.programs = self.tasks = self.accepted = self.unused = 0
        self.findings: Counter[tuple[str, str]] = Counter()
        self.without_original: list[str] = []

    def add(self, row: Row) -> None:
        if row["accepted"]:
            self.accepted += 1
        else:
            self.findings[row["severity"], row["check"]] += 1

    def counts(self) -> dict[str, int]:
        counts = {"programs audited": self.programs} | ({"tasks audited": self.tasks} if self.tasks else {})
        for severity in _SEVERITIES:
            own = {
                f"  {severity}: {check}": n
                for (s, check), n in sorted(self.findings.items())
                if s == severity
            }
            counts |= {f"{severity}s": sum(own.values()), **own}
        baseline = {"findings accepted": self.accepted, "entries of the baseline not found": self.unused}
        return counts | {name: count for name, count in baseline.items() if count}

    def notes(self, has_verus: bool, wanted_verus: bool) -> tuple[str, ...]:
        notes = []
        if not has_verus:
            why = "Verus is missing" if wanted_verus else "Verus is switched off"
            notes.append(
                f"{why}, so nothing was compiled or verified. `{NOT_CHECKED}` findings name what else."
            )
        if names := self.without_original:
            notes.append(
                f"--against has no one original of that name for {len(names)} programs: {first_few(names)}"
            )
        return (*notes, _NO_CLEAN_BILL)


def _with_originals(
    subjects: Iterator[Found], originals: Originals | None, is_only: bool, tally: _Tally
) -> Iterator[Found]:
    for named, subject in subjects:
        if originals and not isinstance(subject, VcotError):
            try:
                original = originals.of(named.program, is_only)
            except VcotError as error:
                yield named, error
                continue
            tally.without_original += [] if original else [named.program]
            subject = replace(subject, original=original or subject.original)
        yield named, subject
