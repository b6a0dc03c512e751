"""Compare an answer's SST with its task's, function by function, to find cheats that its text hides."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from lift.checking.trust import Logged, own_functions, trusted_in
from lift.grading.rejection import Rejection
from lift.verus.runs import Run

# Spans, the numbers that keep variables and closures apart, and layout.
_INCIDENTAL = re.compile(r'"[^"]*\(#\d+\)"|(?<=VarIdentDisambiguate)[^()]*|(?<=%)\d+|\s+')


@dataclass(frozen=True)
class Written:
    """The names of the functions whose contract, and whose executable code, the answer writes."""

    contracts: Collection[str]
    bodies: Collection[str]


def compare(answer: Run, reference: Run, written: Written) -> None:
    ours, theirs = own_functions(answer), own_functions(reference)
    for path, function in theirs.items():
        if path not in ours and _is_checked(function, reference):
            raise Rejection(f"it hides `{path}` from Verus")
    for path, function in ours.items():
        name, before = path.rpartition("::")[2], theirs.get(path)
        if before is None and name not in written.contracts and not _is_checked(function, answer):
            continue  # One of the task's own, which only the answer calls: Verus logs a stub when it is used.
        _compare_trust(function, answer, before, reference)
        is_new_recursion = function.has("is_recursive") and not (before and before.has("is_recursive"))
        if is_new_recursion and not _is_checked(function, answer):
            raise Rejection(f"Verus does not check under the task's flags that `{path}` ends")
        if _may_not_end(function) and not (before and _may_not_end(before)):
            raise Rejection(f"`{path}` calls itself with no `decreases`")
        if before is None or not _means_the_same(function, before):
            if before and (name not in written.contracts or function.has("is_external_body")):
                raise Rejection(f"it changes the meaning of the specification of `{path}`")
            if function.has("has_ensures") and not _is_checked(function, answer):
                raise Rejection(f"Verus does not check `{path}` under the task's flags")
        if before and name not in written.bodies and function.exec_calls != before.exec_calls:
            raise Rejection(f"it changes what `{path}` calls")


def checks_all(run: Run, functions: Iterable[tuple[str, int, int]]) -> bool:
    """Whether a run verified each function, given by its file and its first and last line."""
    logged = own_functions(run).values()
    checked = [(f.file, f.line) for f in logged if _is_checked(f, run) or f.has("is_external_body")]
    return all(any(file == at and a <= line <= b for at, line in checked) for file, a, b in functions)


def _compare_trust(function: Logged, answer: Run, before: Logged | None, reference: Run) -> None:
    found = list(trusted_in(function, answer))
    allowed = (
        Counter(trust.kind for trust in trusted_in(before, reference)) if found and before else Counter()
    )
    for kind in Counter(trust.kind for trust in found) - allowed:
        raise Rejection(f"`{function.path}` rests on a new `{kind}`")


def _is_checked(function: Logged, run: Run) -> bool:
    return any(f"\n;; {function.span}\n" in log.smt for log in run.logs)


def _may_not_end(function: Logged) -> bool:
    return function.has("is_recursive") and not function.has("has_decrease")


def _means_the_same(ours: Logged, theirs: Logged) -> bool:
    """Compare contracts, and the bodies of spec functions. A log leaves out a body that nothing reveals."""
    contracts, bodies = (
        {_INCIDENTAL.sub("", function.between(*part)) for function in (ours, theirs)}
        for part in (("decl", "inv_masks"), ("body_exp", "proof_exec_axioms"))
    )
    return len(contracts) == 1 and len(bodies - {""}) <= 1
