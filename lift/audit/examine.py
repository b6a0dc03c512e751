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
from lift.audit.coverage import Coverage, coverage_of
from lift.audit.findings import NOT_CHECKED, UNDECIDED, Finding, Place
from lift.audit.gaps import gaps_in_input, gaps_in_logs, gaps_in_proofs
from lift.audit.identity import identified
from lift.audit.lemmas import confirmed
from lift.audit.reliance import Reliance, reliances
from lift.audit.table import TRUST_FILE
from lift.checking.verify import Verdict
from lift.errors import VcotError
from lift.spreading import Share, in_shares, is_worth_spreading, spread
from lift.verus.contents import contents_of

_BY_FUNCTION: tuple[checks.Check | checks.ContractCheck, ...] = (*checks.OF_CONTRACT, *checks.OF_QUERIES)

#: Those of one function, each by its log's position and its index.
_Queries = list[tuple[int, int]]


@dataclass(frozen=True)
class Examined:
    findings: tuple[Finding, ...]
    #: False if a clock or a crash stopped a check, so that another try may find more.
    settled: bool
    coverage: Coverage
    reliances: tuple[Reliance, ...] = ()


def examine(
    subject: Subject,
    *,
    with_verus: bool,
    only: Collection[str] = checks.NAMES,
    may_run: bool = True,
    with_trust: bool = False,
    may_lack_verus: bool = False,
) -> Examined:
    """`may_lack_verus` says that the user chose to do without the checks that need Verus or its logs."""
    case = Case(subject, with_verus, may_run)
    names = {*only, *(checks.names_of(checks.OF_VERDICT) if case.verdict else ())}
    session = _Session(case, names)
    session.findings += gaps_in_input(case, only, may_lack_verus)
    with closing(case.prover):
        session.run_all()
        if with_trust:
            session.guarded(TRUST_FILE, Place(case.program.root), session.trace)
    findings = confirmed(case, list(dict.fromkeys(filter(case.is_asked_for, session.findings))))
    order = sorted(findings, key=lambda f: (f.place.task_id or "", f.place.file, f.place.line or 0))
    of_contracts = checks.names_of(checks.ABOUT_CONTRACTS)
    return Examined(
        tuple(identified(case, finding, finding.check in of_contracts) for finding in order),
        session.settled and not case.met_clock,
        coverage_of(case, session.started.intersection(checks.applicable(subject)), findings),
        tuple(session.reliances),
    )


class _Session:
    def __init__(self, case: Case, only: Collection[str]) -> None:
        self.case, self.only = case, only
        self.findings: list[Finding] = []
        self.reliances: list[Reliance] = []
        self.started: set[str] = set()
        self.settled = True

    def run_all(self) -> None:
        case, whole = self.case, Place(self.case.program.root)
        for check in (
            *checks.OF_SOURCE,
            *checks.OF_TASKS,
            *(checks.OF_EMPTY_ANSWERS if case.verdict else ()),
        ):
            self.run(checks.name_of(check), whole, partial(check, case))
        if case.run is None:
            return
        of_logs = checks.names_of([*checks.OF_CONTRACT, *checks.OF_LOGS, *checks.OF_PLACED_LOGS])
        self.started.update(name for name in of_logs if name in self.only)
        self.findings += [*gaps_in_logs(case, self.only), *gaps_in_proofs(case, self.only)]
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
            self.started.add(name)
            self.guarded(name, place, check)

    def trace(self) -> Iterable[Finding]:
        self.reliances += reliances(self.case)
        return ()

    def guarded(self, name: str, place: Place, check: Callable[[], Iterable[Finding]]) -> None:
        """Run a check on the function or the program at `place`, and report it if it does not finish."""
        self.case.prover.exhausted = 0
        gap = partial(Finding, place=place, unfinished=(name,), is_local=bool(place.function))
        try:
            for finding in check():
                if finding.check == NOT_CHECKED:
                    finding = replace(finding, unfinished=(name,), is_local=True)
                self.findings.append(replace(finding, check=finding.check or name))
        except VcotError as error:
            self.settled = False
            message = f"`{name}` stopped: {error.problem}"
            remedy = error.remedy or "Audit it again, or narrow the work with --module."
            self.findings.append(
                gap("error", message=message, evidence=str(error), remedy=remedy, check=NOT_CHECKED)
            )
        if count := self.case.prover.exhausted:
            self.findings.append(
                gap(
                    "note",
                    message=f"`{name}` is undecided here, which is neither a fault nor a pass",
                    evidence=f"Z3 reached its resource limit on {count} of the check's questions.",
                    remedy="Read this part yourself.",
                    check=UNDECIDED,
                )
            )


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
