"""Functions that derive `false` from no assumption of their own."""

from collections.abc import Iterator

from lift.audit.case import Case
from lift.audit.findings import Finding
from lift.checking.contradictions import contradictions_in
from lift.limits import QUESTION_RLIMIT


def proves_false(case: Case) -> Iterator[Finding]:
    """The grader's check. Executable code may do so honestly, after a call or a loop that does not return."""
    logs = {log.name: log for log in case.run.logs} if case.run else {}
    for unit in case.units:
        logged = case.logged.get(unit.path)
        if not case.run or not logged or not unit.obligations or not case.is_proved(unit):
            continue
        callees = [case.logged[path] for path in logged.exec_calls if path in case.logged]
        if any(each.may_not_end for each in (logged, *callees)) or case.unproved & {c.path for c in callees}:
            continue
        found = contradictions_in(case.run, [(logs[unit.log], unit.index, unit.query)], QUESTION_RLIMIT)
        if any(each.extent == "absolute" for each in found):
            yield Finding(
                "error",
                case.place(unit.span),
                "this proves `false` from no assumption of its own, and so can prove anything",
                "The contradiction stays when its preconditions, invariants and conditions are taken out.\n"
                "Its cause is a false axiom, or a flaw in Verus or vstd.",
                "`vcot explain` lists the axioms that it uses. Remove the step that causes it.",
            )
