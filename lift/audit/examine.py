"""Run the checks on one program, and account for those that could not run."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

from lift.audit import checks
from lift.audit.case import Case, Subject
from lift.audit.checks.does_not_verify import does_not_verify
from lift.audit.contracts import Contract, contracts_of
from lift.audit.coverage import Coverage, coverage_of
from lift.audit.findings import NOT_CHECKED, UNDECIDED, Finding, Place
from lift.audit.gaps import gaps_in_input, gaps_in_logs, gaps_in_proofs
from lift.audit.identity import identified
from lift.audit.lemmas import confirmed
from lift.audit.reliance import Reliance, reliances
from lift.audit.strength import Strength, strengths
from lift.audit.table import STRENGTH_FILE, TRUST_FILE
from lift.checking.verify import Verdict
from lift.errors import VcotError
from lift.jobs import Flow, Job, as_one_job, in_place, job_count
from lift.verus.contents import contents_of

_BY_FUNCTION: tuple[checks.Check | checks.ContractCheck, ...] = (*checks.OF_CONTRACT, *checks.OF_QUERIES)

#: To audit a query takes this many times less work than to lift it, by which jobs are sized.
_LIGHTER = 4

#: Those of one function, each by its log's position and its index.
_Queries = list[tuple[int, int]]
#: The findings of one function, and whether they are settled.
_Found = tuple[list[Finding], bool]


@dataclass(frozen=True)
class Examined:
    findings: tuple[Finding, ...]
    #: False if a clock or a crash stopped a check, so that another try may find more.
    settled: bool
    coverage: Coverage
    reliances: tuple[Reliance, ...] = ()
    strengths: tuple[Strength, ...] = ()


@dataclass(frozen=True)
class Asked:
    with_verus: bool
    only: Collection[str] = checks.NAMES
    may_run: bool = True
    with_trust: bool = False
    #: Whether the user chose to do without the checks that need Verus or its logs.
    may_lack_verus: bool = False
    with_strength: bool = False
    is_thorough: bool = True

    def case(self, subject: Subject, verdict: Verdict | None = None) -> Case:
        return Case(subject, self.with_verus, self.may_run, verdict, self.is_thorough)


@dataclass(frozen=True)
class _Large:
    """A program to examine function by function: Verus's verdict, and each function's size and queries."""

    verdict: Verdict | None
    functions: Sequence[tuple[int, _Queries]]


def examine(subject: Subject, **asked: Any) -> Examined:
    """Examine a program in this process. The options are those of `Asked`."""
    return in_place(examination(subject, Asked(**asked)))


def examination(subject: Subject, asked: Asked) -> Flow[Examined]:
    """Examine a small program in one job, and the functions of a large one in several."""
    first: Examined | _Large = yield from as_one_job(partial(_examine_if_small, subject, asked))
    if isinstance(first, Examined):
        return first
    common, functions = (replace(subject, tasks=(), certificates={}), first.verdict), first.functions
    stride = math.ceil(len(functions) / job_count(sum(size for size, _ in functions), len(functions)))
    parts = (functions[start : start + stride] for start in range(0, len(functions), stride))
    found = yield [
        Job(
            partial(_examine_each, asked, *common, [q for _, q in own]),
            "audit functions",
            len(own),
            sum(n for n, _ in own),
        )
        for own in parts
    ]
    return (yield from as_one_job(partial(_examine_rest, subject, asked, first.verdict, list(chain(*found)))))


def _examine_if_small(subject: Subject, asked: Asked) -> Examined | _Large:
    case = asked.case(subject)
    functions = defaultdict[str, _Queries](list)
    sizes = Counter[str]()
    is_wanted = case.run and any(checks.name_of(check) in asked.only for check in _BY_FUNCTION)
    for number, log in enumerate(case.run.logs if case.run and is_wanted else ()):
        for index, entry in contents_of(log).entries.items():
            functions[entry.function].append((number, index))
            sizes[entry.function] += entry.query.size // _LIGHTER
    if job_count(sizes.total(), len(functions)) > 1:
        return _Large(case.verdict, [(sizes[name], own) for name, own in functions.items()])
    return _examined(case, asked, None)


def _examine_rest(
    subject: Subject, asked: Asked, verdict: Verdict | None, found: Sequence[_Found]
) -> Examined:
    return _examined(asked.case(subject, verdict), asked, found)


def _examined(case: Case, asked: Asked, by_function: Sequence[_Found] | None) -> Examined:
    subject, only = case.subject, asked.only
    names = {*only, *(checks.names_of(checks.OF_VERDICT) if case.verdict or case.failures else ())}
    session = _Session(case, names)
    session.findings += gaps_in_input(case, only, asked.may_lack_verus)
    with closing(case):
        session.run_all(by_function)
        if asked.with_trust:
            session.guarded(TRUST_FILE, Place(case.program.root), session.trace)
        if asked.with_strength and case.has_all_logs:
            session.guarded(STRENGTH_FILE, Place(case.program.root), session.measure)
    findings = confirmed(case, list(dict.fromkeys(filter(case.is_asked_for, session.findings))))
    order = sorted(findings, key=lambda f: (f.place.task_id or "", f.place.file, f.place.line or 0))
    of_contracts = checks.names_of(checks.ABOUT_CONTRACTS)
    return Examined(
        tuple(identified(case, finding, finding.check in of_contracts) for finding in order),
        session.settled and not case.met_clock,
        coverage_of(case, session.started.intersection(checks.applicable(subject)), findings),
        tuple(session.reliances),
        tuple(session.strengths),
    )


class _Session:
    def __init__(self, case: Case, only: Collection[str]) -> None:
        self.case, self.only = case, only
        self.findings: list[Finding] = []
        self.reliances: list[Reliance] = []
        self.strengths: list[Strength] = []
        self.started: set[str] = set()
        self.settled = True

    def run_all(self, by_function: Sequence[_Found] | None) -> None:
        """`by_function` is what was found in each function, if they have been examined apart."""
        case, whole = self.case, Place(self.case.program.root)
        for check in (
            *checks.OF_SOURCE,
            *checks.OF_TASKS,
            *(checks.OF_EMPTY_ANSWERS if case.verdict else ()),
        ):
            self.run(checks.name_of(check), whole, partial(check, case))
        if case.run is None:
            if case.failures:  # A lift names them, and has no logs.
                self.run(checks.name_of(does_not_verify), whole, partial(does_not_verify, case))
            return
        of_logs = checks.names_of([*checks.OF_CONTRACT, *checks.OF_LOGS, *checks.OF_PLACED_LOGS])
        self.started.update(name for name in of_logs if name in self.only)
        self.findings += [*gaps_in_logs(case, self.only), *gaps_in_proofs(case, self.only)]
        if by_function is None:
            self.run_on_logs(contracts_of, (*checks.OF_LOGS, *checks.OF_PLACED_LOGS), whole)
            return
        for findings, settled in by_function:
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

    def measure(self) -> Iterable[Finding]:
        self.strengths += strengths(self.case)
        self.case.prover.exhausted = 0  # What Z3 leaves open is in neither share.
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


def _examine_each(
    asked: Asked, subject: Subject, verdict: Verdict | None, functions: Sequence[_Queries]
) -> list[_Found]:
    """They share their provers. Which functions do so does not depend on the number of workers."""
    results = []
    with closing(asked.case(subject, verdict)) as whole:
        for case in map(whole.narrowed, functions):
            session = _Session(case, asked.only)
            session.run_on_logs(contracts_of, checks.OF_QUERIES, case.place(case.units[0].span))
            results.append((session.findings, session.settled and not case.met_clock))
    return results
