"""Reject a new body that may not return where the reference does.

After a call that does not return, Verus believes whatever the callee has promised. So a body could meet any
contract by a panic, or by running out of memory. That is ruled out by proof, and then tried on samples.
"""

from collections.abc import Collection, Mapping
from contextlib import closing
from functools import partial

from lift.audit.calls import reached
from lift.audit.case import Case, Subject
from lift.audit.comparison import executable
from lift.audit.contracts import contract_at, contracts_of
from lift.audit.experiments.endings import RETURNS, UNFINISHED, Call, endings, sample_calls
from lift.audit.totality import with_preconditions
from lift.cache import code_version
from lift.checking.checked import Name
from lift.checking.drafts import ANSWER_BUDGET
from lift.checking.memo import remembered
from lift.checking.spelling import spelling
from lift.checking.verify import Verdict, verify
from lift.confinement import why_code_may_not_run
from lift.grading.exhaustion import bounded_at
from lift.grading.rejection import Rejection
from lift.grading.stopping import open_calls, stoppers, unchecked_stoppers
from lift.limits import CALL_MARGIN, CALL_MEMORY_MB, CALL_SECONDS
from lift.verus.contents import last_name
from lift.verus.process import Budget
from lift.verus.programs import Program
from lift.verus.spans import LogSpan, log_span
from lift.verus.toolchain import find_toolchain


def reject_unreturning(
    answer: Verdict,
    reference: Verdict,
    functions: Collection[Name],
    whole_answer: Program | None = None,
    whole_reference: Program | None = None,
) -> None:
    """Raise a Rejection unless each of `functions` returns wherever the reference's does.

    The whole programs are those of the verdicts before any function was made a stub, with the same flags.
    """
    ours, theirs = _case(answer), _case(reference)
    own, given = _paths(ours), _paths(theirs)
    # A helper that the answer adds is judged where it is called.
    new = {own[key]: given[key] for key in sorted(functions) if key in own and key in given}
    new = {path: other for path, other in new.items() if _code(ours, path) != _code(theirs, other)}
    if not new:
        return
    with closing(ours.prover), closing(theirs.prover):
        _prove(ours, theirs, new, whole_answer or ours.program)
        if not (ours.program.is_cargo or why_code_may_not_run()):
            _run(whole_answer or ours.program, theirs, whole_reference or theirs.program, functions)


def _prove(answer: Case, reference: Case, new: Mapping[str, str], whole: Program) -> None:
    case, has_stubs = answer, whole.files != answer.program.files
    if unchecked_stoppers(case, new) or (has_stubs and answer.unproved.intersection(reached(case, new))):
        # A stub hides what it calls, and a query shows the way to a call only if that has a precondition.
        verdict = verify(with_preconditions(whole), budget=ANSWER_BUDGET, keep=False)
        case = _case(verdict) if verdict.solved else answer

    def place(path: str, span: LogSpan | None) -> tuple[str, int] | None:
        logged, is_own = answer.logged.get(path), span and case.locate(span)
        lines = span.line - case.logged[path].line if span and is_own else 0
        return (logged.file, logged.line + lines) if logged else None

    errors = {
        (at.file, at.function) for at in map(answer.place_of, answer.verdict.errors if answer.verdict else ())
    }
    failed = {p for p in answer.logged if ((at := answer.place_of_function(p)).file, at.function) in errors}
    with closing(case.prover):
        stopping = stoppers(case, new)
        for root, other in new.items():
            name = f"`{answer.place_of_function(root).function}`"
            for path, span, how in bounded_at(case, root, failed - {root}):
                raise Rejection(
                    f"{name} can grow a collection, and may bound a length or another `usize` {how},"
                    " as a proof by running out of memory does; bound it by the arguments",
                    at=place(path, span),
                )
            for callee, span in (
                open_calls(case, root, stopping, contract_at(reference, other)) if stopping else ()
            ):
                raise Rejection(
                    f"{name} calls `{last_name(callee)}`, which may not return, and is not shown to stop"
                    f" only where {name} need not return",
                    at=place(root, span),
                )


def _run(answer: Program, reference: Case, whole: Program, functions: Collection[Name]) -> None:
    key = ("returning", code_version(), find_toolchain().identity, whole.digest(), reference.program.digest())
    returning = remembered(key, partial(_returning_calls, reference, whole))
    calls = [call for call in returning if (call.file, call.function) in functions]
    generous = Budget(CALL_MARGIN * CALL_SECONDS, CALL_MARGIN * CALL_MEMORY_MB)
    for call, ending in endings(answer, calls, generous):
        if ending not in (RETURNS, UNFINISHED):
            raise Rejection(f"`{call.function}` {ending} when run on {call.arguments or 'no arguments'}")


def _returning_calls(reference: Case, whole: Program) -> list[Call]:
    checked = (contract for contract in contracts_of(reference) if contract.unit and contract.logged.is_exec)
    calls = [call for contract in checked for call in sample_calls(contract)]
    found = endings(whole, calls, Budget(CALL_SECONDS, CALL_MEMORY_MB))
    return [call for call, ending in found if ending == RETURNS]


def _case(verdict: Verdict) -> Case:
    return Case(Subject(verdict.run.program), False, verdict=verdict)


def _paths(case: Case) -> dict[Name, str]:
    places = ((case.place(log_span(logged.span)), path) for path, logged in case.logged.items())
    return {(at.file, at.function): path for at, path in places if at.function and case.logged[path].is_exec}


def _code(case: Case, path: str) -> object:
    """A function's executable code, with the calls that Verus finds in it."""
    source, offset = case.locate(log_span(case.logged[path].span)) or (None, 0)
    function = source.function_at(offset) if source else None
    if not (source and function and function.body):
        return object()
    return spelling(executable(source, function.body)), case.logged[path].exec_calls
