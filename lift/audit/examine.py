"""Run the checks on one program, and account for those that could not run."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain

from lift.audit import checks
from lift.audit.case import Case, Subject
from lift.audit.contracts import Contract, contracts_of
from lift.audit.findings import NOT_CHECKED, Finding, Place, one_line
from lift.audit.lemmas import confirmed
from lift.audit.reliance import Reliance, reliances
from lift.audit.table import TRUST_FILE
from lift.checking.verify import Verdict
from lift.errors import VcotError
from lift.spreading import Share, in_shares, is_worth_spreading, spread
from lift.verus.contents import contents_of

UNDECIDED = "undecided"
_BY_FUNCTION: tuple[checks.Check | checks.ContractCheck, ...] = (*checks.OF_CONTRACT, *checks.OF_QUERIES)

#: Those of one function, each by its log's position and its index.
_Queries = list[tuple[int, int]]


@dataclass(frozen=True)
class Examined:
    findings: tuple[Finding, ...]
    #: False if a clock or a crash stopped a check, so that another try may find more.
    settled: bool
    reliances: tuple[Reliance, ...] = ()


def examine(
    subject: Subject,
    *,
    with_verus: bool,
    only: Collection[str] = checks.NAMES,
    may_run: bool = True,
    with_trust: bool = False,
) -> Examined:
    case = Case(subject, with_verus, may_run)
    session = _Session(case, only)
    with closing(case.prover):
        session.run_all()
        if with_trust:
            session.guarded(TRUST_FILE, Place(case.program.root), session.trace)
    findings = confirmed(case, list(dict.fromkeys(filter(case.is_asked_for, session.findings))))
    order = sorted(findings, key=lambda f: (f.place.task_id or "", f.place.file, f.place.line or 0))
    return Examined(
        tuple(_quoted(case, f) for f in order),
        session.settled and not case.met_clock,
        tuple(session.reliances),
    )


def _quoted(case: Case, finding: Finding) -> Finding:
    place = finding.place
    lines = case.program.files.get(place.file, "").split("\n") if place.line and not place.task_id else []
    code = next(iter(lines[(place.line or 1) - 1 :]), None)
    return replace(finding, code=code and one_line(code.removeprefix("\ufeff")))


class _Session:
    def __init__(self, case: Case, only: Collection[str]) -> None:
        self.case, self.only = case, only
        self.findings: list[Finding] = []
        self.reliances: list[Reliance] = []
        self.settled = True

    def run_all(self) -> None:
        case, whole = self.case, Place(self.case.program.root)
        needs_logs = [*checks.OF_CONTRACT, *checks.OF_LOGS, *checks.OF_PLACED_LOGS]
        needs_verus = checks.OF_EMPTY_ANSWERS if case.subject.tasks else ()
        skipped = [*(() if case.run else needs_logs), *needs_verus]
        if case.verdict is None:
            self.skip(skipped, "Verus is missing or switched off", "Set $VERUS, or audit a recorded run.")
        elif not case.verdict.ok:
            self.skip(skipped, "Verus rejects the program", "Repair the program, and audit it again.")
        for check in (*checks.OF_SOURCE, *checks.OF_TASKS, *(needs_verus if case.verdict else ())):
            self.run(checks.name_of(check), whole, partial(check, case))
        if case.run is None:
            return
        if not all(log.sst and log.air for log in case.run.logs):
            unplaced: list[checks.Check | checks.ContractCheck] = [
                *checks.OF_CONTRACT,
                *checks.OF_PLACED_LOGS,
            ]
            self.skip(unplaced, "the run lacks an AIR or SST log", "Record it again with `vcot record`.")
        shares = _shares(case) if any(checks.name_of(c) in self.only for c in _BY_FUNCTION) else []
        if not is_worth_spreading([share.size for share in shares]):
            self.run_on_logs(contracts_of, (*checks.OF_LOGS, *checks.OF_PLACED_LOGS), whole)
            return
        for findings, settled in chain(*spread(partial(_examine_each, self.only), shares, "audit functions")):
            self.findings += findings
            self.settled &= settled
        rest = [
            check for check in (*checks.OF_LOGS, *checks.OF_PLACED_LOGS) if check not in checks.OF_QUERIES
        ]
        self.run_on_logs(lambda case: (c for c in contracts_of(case) if c.unit is None), rest, whole)

    def run_on_logs(
        self, contracts: Callable[[Case], Iterable[Contract]], others: Iterable[checks.Check], place: Place
    ) -> None:
        """All checks of one function come together, so that Z3 reads each log once."""
        is_wanted = any(checks.name_of(check) in self.only for check in checks.OF_CONTRACT)
        for contract in contracts(self.case) if is_wanted else ():
            for each in checks.OF_CONTRACT:
                self.run(checks.name_of(each), contract.place, partial(each, contract))
        for check in others:
            self.run(checks.name_of(check), place, partial(check, self.case))

    def run(self, name: str, place: Place, check: Callable[[], Iterable[Finding]]) -> None:
        if name in self.only:
            self.guarded(name, place, check)

    def trace(self) -> Iterable[Finding]:
        self.reliances += reliances(self.case)
        return ()

    def guarded(self, name: str, place: Place, check: Callable[[], Iterable[Finding]]) -> None:
        self.case.prover.exhausted = 0
        try:
            for finding in check():
                self.findings.append(replace(finding, check=finding.check or name))
        except VcotError as error:
            self.settled = False
            message = f"`{name}` stopped: {error.problem}"
            remedy = error.remedy or "Audit it again, or narrow the work with --module."
            self.findings.append(Finding("warning", place, message, str(error), remedy, check=NOT_CHECKED))
        if count := self.case.prover.exhausted:
            self.findings.append(
                Finding(
                    "note",
                    place,
                    f"`{name}` is undecided here, which is neither a fault nor a pass",
                    f"Z3 reached its resource limit on {count} of the check's questions.",
                    "Read this part yourself.",
                    check=UNDECIDED,
                )
            )

    def skip(self, skipped: Iterable[checks.Check | checks.ContractCheck], why: str, remedy: str) -> None:
        if names := [name for name in map(checks.name_of, skipped) if name in self.only]:
            place, message = Place(self.case.program.root), f"some checks did not run: {why}"
            self.findings.append(Finding("note", place, message, ", ".join(names), remedy, check=NOT_CHECKED))


@dataclass(frozen=True)
class _Common:
    """What a worker needs in order to examine some functions of a large program."""

    subject: Subject
    verdict: Verdict | None
    may_run: bool

    @cached_property
    def case(self) -> Case:
        return Case(self.subject, self.verdict is not None, self.may_run, self.verdict)


def _shares(case: Case) -> list[Share[_Common, Sequence[_Queries]]]:
    functions, sizes = defaultdict[str, _Queries](list), Counter[str]()
    for number, log in enumerate(case.run.logs if case.run else ()):
        for index, entry in contents_of(log).entries.items():
            functions[entry.function].append((number, index))
            sizes[entry.function] += entry.query.size
    common = _Common(replace(case.subject, tasks=(), certificates={}), case.verdict, case.may_run)
    return [
        Share(common, [functions[name] for name in some], len(some), sum(sizes[name] for name in some))
        for some in in_shares(list(functions))
    ]


def _examine_each(
    only: Collection[str], common: _Common, functions: Sequence[_Queries]
) -> list[tuple[list[Finding], bool]]:
    """Each function gets a new prover, so that its findings are the same whoever examines it."""
    results = []
    for case in map(common.case.narrowed, functions):
        session = _Session(case, only)
        with closing(case.prover):
            session.run_on_logs(contracts_of, checks.OF_QUERIES, case.place(case.units[0].span))
        results.append((session.findings, session.settled and not case.met_clock))
    return results
