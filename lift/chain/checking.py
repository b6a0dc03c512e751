"""Put the lifter's chains to the checker, and give that a Z3 to ask."""

from functools import partial

from lift import limits
from lift.chain.accessors import Accessors
from lift.chain.choices import Choices
from lift.chain.steps import Chain
from lift.chain.translation import translated
from lift.kernel.checker import Checker, Verdict
from lift.kernel.questions import Z3
from lift.smt.script import Query
from lift.smt.session import THOROUGH, LogSolver
from lift.smt.solver import limited
from lift.verus.encoding.axioms import Axioms
from lift.verus.encoding.background import Background
from lift.verus.obligations import Obligation

#: An axiom gets instances only by its triggers, as in Verus.
_OPTIONS = ("smt.mbqi false", "pi.enabled false", "smt.relevancy 2", "smt.qi.eager_threshold 100.0")
#: For the laws of products and quotients of two unknowns.
_NONLINEAR = "(check-sat-using (using-params smt :arith.nl true :arith.solver 6))"


def checkers_solver() -> LogSolver:
    return LogSolver(*_OPTIONS)


def z3_for(query: Query, solver: LogSolver) -> Z3:
    checks = [limited(check, limits.CERTIFICATE_RLIMIT) for check in ("(check-sat)", THOROUGH, _NONLINEAR)]
    return Z3(partial(solver.ask, query), checks)


class QueryChecker:
    """Its chains must come in order, since each may cite those before."""

    def __init__(self, query: Query, axioms: Axioms, solver: LogSolver) -> None:
        """The axioms and the solver may have served earlier queries of the log."""
        axioms.extend(query)
        self._choices = Choices()
        self._axioms, self._checker = axioms, Checker(query, z3_for(query, solver), Background(query).about)

    def check(self, chain: Chain, obligation: Obligation) -> dict[str, Verdict]:
        """A verdict for each step by its id, and for the last move by the chain's."""
        context = [obligation.goal, *(hypothesis.term for hypothesis in obligation.hypotheses)]
        plain = translated(chain, obligation.label, self._axioms, context)
        return self._checker.check(Accessors(self._checker).restored(self._choices.coerced(plain)))
