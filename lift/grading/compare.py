"""Compare an answer's SST with its task's, function by function, to find cheats that its text hides."""

import re
from collections import Counter
from collections.abc import Collection

from lift.checking.trust import Logged, own_functions, trusted_in
from lift.grading.rejection import Rejection
from lift.verus.runs import Run

# Spans, the numbers that keep variables and closures apart, and layout.
_INCIDENTAL = re.compile(r'"[^"]*\(#\d+\)"|(?<=VarIdentDisambiguate)[^()]*|(?<=%)\d+|\s+')
_EXEC_CALL = re.compile(
    r"\(CallTarget\s+Fun\s+\(Fun\s+:path\s+([^\s()]+)\s*\)\s*\)\s+:resolved_method.*?:mode\s+(\w+)", re.S
)


def compare(
    answer: Run, reference: Run, free_contracts: Collection[str], free_bodies: Collection[str]
) -> None:
    """The functions named in the last two have a contract, or executable code, that the answer writes."""
    ours, theirs = own_functions(answer), own_functions(reference)
    for path, function in theirs.items():
        if path not in ours and _is_checked(function, reference):
            raise Rejection(f"it hides `{path}` from Verus")
    for path, function in ours.items():
        name, before = path.rpartition("::")[2], theirs.get(path)
        if before is None and _is_in(function, reference) and not _is_checked(function, answer):
            continue  # One of the task's own, which only the answer calls: Verus logs a stub when it is used.
        _compare_trust(function, answer, before, reference)
        if _may_not_end(function) and not (before and _may_not_end(before)):
            raise Rejection(f"`{path}` calls itself with no `decreases`")
        if before is None or _contract(function) != _contract(before):
            if before and (name not in free_contracts or function.has("is_external_body")):
                raise Rejection(f"it changes the meaning of the specification of `{path}`")
            if function.has("has_ensures") and not _is_checked(function, answer):
                raise Rejection(f"Verus does not check `{path}` under the task's flags")
        if before and name not in free_bodies and _exec_calls(function) != _exec_calls(before):
            raise Rejection(f"it changes what `{path}` calls")


def _compare_trust(function: Logged, answer: Run, before: Logged | None, reference: Run) -> None:
    found = list(trusted_in(function, answer))
    allowed = (
        Counter(trust.kind for trust in trusted_in(before, reference)) if found and before else Counter()
    )
    for kind in Counter(trust.kind for trust in found) - allowed:
        raise Rejection(f"`{function.path}` rests on a new `{kind}`")


def _is_in(function: Logged, reference: Run) -> bool:
    name = function.path.rpartition("::")[2]
    return re.search(rf"\bfn\s+(r#)?{re.escape(name)}\b", reference.program.files[function.file]) is not None


def _is_checked(function: Logged, run: Run) -> bool:
    return any(f"\n;; {function.span}\n" in log.smt for log in run.logs)


def _may_not_end(function: Logged) -> bool:
    return function.has("is_recursive") and not function.has("has_decrease")


def _contract(function: Logged) -> str:
    """Parameters, `requires` and `ensures`, and the body of a spec function."""
    text = function.between("decl", "inv_masks") + function.between("body_exp", "proof_exec_axioms")
    return _INCIDENTAL.sub("", text)


def _exec_calls(function: Logged) -> list[str]:
    calls = _EXEC_CALL.findall(function.between("exec_proof_check", "recommends_check"))
    return [path for path, mode in calls if mode == "Exec"]
