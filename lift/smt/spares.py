"""Z3 processes that serve one conversation after another. A reset takes half as long as a start."""

import re
from contextlib import suppress

from lift.smt.solver import Z3, Solver, SolverFailure

_LEADING_OPTIONS = re.compile(r"(?:\s*\(set-option :(?!rlimit)[^()]*\))*")
_OPTION = re.compile(r"\(set-option :(?!rlimit)")
# Z3 counts the lines of its input on past a reset, and names a quantifier that has no name after its line.
_ERROR_LINE = re.compile(r'\(error "line \d+ column \d+: ')
_UNNAMED = re.compile(r":qid k!\d+")
#: A process keeps the memory that it once needed, so one that has done more work than this is ended.
_LIGHT_WORK = 3_000_000
#: One each for proofs, entailments, the checker and leaps.
_ROOM = 4

_Kind = tuple[Z3 | None, str]
#: None unless the process has promised to end them.
_spares: list[tuple[_Kind, Solver]] | None = None


def keep_spares() -> None:
    global _spares
    _spares = []


def end_spares() -> None:
    while _spares:
        _spares.pop()[1].close()


class LazySolver:
    """A Z3 that is as good as new. It starts at the first question, and again after a failure.

    Options outlast a reset. So a spare serves only a conversation that starts with the options it has.
    """

    def __init__(self, *, z3: Z3 | None = None) -> None:
        self._z3 = z3
        self._solver: Solver | None = None
        self._kind: _Kind | None = None

    def ask(self, script: str) -> str:
        start = 0
        if self._solver is None:
            start = match.end() if (match := _LEADING_OPTIONS.match(script)) else 0
            self._kind = self._z3, script[:start]
            self._solver = _take(self._kind)
        if _OPTION.search(script, start):
            self._kind = None
        try:
            said = self._solver.ask(script)
        except BaseException:  # An interrupted solver would give this answer to the next question.
            self._kind = None
            self.close()
            raise
        return _ERROR_LINE.sub('(error "', _UNNAMED.sub(":qid k!0", said))

    def close(self) -> None:
        solver, self._solver = self._solver, None
        if solver and not (self._kind and _kept(self._kind, solver)):
            solver.close()


def _take(kind: _Kind) -> Solver:
    for position, (own, _) in enumerate(spares := _spares or []):
        if own == kind:
            return spares.pop(position)[1]
    return Solver(z3=kind[0])


def _kept(kind: _Kind, solver: Solver) -> bool:
    if _spares is None:
        return False
    with suppress(SolverFailure):
        work = int(solver.ask("(get-info :rlimit)").strip("()\n").split()[-1])
        if work < _LIGHT_WORK and not solver.ask("(set-option :rlimit 0)(reset)"):
            _spares.append((kind, solver))
            if len(_spares) > _ROOM:
                _spares.pop(0)[1].close()
            return True
    return False
