"""Find the obligations that fail, and the part of each goal that Z3 does not prove."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from lift import limits
from lift.smt.session import LEAN, Refusal, Session
from lift.smt.solver import Z3, SolverFailure
from lift.smt.terms import Binder, Term, app, conjoin, implies, negate
from lift.verus.encoding.axioms import Axioms
from lift.verus.encoding.quantifiers import defined_by
from lift.verus.encoding.symbols import Sense, decode, unwrapped
from lift.verus.obligations import Obligation, Unit
from lift.verus.slices import Slicer


class Questions:
    """Asks what follows from the hypotheses of a query's obligations. It must be closed."""

    def __init__(self, unit: Unit, z3: Z3) -> None:
        self._slicer, self._unit = Slicer(unit), unit
        self._session = Session(LEAN + self._slicer.context.text, z3=z3)

    def follows(self, claim: Term, obligation: Obligation, constants: str = "") -> bool:
        """`constants` declares those of the claim that the query lacks. With any other it does not follow."""
        everything = tuple(range(len(obligation.hypotheses)))
        script = constants + self._slicer.commands(replace(obligation, encoded=claim), everything)
        with suppress(SolverFailure, Refusal):
            return self._session.check(script, rlimit=limits.QUESTION_RLIMIT).is_unsat
        return False

    def failing(self, refuted: Sequence[str]) -> list[Obligation]:
        """Return those that Verus has `refuted`. If it ran out of resources, those that fail alone."""
        obligations = self._unit.obligations
        found = [each for each in obligations if each.label in refuted]
        return found or [each for each in obligations if not self.follows(each.encoded, each)]

    def close(self) -> None:
        self._session.close()


@dataclass(frozen=True)
class Part:
    """A part of a goal, which is to hold for any values of some constants that meet some conditions."""

    claim: Term
    assumed: tuple[Term, ...] = ()
    #: Each `forall` around it, with the constants that stand for its variables.
    bound: tuple[tuple[Binder, tuple[Term, ...]], ...] = ()

    @property
    def declarations(self) -> str:
        pairs = (
            pair for quantifier, own in self.bound for pair in zip(own, quantifier.variables, strict=True)
        )
        return "".join(f"(declare-const {constant.op} {variable.sort})" for constant, variable in pairs)


def failing_part(obligation: Obligation, questions: Questions, axioms: Axioms) -> Part:
    """Split a goal, through connectives, `forall`s and definitions, down to the first part that fails."""

    def fails(part: Part) -> bool:
        return not questions.follows(
            implies(conjoin(part.assumed), part.claim), obligation, part.declarations
        )

    found = deepest = Part(obligation.encoded)
    for _ in range(limits.GOAL_DEPTH):
        parts = list(_parts(deepest, axioms))
        if (part := next(filter(fails, parts), None)) is None:
            break
        # To unfold a spec function tells a reader something only if the body then comes apart.
        head = unwrapped(deepest.claim).op
        is_split = parts[1:] or head in ("=>", "forall") or decode(head).sense is Sense.REQUIRES
        found, deepest = part if is_split else found, part
    return found


def _parts(part: Part, axioms: Axioms) -> Iterator[Part]:
    claim = unwrapped(part.claim)
    if claim.op == "and":
        yield from (replace(part, claim=each) for each in claim.args)
    elif claim.op == "=>":
        yield Part(claim.args[1], (*part.assumed, claim.args[0]), part.bound)
    elif claim.op == "ite":
        for condition, case in zip((claim.args[0], negate(claim.args[0])), claim.args[1:], strict=True):
            yield Part(case, (*part.assumed, condition), part.bound)
    elif isinstance(claim, Binder) and claim.op == "forall":
        constants = tuple(app(f"any%{len(part.bound)}%{n}") for n in range(len(claim.variables)))
        yield Part(claim.at(constants)[0], part.assumed, (*part.bound, (claim, constants)))
    elif (
        (axiom := axioms.definition(claim.op))
        and (head := defined_by(axiom))
        and head.args == axiom.variables
    ):
        body = axiom.at(claim.args)[0]
        while body.op == "=>":
            body = body.args[1]
        yield replace(part, claim=body.args[1])
