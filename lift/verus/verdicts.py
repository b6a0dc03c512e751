"""What Verus made of a program, and which function each of its errors is about."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from lift.errors import ParseError
from lift.verus.diagnostics import Diagnostic, Span
from lift.verus.failures import Failure, Text, logged_failures, passed_over, text_at
from lift.verus.programs import Program
from lift.verus.runs import Run
from lift.verus.source import parsed, walk

UNBUILT = "Cargo does not build it while a function of its package's library fails"
#: How Verus labels the exit at which a postcondition fails.
_EXITS = ("at the end of the function body", "at this exit")


@dataclass(frozen=True)
class Verdict:
    """What Verus made of a program. `solved` says that it reached the solver; if not, `run` has no logs."""

    ok: bool
    solved: bool
    diagnostics: tuple[Diagnostic, ...]
    run: Run
    #: The binaries that Verus never saw, because their library failed.
    unbuilt: tuple[Failure, ...] = ()

    @property
    def flags(self) -> tuple[str, ...]:
        """The program's flags, with those that Verus asked for."""
        return self.run.program.flags

    @property
    def errors(self) -> tuple[Diagnostic, ...]:
        return tuple(found for found in self.diagnostics if found.level == "error")


def failures_of(verdict: Verdict) -> tuple[Failure, ...] | None:
    """Return the functions that do not verify. None unless they account for every error of Verus."""
    if verdict.ok:
        return ()
    found = _blamed(verdict)
    if not found or not set(verdict.errors) <= {error for own in found.values() for error in own}:
        return None
    return (*found, *verdict.unbuilt)


def excusing(verdict: Verdict, original: Run) -> Verdict:
    """Return the verdict without the errors of functions that fail, with the same text, in `original` too."""
    if not original.failures:
        return verdict
    run, found = verdict.run, _blamed(verdict)

    def identity(failure: Failure, program: Program) -> tuple[str, str, str]:
        return failure.function, failure.file, failure.text(program).code(program)

    known = {identity(failure, original.program) for failure in original.failures}
    old = [failure for failure in found if identity(failure, run.program) in known]
    excused = {error for failure in old for error in found[failure]}
    excused -= {error for failure in found if failure not in old for error in found[failure]}
    ok = verdict.ok or (bool(excused) and excused.issuperset(verdict.errors))
    rest = tuple(each for each in verdict.diagnostics if each not in excused)
    return replace(verdict, ok=ok, diagnostics=rest, run=replace(run, logs=passed_over(run.logs, old)))


def _blamed(verdict: Verdict) -> Mapping[Failure, list[Diagnostic]]:
    """Give each function that failed in the logs its errors. Return nothing if one has none."""
    run, program = verdict.run, verdict.run.program
    try:
        homes = {error: home for error in verdict.errors if (home := home_of(error, program))}
        logged = logged_failures(program, run.logs, run.file_of, {text for text, _ in homes.values()})
    except ParseError:
        return {}
    found = {}
    for failure in logged or ():
        text = failure.text(program)
        errors = [error for error, (own, _) in homes.items() if own == text or _is_via(own, text, program)]
        if not errors:
            return {}
        where, span = homes[errors[0]]
        placed = replace(failure, line=span.line, column=span.column) if where == text else failure
        message = errors[0].message.splitlines()[0].partition("; consider rerunning")[0]
        found[replace(placed, message=message)] = errors
    return found


def home_of(error: Diagnostic, program: Program) -> tuple[Text, Span] | None:
    """Return the function that an error is in, and its first span there.

    A failed call also has a span at the callee's clause, and a failed exit one at its trait's.
    """
    spans = [(text_at(program, s.file, s.line, s.column), s) for s in error.spans if s.file]
    exits = [text for text, span in spans if span.label.startswith(_EXITS)]
    return next((pair for pair in spans if not exits or pair[0] == exits[0]), None)


def _is_via(lemma: Text, owner: Text, program: Program) -> bool:
    """Tell whether a function is checked as part of a spec function, whose termination it proves."""
    if not (lemma.function and owner.function and owner.function.mode == "spec"):
        return False
    nodes = walk(parsed(program.files[owner.file], owner.file).nodes_between(owner.start, owner.end))
    return lemma.function.mode == "proof" and any(node.text == lemma.function.name for node in nodes)
