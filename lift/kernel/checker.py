"""Check chains against the query that they are about.

Each premise is looked up, rebuilt or derived here. Then Z3 is asked, without quantifiers, whether they give
the claim.
"""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain as flat

from lift.kernel.axioms import Axioms
from lift.kernel.chains import (
    Assert,
    Axiom,
    Block,
    Call,
    Case,
    Chain,
    Earlier,
    Forall,
    Given,
    Instance,
    Law,
    Lemma,
    Split,
    Step,
    Unjustified,
    Witness,
    walk,
)
from lift.kernel.goals import Goals
from lift.kernel.instances import Instances
from lift.kernel.normal import typed_accessors
from lift.kernel.questions import SAT, UNKNOWN, UNSAT, Z3, Questions
from lift.kernel.signature import Signature
from lift.smt.script import Command, Query
from lift.smt.sorts import Rank, Sorts
from lift.smt.terms import TRUE, Term, app, conjoin, disjoin, implies, negate

PASSED, FAILED = "passed", "failed"
#: Picks the axioms of the query from which to derive the laws in some formulas: a few, and then more.
Background = Callable[[list[Term]], Iterable[Iterable[Command]]]
_Lines = list[tuple[str, Term]]


@dataclass(frozen=True)
class Verdict:
    #: `PASSED`, `FAILED` or `UNKNOWN`.
    outcome: str
    why: str = ""
    #: What Z3 found unsatisfiable, each formula with a word on its origin. A case asks it nothing.
    certificate: tuple[tuple[str, Term], ...] = ()
    #: The symbols in it that the query lacks.
    symbols: Mapping[str, Rank] = field(default_factory=dict)


@dataclass
class _Scope:
    #: The hypotheses that hold here, in order. In a lemma, those that hold at its call.
    place: dict[Term, None]
    instances: Instances
    #: What each earlier step has shown.
    shown: dict[str, Sequence[Term]]
    #: Whether the hypotheses of the place may be cited, which in a lemma they may not.
    is_open: bool = True
    assumed: tuple[Term, ...] = ()
    #: The witnesses and arbitrary values that have a name.
    named: frozenset[Term] = frozenset()
    #: The steps that chose a value, and so tell its type.
    choices: list[str] = field(default_factory=list)

    def inside(self, block: Block) -> "_Scope":
        return replace(self, shown=dict(self.shown), assumed=(*self.assumed, *block.assumed))


class Checker:
    """Serves one query. Its chains must come in order, since each may cite those before."""

    def __init__(self, query: Query, z3: Z3, background: Background) -> None:
        self._background = background
        self.sorts = Sorts(query.commands)
        self.kept = typed_accessors(self.sorts)
        self.goals = Goals(query, self.kept)
        self._axioms, self._questions = Axioms(query, self.goals.start, self.kept), Questions(self.sorts, z3)
        #: For each chain so far, its hypotheses and what its steps have shown in the query's own symbols.
        self._earlier: list[tuple[dict[Term, None], dict[str, Sequence[Term]]]] = []
        self._ids: set[str] = set()
        self._signature: Signature
        #: For each step of this chain, the verdict if Z3 agrees, and the steps that it stands or falls with.
        self._pending: dict[str, tuple[Verdict, Sequence[str]]] = {}
        #: For each step that takes laws, what must be contradictory for those to hold where it needs them.
        self._doubts: dict[str, Term] = {}

    def check(self, chain: Chain) -> dict[str, Verdict]:
        """A verdict for each step but a split by its id, and for the last move by the chain's."""
        ids = [step.id for step in walk(chain.steps) if not isinstance(step, Split)]
        ids += [chain.id] * (chain.closing is not None)
        try:
            if len(self._ids.union(ids)) < len(self._ids) + len(ids):
                raise Unjustified("two steps have one id")
            self._ids.update(ids)
            verdicts = self._chain(chain)
        except Unjustified as error:
            return dict.fromkeys(ids, Verdict(FAILED, str(error)))
        return verdicts | {
            name: Verdict(FAILED, "it is out of place") for name in ids if name not in verdicts
        }

    def _chain(self, chain: Chain) -> dict[str, Verdict]:
        if (goal := self.goals.by_label.get(chain.label)) is None:
            raise Unjustified("the query has no such goal")
        self._signature, self._pending, self._doubts = Signature(self.sorts, chain.symbols), {}, {}
        for step in walk(chain.steps):
            self._signature.require(
                [step.claim, step.implied, *(step.assumed if isinstance(step, Block) else ())]
            )
        hypotheses = self.goals.hypotheses(goal)
        place, end = dict.fromkeys(flat(*hypotheses[: chain.known])), dict.fromkeys(flat(*hypotheses))
        scope = _Scope(place, Instances(self._signature), {})
        self._steps(chain.steps, scope)
        if chain.closing is not None:
            last = Assert(id=chain.id, claim=self.goals.meaning(goal.term), premises=chain.closing)
            self._step(last, replace(scope, place=end, shown=dict(scope.shown)))
            if chain.id in self._doubts:
                later = (part for part in end if part not in place and _is_plain(part))
                self._doubts[chain.id] = conjoin([*later, self._doubts[chain.id]])
        self._questions.declare(self._signature.own)
        verdicts = self._verdicts(self._underived(place))
        lasting: dict[str, Sequence[Term]] = {
            name: [part for part in parts if not self._signature.unnamed([part])]
            for name, parts in scope.shown.items()
            if verdicts[name].outcome == PASSED
        }
        self._earlier += [(place, lasting)] * bool(lasting)
        return verdicts

    def _steps(self, steps: Iterable[Step], scope: _Scope) -> None:
        for step in steps:
            if isinstance(step, Split):
                self._split(step, scope)
            elif isinstance(step, Assert | Forall | Call):
                self._step(step, scope)

    def _split(self, split: Split, scope: _Scope) -> None:
        """What a case shows is known outside it only under its guards, so a case may be left out."""
        cases = [case for case in split.body if isinstance(case, Case)]
        guards, learnt = [conjoin(case.assumed) for case in cases], dict[str, Sequence[Term]]()
        for number, (case, guard) in enumerate(zip(cases, guards, strict=True)):
            if number > 1 or (number == 1 and guard is not negate(guards[0])):
                self._pending[case.id] = Verdict(FAILED, "the cases are not a condition and its negation"), ()
            else:
                self._case(case, scope)
            self._steps(case.body, inner := scope.inside(case))
            new = (name for name in inner.shown if name not in scope.shown)
            learnt |= {name: [implies(guard, part) for part in inner.shown[name]] for name in new}
        scope.shown |= learnt

    def _case(self, case: Case, scope: _Scope) -> None:
        """What a case assumes must be the condition that it states."""
        guard = conjoin(case.assumed)
        if self._signature.unnamed([case.claim], scope.named):
            self._pending[case.id] = Verdict(FAILED, "its condition names a value that is not in scope"), ()
        else:
            laws = [] if case.claim is guard else [app("=", case.claim, guard)]
            self._pending[case.id] = Verdict(PASSED), self._doubt(case, scope, laws, [])

    def _step(self, step: Step, scope: _Scope) -> None:
        """A step that breaks a rule is still passed on, so that those after it get verdicts of their own."""
        values = [value for witness in step.witnesses for value in witness.values]
        inner, named, guard = scope, scope.named.union(values), TRUE
        shown, goals, cited = [step.claim, step.implied], [step.claim, step.implied], list[str]()
        if isinstance(step, Forall):
            inner, guard = replace(scope.inside(step), named=named), conjoin(step.assumed)
            self._steps(step.body, inner)
            shown, goals = [step.implied], [step.implied, implies(guard, step.claim)]
        elif isinstance(step, Call):
            self._lemma(step.lemma, scope)
            shown, goals, cited = [step.claim], list(step.lemma.assumed), [step.lemma.id]
        try:
            if self._signature.unnamed([step.claim], named):
                raise Unjustified("it names a value that is not in scope")
            if not scope.named.isdisjoint(values):
                raise Unjustified("the value that it names is not fresh")
            if isinstance(step, Call) and step.claim is not step.lemma.claim:
                raise Unjustified("it claims something else than its lemma ensures")
            premises, laws = self._premises(step, inner)
            lines = [(label, implies(guard, formula)) for label, formula in premises]
            for witness in step.witnesses:
                lines.append((f"witness for {witness.quantifier.qid}", scope.instances.formula(witness)))
                # A `forall` may assume only the guards of its quantifier, which holds where they do not.
                body = scope.instances.body(*witness)
                goals += [implies(negate(guard), body if witness.quantifier.op == "forall" else negate(body))]
            lines.append(("the claim, negated", negate(conjoin(goals))))
            cited += [premise.id for premise in step.premises if isinstance(premise, Earlier)]
            cited += self._doubt(step, inner, [law for _, law in laws], [formula for _, formula in lines])
            lines[:0] = [(label, implies(guard, law)) for label, law in laws]
            self._pending[step.id] = Verdict(PASSED, "", tuple(lines), self._signature.own), cited
        except Unjustified as error:
            self._pending[step.id] = Verdict(FAILED, str(error)), ()
        scope.shown[step.id] = shown
        if isinstance(step, Assert) and values:
            scope.named = named
            scope.choices.append(step.id)

    def _lemma(self, lemma: Lemma, call: _Scope) -> None:
        """A proof of its own. It takes from the place of the call only its laws, such as types."""
        if self._signature.unnamed([lemma.claim, *lemma.assumed]):
            raise Unjustified("the contract of its lemma names a value that is not in scope")
        scope = _Scope(call.place, Instances(self._signature), {}, False, tuple(lemma.assumed))
        self._steps(lemma.body, scope)
        self._step(lemma, scope)

    def _premises(self, step: Step, scope: _Scope) -> tuple[_Lines, _Lines]:
        """The formulas of a step's premises: those that hold, and the laws that have yet to be derived."""
        lines, laws = _Lines(), _Lines()
        for premise in step.premises:
            match premise:
                case Earlier(name):
                    lines.append((f"step {name}", conjoin(self._shown_by(name, scope))))
                case Given(formula, label):
                    if formula not in scope.assumed and not (scope.is_open and formula in scope.place):
                        raise Unjustified(f"it takes as given what does not hold where it stands ({label})")
                    lines.append((label, formula))
                case Axiom(command, formula, values):
                    switches = self._axioms.switches(command, formula)
                    if values and formula.op != "forall":
                        raise Unjustified("it cites an instance of an axiom that is no `forall`")
                    label = f"instance of {getattr(formula, 'qid', '')}" if values else "axiom"
                    body = scope.instances.body(formula, values) if values else formula
                    lines.append((label, implies(conjoin(switches), body)))
                    laws += [("fuel", switch) for switch in switches]
                case Instance() | Witness():
                    label = "instance of" if isinstance(premise, Instance) else "witness for"
                    lines.append((f"{label} {premise.quantifier.qid}", scope.instances.formula(premise)))
                case Law(formula, label):
                    self._signature.require([formula])
                    laws.append((label, formula))
        return list(dict.fromkeys(lines)), list(dict.fromkeys(laws))

    def _shown_by(self, name: str, scope: _Scope) -> Sequence[Term]:
        """A step of an earlier chain counts where all the hypotheses of its place still hold."""
        if name in scope.shown:
            return scope.shown[name]
        for place, shown in self._earlier if scope.is_open else ():
            if name in shown and place.keys() <= scope.place.keys():
                return shown[name]
        raise Unjustified(f"it cites {name}, which is no earlier step in its scope")

    def _doubt(self, step: Step, scope: _Scope, laws: list[Term], others: list[Term]) -> list[str]:
        """Note that a step's laws must hold wherever its `others` do. Gives the steps that this rests on.

        A law need not hold elsewhere: a variable that one branch sets has its type only in that branch.
        """
        if not laws:
            return []
        # A condition may be said in words that any earlier step gives.
        earlier = [name for name in scope.shown if name in scope.choices or isinstance(step, Block)]
        known = (part for name in earlier for part in scope.shown[name])
        self._doubts[step.id] = conjoin([*scope.assumed, *known, *others, negate(conjoin(laws))])
        return earlier

    def _underived(self, place: Iterable[Term]) -> Container[str]:
        """The steps whose laws Z3 does not derive from some axioms and the hypotheses of their place."""
        doubts, given = self._doubts, [part for part in place if _is_plain(part)]
        for commands in self._background([*given, *doubts.values()]) if doubts else ():
            ask = partial(self._questions.answers, given=given, axioms=list(map(self._axioms.text, commands)))
            if ask([[disjoin(doubts.values())]]) == [UNSAT]:
                return ()
            if len(doubts) > 1:
                answers = dict(zip(doubts, ask([[doubt] for doubt in doubts.values()]), strict=True))
                if not (doubts := {name: doubts[name] for name in doubts if answers[name] != UNSAT}):
                    break
        return doubts

    def _verdicts(self, underived: Container[str]) -> dict[str, Verdict]:
        """Ask all the questions of a chain at once. A step stands only if those that it cites do."""
        asked = {
            name: verdict.certificate for name, (verdict, _) in self._pending.items() if verdict.certificate
        }
        questions = [[formula for _, formula in lines] for lines in asked.values()]
        answers = dict(zip(asked, self._questions.answers(questions), strict=True))
        verdicts: dict[str, Verdict] = {}
        for name, (verdict, cited) in self._pending.items():
            answer = answers.get(name, UNSAT)
            fallen = [other for other in cited if other in verdicts and verdicts[other].outcome != PASSED]
            if answer == SAT:
                verdict = replace(verdict, outcome=FAILED, why="its claim does not follow from its premises")
            elif name in underived:
                verdict = Verdict(
                    FAILED, "it takes something for granted that does not follow from the query's axioms"
                )
            elif answer == UNKNOWN:
                verdict = replace(verdict, outcome=UNKNOWN, why="Z3 does not decide it within its limit")
            elif answer != UNSAT:
                verdict = Verdict(FAILED, answer)
            elif fallen:
                verdict = replace(
                    verdict, outcome=verdicts[fallen[0]].outcome, why=f"it rests on {fallen[0]}"
                )
            verdicts[name] = verdict
        return verdicts


def _is_plain(hypothesis: Term) -> bool:
    """Whether it states no quantifier. The condition of its branch may have one."""
    return not (hypothesis.args[-1] if hypothesis.op == "=>" else hypothesis).quantified
