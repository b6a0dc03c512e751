"""Check chains against the queries that they are about.

Each premise is rebuilt or looked up here: a chain is only believed as to which ones to try. Then Z3 is asked,
without quantifiers, whether they give the claim.
"""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field, replace

from lift import limits
from lift.chain.steps import (
    Assert,
    Basis,
    Case,
    Chain,
    Choose,
    Cited,
    Forall,
    Lemma,
    LemmaCall,
    Premise,
    Split,
    Step,
)
from lift.chain.uses import Use
from lift.kernel.abstraction import Abstraction, abstraction_for
from lift.kernel.instances import Instances, Unjustified, strays
from lift.smt.session import THOROUGH, UNLIMITED, LogSolver
from lift.smt.solver import limited
from lift.smt.sorts import declaration
from lift.smt.terms import TRUE, Term, conjoin, implies, negate, subterms
from lift.verus.encoding.axioms import Axioms
from lift.verus.encoding.laws import is_identity, is_well_typed
from lift.verus.obligations import Hypothesis, Obligation, Unit

PASSED, FAILED, UNKNOWN = "passed", "failed", "unknown"
_NEXT = "vcot:next"


@dataclass(frozen=True)
class Verdict:
    outcome: str
    why: str = ""
    #: What Z3 found unsatisfiable, each formula with a word on its origin. A case asks it nothing.
    certificate: tuple[tuple[str, Term], ...] = ()


@dataclass(frozen=True)
class _Shown:
    """What a step gives from a point on: the claim that it states, and all of it."""

    claim: Term
    formula: Term
    #: The hypotheses that it takes, itself or through other steps.
    rests_on: frozenset[Term]


@dataclass
class _Scope:
    hypotheses: Container[Term]
    instances: Instances
    shown: dict[str, _Shown] = field(default_factory=dict)
    assumed: tuple[Term, ...] = ()
    #: The witnesses and arbitrary values that have a name.
    named: frozenset[Term] = frozenset()

    def inside(self, step: Step) -> "_Scope":
        return replace(self, shown=dict(self.shown), assumed=(*self.assumed, *step.assumed))


class Checker:
    """Serves one log. Its queries, and the chains of each, must come in order."""

    def __init__(self, axioms: Axioms) -> None:
        self._axioms, self._solver = axioms, LogSolver()
        self._unit: Unit | None = None
        self.abstraction: Abstraction
        #: What the chains of this query have shown, in its own symbols.
        self._earlier: dict[str, _Shown] = {}
        #: For each step of this chain, the verdict if Z3 agrees, and the steps that it stands or falls with.
        self._pending: dict[str, tuple[Verdict, Sequence[str]]] = {}

    def close(self) -> None:
        self._solver.close()

    def check(self, chain: Chain, unit: Unit, obligation: Obligation) -> dict[str, Verdict]:
        """A verdict for each step by its id, and for the last move by the chain's."""
        if unit is not self._unit:
            self._axioms.extend(unit.query)
            self.abstraction = abstraction_for(unit.query, self.abstraction if self._unit else None)
            self._unit, self._earlier = unit, {}
        sorts, self._pending = self.abstraction.sorts, {}
        symbols = {symbol: rank for symbol, rank in chain.symbols.items() if not sorts.declares(symbol)}
        for symbol, rank in symbols.items():
            sorts.add(symbol, rank)
        scope = _Scope(_parts(obligation.hypotheses[: chain.known]), Instances(self._axioms, sorts))
        self._steps(chain.steps, scope)
        if chain.closing is not None:
            last = Assert(id=chain.id, kind=Case.kind, claim=obligation.goal, premises=chain.closing)
            self._step(
                last, replace(scope, hypotheses=_parts(obligation.hypotheses), shown=dict(scope.shown))
            )
        verdicts = self._solve(unit, [declaration(*symbol) for symbol in symbols.items()])
        for name, shown in scope.shown.items():
            if verdicts[name].outcome == PASSED and not any(t.op in symbols for t in subterms(shown.claim)):
                self._earlier[name] = replace(shown, formula=shown.claim)
        return verdicts

    def _steps(self, steps: Iterable[Step], scope: _Scope) -> None:
        for step in steps:
            if isinstance(step, Split):
                self._split(step, scope)
            elif isinstance(step, Assert | Forall | Choose | LemmaCall):
                self._step(step, scope)
            else:
                self._note(step, Verdict(FAILED, "it stands outside a split or a call"))

    def _note(self, step: Step, verdict: Verdict, cited: Sequence[str] = ()) -> None:
        is_new = step.id not in self._pending and step.id not in self._earlier
        self._pending[step.id] = (verdict if is_new else Verdict(FAILED, "two steps have this id")), cited

    def _split(self, split: Split, scope: _Scope) -> None:
        """What a case shows is known outside it only under its guards, so a case may be left out."""
        sides = [conjoin(case.assumed) for case in split.body]
        learnt: dict[str, _Shown] = {}
        for case, guard in zip(split.body, sides, strict=True):
            inner, verdict = scope.inside(case), Verdict(PASSED)
            self._steps(case.body, inner)
            if (
                len(sides) > 2
                or (guard is not sides[0] and guard is not negate(sides[0]))
                or sides.count(guard) > 1
            ):
                verdict = Verdict(FAILED, "the cases are not a condition and its negation")
            elif not isinstance(case, Case) or guard.free or strays([case.claim], scope.named):
                verdict = Verdict(FAILED, "its condition names a value that is not in scope")
            self._note(case, verdict)
            learnt |= {
                name: _Shown(implies(guard, shown.claim), implies(guard, shown.formula), shown.rests_on)
                for name, shown in inner.shown.items()
                if name not in scope.shown
            }
        scope.shown |= learnt

    def _step(self, step: Step, scope: _Scope) -> None:
        """A step that breaks a rule is still passed on, so that those after it get verdicts of their own."""
        inner, given = scope, conjoin([step.claim, step.implied])
        goal, cited, witnesses = given, step.cited, step.uses if isinstance(step, Forall | Choose) else ()
        named = scope.named.union(*(use.values for use in witnesses))
        if isinstance(step, Forall):
            inner = replace(scope.inside(step), named=named)
            self._steps(step.body, inner)
            given = step.shown
            goal = conjoin([given, implies(conjoin(g for use in witnesses for g in use.guards), step.claim)])
        elif isinstance(step, LemmaCall) and step.body:
            lemma = self._lemma(step.body[0])
            given, goal, cited = lemma.claim, conjoin(lemma.assumed), [*cited, lemma.id]
        try:
            if goal.free or given.free or strays([step.claim], named):
                raise Unjustified("it names a value that is not in scope")
            if not all(use.is_witness and not use.is_axiom for use in witnesses) or named - scope.named != {
                value for use in witnesses for value in use.values
            }:
                raise Unjustified("the value that it names is not fresh")
            if isinstance(step, LemmaCall) and step.body and step.claim is not given:
                raise Unjustified("it claims something else than its lemma ensures")
            premises, rests_on = self._premises(step.premises, inner)
            guard = conjoin(step.assumed) if inner is not scope else TRUE
            lines = [(label, implies(guard, formula)) for label, formula in premises]
            lines += [
                (f"witness for {use.quantifier.qid}", scope.instances.formula(use)) for use in witnesses
            ]
            self._note(step, Verdict(PASSED, "", (*lines, ("the claim, negated", negate(goal)))), cited)
        except Unjustified as error:
            self._note(step, Verdict(FAILED, str(error)))
            rests_on = frozenset()
        scope.shown[step.id] = _Shown(
            given if isinstance(step, Forall | LemmaCall) else step.claim, given, rests_on
        )
        scope.named = named if isinstance(step, Choose) else scope.named

    def _lemma(self, lemma: Step) -> Step:
        """A proof of its own, which knows nothing of the place of the call."""
        scope = _Scope(set(lemma.assumed), Instances(self._axioms, self.abstraction.sorts))
        self._steps(lemma.body, scope)
        if isinstance(lemma, Lemma) and not strays([lemma.claim, *lemma.assumed], ()):
            self._step(lemma, scope)
        else:
            self._note(lemma, Verdict(FAILED, "its contract names a value that is not in scope"))
        return lemma

    def _premises(
        self, premises: Iterable[Premise], scope: _Scope
    ) -> tuple[list[tuple[str, Term]], frozenset[Term]]:
        lines, rests_on = [], set[Term]()
        for premise in premises:
            formula, source = premise.formula, premise.source
            if isinstance(source, Cited):
                shown = scope.shown.get(source.id) or self._earlier.get(source.id)
                if shown is None or not all(taken in scope.hypotheses for taken in shown.rests_on):
                    raise Unjustified(f"it cites {source.id}, which is no earlier step in its scope")
                label, formula = f"step {source.id}", shown.formula
                rests_on |= shown.rests_on
            elif isinstance(source, Use):
                label = f"{'witness for' if source.is_witness else 'instance of'} {source.quantifier.qid}"
                formula = scope.instances.formula(source)
            elif isinstance(source, Hypothesis) or source is Basis.HYPOTHESIS:
                if formula not in scope.hypotheses:
                    raise Unjustified("it cites a hypothesis that does not hold where it stands")
                label = source.label if isinstance(source, Hypothesis) else source
                rests_on.add(formula)
            else:
                holds = {Basis.ASSUMED: scope.assumed.__contains__, Basis.AXIOM: self._axioms.asserts}
                holds |= {Basis.IDENTITY: is_identity, Basis.TYPING: is_well_typed}
                if formula.free or not holds[source](formula):
                    raise Unjustified(
                        f"it cites as `{source}` a formula that is no such thing where it stands"
                    )
                label = source
            lines.append((label, formula))
        return list(dict.fromkeys(lines)), frozenset(rests_on)

    def _solve(self, unit: Unit, declarations: list[str]) -> dict[str, Verdict]:
        """Ask all the questions of a chain at once. A step stands only if those that it cites do."""
        definitions, questions = dict[str, None](), {}
        for name, (verdict, _) in self._pending.items():
            written = [self.abstraction.written(formula) for _, formula in verdict.certificate]
            definitions |= dict.fromkeys(command for _, commands in written for command in commands)
            if written:
                questions[name] = "".join(f"(assert {text})" for text, _ in written)
        setup = "\n".join([f"{UNLIMITED}(pop)(push)", *declarations, *definitions])
        scripts = (_question(assertions, "(check-sat)") for assertions in questions.values())
        said = self._solver.ask(unit.query, f'(echo "{_NEXT}")'.join([setup, *scripts]))
        complaint, *answers = (part.strip() for part in said.split(_NEXT))
        replies = dict(zip(questions, answers, strict=True))
        for name in [name for name, reply in replies.items() if reply == "unknown"]:
            replies[name] = self._solver.ask(unit.query, _question(questions[name], THOROUGH)).strip()
        verdicts: dict[str, Verdict] = {}
        for name, (verdict, cited) in self._pending.items():
            reply = complaint or replies[name] if name in replies else "unsat"
            fallen = next(
                (other for other in cited if other in verdicts and verdicts[other].outcome != PASSED), None
            )
            if reply == "sat":
                verdict = replace(verdict, outcome=FAILED, why="its claim does not follow from its premises")
            elif reply == "unknown" or "canceled" in reply:
                verdict = replace(verdict, outcome=UNKNOWN, why="Z3 does not decide it within its limit")
            elif reply != "unsat":
                verdict = Verdict(FAILED, f"Z3 cannot read it: {reply.splitlines()[0]}")
            elif fallen:
                verdict = replace(verdict, outcome=verdicts[fallen].outcome, why=f"it rests on {fallen}")
            verdicts[name] = verdict
        return verdicts


def _question(assertions: str, check: str) -> str:
    return f"(push){assertions}{limited(check, limits.CERTIFICATE_RLIMIT)}(pop)"


def _parts(hypotheses: Iterable[Hypothesis]) -> set[Term]:
    return {part for hypothesis in hypotheses for part in hypothesis.parts}
