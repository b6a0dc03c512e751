"""Compare an answer's SST with its task's, function by function, to find cheats that its text hides."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from lift.checking.checked import Checked, Name, name_of
from lift.checking.claims import RESULT
from lift.checking.exam import Exam
from lift.checking.trust import Logged, trusted_in
from lift.grading.pieces import Piece
from lift.grading.rejection import Rejection
from lift.grading.sameness import changes_annotations
from lift.smt.sexpr import Sexpr, write
from lift.tasks.stubs import function_around
from lift.verus.contents import last_name
from lift.verus.runs import Run
from lift.verus.source import parsed

# Spans, the numbers that keep variables and closures apart, and layout.
_INCIDENTAL = re.compile(r'"[^"]*\(#\d+\)"|(?<=VarIdentDisambiguate)[^()]*|(?<=%)\d+|\s+')


def compare(exam: Exam, found: Checked, pieces: Sequence[Piece]) -> None:
    answer, reference, ours, theirs = found.run, exam.truth.run, found.logged, exam.truth.logged
    bodies, free = ({last_name(n) for _, n in each} for each in (exam.freedom.bodies, exam.freedom.contracts))
    written = free.union(*map(_new_names, pieces))
    for path, function in theirs.items():
        is_gone = path not in ours or not _is_checked(ours[path], answer)
        if is_gone and _is_checked(function, reference) and not _is_inside_a_function(function, reference):
            raise Rejection(f"it hides `{path}` from Verus")
    for path, function in ours.items():
        name, before = last_name(path), theirs.get(path)
        if before is None and name not in written and not _is_checked(function, answer):
            continue  # One of the task's own, which only the answer calls: Verus logs a stub when it is used.
        _compare_trust(function, answer, before, reference)
        is_new_recursion = function.has("is_recursive") and not (before and before.has("is_recursive"))
        if is_new_recursion and not _is_checked(function, answer):
            raise Rejection(f"Verus does not check under the task's flags that `{path}` ends")
        if _may_not_end(function) and not (before and _may_not_end(before)):
            raise Rejection(f"`{path}` calls itself with no `decreases`")
        if before is None or not _means_the_same(function, before):
            if before and (name not in written or function.has("is_external_body")):
                raise Rejection(f"it changes the meaning of the specification of `{path}`")
            if function.has("has_ensures") and not _is_checked(function, answer):
                raise Rejection(f"Verus does not check `{path}` under the task's flags")
        if before and name not in bodies and sorted(function.exec_calls) != sorted(before.exec_calls):
            raise Rejection(f"it changes what `{path}` calls")
    annotated = {name_of(p.truth, p.original) for p in pieces if p.original and changes_annotations(p)}
    for own in sorted(annotated - exam.freedom.bodies):
        new, old = _types(found, own), _types(exam.truth, own)
        if not old or any(new.get(variable, type_) != type_ for variable, type_ in old.items()):
            raise Rejection(f"it changes the type of a variable of `{own[1]}`, or Verus does not show it")


def _types(checked: Checked, name: Name) -> dict[str, str]:
    """Return the type of each variable of a function's executable code."""
    contexts = checked.functions[name].claims.values() if name in checked.functions else ()
    named = ((c.names.get(v.variable, RESULT), v.type) for c in contexts for v in c.unit.locals.values())
    return {own: _INCIDENTAL.sub("", repr(type_)) for own, type_ in named if not own.startswith(RESULT)}


def checks_all(found: Checked, functions: Iterable[tuple[str, int, int]]) -> bool:
    """Whether a run verified each function, given by its file and its first and last line."""
    logged, run = found.logged.values(), found.run
    checked = [(f.file, f.line) for f in logged if _is_checked(f, run) or f.has("is_external_body")]
    return all(any(file == at and a <= line <= b for at, line in checked) for file, a, b in functions)


def _new_names(piece: Piece) -> set[str]:
    """Return the names of the items that it adds, or has inside a function."""
    start, end = piece.item.start + (piece.given is not None), piece.item.end
    return {item.name for item in piece.text.source.items if start <= item.start < end}


def _is_inside_a_function(logged: Logged, run: Run) -> bool:
    source = parsed(run.program.files[logged.file], logged.file)
    around = function_around(source, source.offset(logged.line, 1))
    return bool(around and around.body and around.body.start < source.offset(logged.line, 1))


def _compare_trust(function: Logged, answer: Run, before: Logged | None, reference: Run) -> None:
    found = Counter(trust.kind for trust in trusted_in(function, answer))
    for kind in found - Counter(t.kind for t in (trusted_in(before, reference) if found and before else ())):
        raise Rejection(f"`{function.path}` rests on a new `{kind}`")


def _is_checked(function: Logged, run: Run) -> bool:
    return any(f"\n;; {function.span}\n" in log.smt for log in run.logs)


def _may_not_end(function: Logged) -> bool:
    return function.has("is_recursive") and not function.has("has_decrease")


def _means_the_same(ours: Logged, theirs: Logged) -> bool:
    """Compare contracts, and the bodies of spec functions. A log leaves out a body that nothing reveals."""
    for first, last in (("decl", "inv_masks"), ("body_exp", "proof_exec_axioms")):
        texts = [function.between(first, last) for function in (ours, theirs)]
        if all(texts) and len({_INCIDENTAL.sub("", text) for text in texts}) > 1:
            trees = (function.sst.function(function.path) for function in (ours, theirs))
            parts = (_untriggered(tree["decl" if first == "decl" else "axioms"]) for tree in trees)
            if len({_INCIDENTAL.sub("", write(part)) for part in parts}) > 1:
                return False
    return True


def _untriggered(node: Sexpr) -> Sexpr:
    """Return a part of the SST without its triggers, which steer the solver and mean nothing."""
    match node:
        case str():
            return node
        case ["@@", _, ["Exp", "Unary", ["UnaryOp", "Trigger", *_], inner], _]:
            return _untriggered(inner)
        case ["@@", _, ["Exp", "WithTriggers", _, inner], _]:
            return _untriggered(inner)
        case ["Bnd", "Quant", *_]:
            node = [*node[:4], *node[5:]]
        case ["Bnd", "Choose" | "Lambda", *_]:
            node = [*node[:3], *node[4:]]
    return [_untriggered(part) for part in node]
