"""One solver for many quantifier-free questions about the queries of a log."""

from lift.smt.script import Query
from lift.smt.solver import SolverFailure
from lift.smt.sorts import is_declaration
from lift.smt.spares import LazySolver

UNLIMITED = "(set-option :rlimit 0)"
"""A limit in force at a `push` bounds all the work until its `pop`. One set later bounds each check."""

# Arithmetic is as Verus has it. Relevancy only steers quantifiers, and there are none here.
# To build Z3's default tactic takes longer than the checks of most queries. `THOROUGH` does so on demand.
_OPTIONS = (
    "model false",
    "auto_config false",
    "smt.arith.solver 2",
    "smt.arith.nl false",
    "smt.relevancy 0",
    "tactic.default_tactic smt",
)
THOROUGH = "(check-sat-using default)"
"""It decides some formulas with products that `check-sat` leaves unknown."""


class LogSolver:
    """It is given the declarations of a query, and none of its assertions.

    Queries must come in the order of their log, since each one's context starts with that of the one before.
    """

    def __init__(self, *options: str) -> None:
        self._solver = LazySolver("".join(f"(set-option :{option})" for option in (*_OPTIONS, *options)))
        self._query: Query | None = None
        self._declared = 0

    def ask(self, query: Query, script: str) -> str:
        """The script runs in a scope of its own, which lasts until the next query."""
        if query is not self._query:
            shared = query.scope or 0
            new, own = (
                "\n".join(command.text for command in part if is_declaration(command))
                for part in (query.commands[self._declared : shared], query.commands[shared:])
            )
            script = f"{UNLIMITED}{'(pop 2)' if self._query else ''}{new}(push){own}(push){script}"
            self._query, self._declared = query, shared
        try:
            return self._solver.ask(script)
        except SolverFailure:
            self._query, self._declared = None, 0
            raise

    def close(self) -> None:
        self._solver.close()
