"""Put the lifter's chains to the checker, and give that a Z3 to ask."""

from collections.abc import Sequence
from functools import partial

from lift import limits
from lift.chain.accessors import Accessors
from lift.chain.choices import Choices
from lift.chain.steps import Chain
from lift.chain.translation import translated
from lift.kernel.checker import Checker, Verdict
from lift.kernel.questions import UNKNOWN, Z3
from lift.smt.script import Query
from lift.smt.session import Refusal, Session, Status, declaring
from lift.smt.terms import Term
from lift.verus.encoding.axioms import Axioms
from lift.verus.encoding.background import Background
from lift.verus.obligations import Obligation

#: An axiom gets instances only by its triggers, as in Verus.
_OPTIONS = ("smt.mbqi false", "pi.enabled false", "smt.qi.eager_threshold 100.0")
#: Each is tried if those before leave a question open. The last two decide some formulas with products.
_TACTICS = ("", "default", "(using-params smt :arith.nl true :arith.solver 6)")


def checkers_session(query: Query) -> Session:
    return declaring(query.commands, *_OPTIONS)


def z3_for(session: Session) -> Z3:
    return partial(_answers, session)


def _answers(
    session: Session, definitions: str, anew: bool, shared: str, questions: Sequence[str]
) -> list[str]:
    if anew:
        session.pop()
        session.push()
    session.tell(definitions)
    session.push()
    session.tell(shared)
    try:
        return [_answer(session, question) for question in questions]
    except Refusal as refusal:
        return [refusal.problem] * len(questions)
    finally:
        session.pop()


def _answer(session: Session, question: str) -> str:
    answers = (session.check(question, rlimit=limits.CERTIFICATE_RLIMIT, tactic=t).status for t in _TACTICS)
    return next((status for status in answers if status in (Status.UNSAT, Status.SAT)), UNKNOWN)


class QueryChecker:
    """Checks the chains of one query, and must be closed. Each may cite those before it."""

    def __init__(self, query: Query, axioms: Axioms) -> None:
        """The axioms may have served earlier queries of the log."""
        axioms.extend(query)
        self._choices, self._session = Choices(), checkers_session(query)
        self._axioms, self._checker = axioms, Checker(query, z3_for(self._session), Background(query).about)
        self._stated: dict[str, tuple[Term, ...]] = {}

    def check(self, chain: Chain, obligation: Obligation) -> dict[str, Verdict]:
        """Return a verdict for each step by its id, and for the last move by the chain's."""
        context = [obligation.goal, *(hypothesis.term for hypothesis in obligation.hypotheses)]
        plain = translated(chain, obligation.label, self._axioms, context)
        accessors = Accessors(self._checker, self._stated)
        return self._checker.check(accessors.restored(self._choices.coerced(plain)))

    def close(self) -> None:
        self._session.close()
