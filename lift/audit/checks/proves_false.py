"""Functions that derive `false` from no assumption of their own."""

from collections.abc import Iterator

from lift.audit.case import Case
from lift.audit.findings import Finding
from lift.checking.contradictions import contradictions_in
from lift.checking.each_query import function_of
from lift.checking.reachability import TooManyQuestions
from lift.limits import PROVES_FALSE_RLIMIT, QUESTION_RLIMIT, SAMPLE_RLIMIT

_LEAST_EFFORT = 50_000


def proves_false(case: Case) -> Iterator[Finding]:
    """The grader's check. Executable code may do so honestly, after a call or a loop that does not return."""
    logs = {log.name: log for log in case.run.logs} if case.run else {}
    costs = case.run.costs if case.run else {}
    for unit in case.units:
        logged = case.logged.get(unit.path)
        if not case.run or not logged or not unit.obligations or not case.is_proved(unit):
            continue
        callees = [case.logged[path] for path in logged.exec_calls if path in case.logged]
        if logged.may_not_end or any(each.may_not_end or case.is_trusted(each.path) for each in callees):
            continue
        # A contradiction that the proof used takes no more to find again than the proof did.
        effort = min(costs.get(function_of(unit.query), SAMPLE_RLIMIT) + _LEAST_EFFORT, QUESTION_RLIMIT)
        query = (logs[unit.log], unit.index, unit.query)
        try:
            found = list(contradictions_in(case.run, [query], effort, PROVES_FALSE_RLIMIT // effort))
        except TooManyQuestions:
            case.prover.exhausted += 1
            continue
        if any(each.extent == "absolute" for each in found):
            yield Finding(
                "error",
                case.place(unit.span),
                "this proves `false` from no assumption of its own, and so can prove anything",
                "The contradiction stays when its preconditions, invariants and conditions are taken out.\n"
                "Its cause is a false axiom, or a flaw in Verus or vstd.",
                "`vcot explain` lists the axioms that it uses. Remove the step that causes it.",
            )
