"""Order the uses that a goal needs into steps, each of which takes one fact at most."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from lift.chain.cases import split_condition
from lift.chain.instances import apply_fact, conclude, give_witness, unfold
from lift.chain.joining import joined
from lift.chain.merging import shared_steps
from lift.chain.quantifiers import choose, open_forall, twin_instances
from lift.chain.scope import Scope, Source
from lift.chain.steps import Kind, Step
from lift.chain.uses import Use
from lift.smt.terms import Term, conjoin, conjuncts, implies, negate
from lift.verus.encoding import Role, is_fact

_MAX_DEPTH = 8
_MAX_STEPS = 300


class Incomplete(Exception):
    """A planner that may leave no gap has met one."""


@dataclass
class Planner:
    """Plans one obligation."""

    #: Whether only a complete chain is of use, so that the first gap ends the work.
    strict: bool = False
    #: Why some uses got no step.
    gaps: list[str] = field(default_factory=list)
    _made: int = 0
    _insides: dict[Step, Scope] = field(default_factory=dict)

    def prove(self, scope: Scope, goal: Term, uses: Sequence[Use]) -> list[Step]:
        """Steps after which the goal follows in the scope, which they are added to.

        None of the uses can be left out, as after `needed`.
        """
        steps: list[Step] = []
        settled: list[Step] = []
        pending = list(uses)
        while pending:
            self._made += 1
            if self._made > _MAX_STEPS:
                self._give_up(scope, pending, f"the chain is longer than {_MAX_STEPS} steps")
                break
            if scope.setting.ground.is_spent():
                self._note("to order the remaining instances is past Z3's limit")
                _leave(scope, pending)
                break
            found = self._next(scope, goal, pending)
            if found is None and (sides := self._split(scope, goal, pending)) is not None:
                steps += sides
                break
            if (found := found or self._roundabout(scope, pending)) is None:
                self._give_up(scope, pending, "no case split lets the remaining instances be written")
                break
            use, made = found
            steps += made
            pending = [other for other in pending if other is not use]
            if made and made[-1].kind in (Kind.FORALL, Kind.WITNESS):
                settled.append(made[-1])
                pending = self.needed(scope, pending, goal)
            if pending:
                steps = self._concluded(scope, steps, settled, last=False)
        return self._concluded(scope, steps, settled, last=True)

    def needed(self, scope: Scope, uses: Sequence[Use], goal: Term) -> list[Use]:
        needed = scope.needed(uses, goal)
        if needed is None:
            self._note("the proof's instances do not give the goal")
        return needed or []

    def _next(self, scope: Scope, goal: Term, pending: list[Use]) -> tuple[Use, list[Step]] | None:
        """The first use that can go ahead without a case split. Plain instances come before quantifiers."""
        for patient in (True, False):
            for use in pending:
                others = [other for other in pending if other is not use]
                made = None
                if use.is_witness:
                    continue
                if use.role is not Role.FACT:
                    made = unfold(scope, use, others, goal, patient=patient)
                elif patient:
                    made = apply_fact(scope, use, others, goal)
                    if made is None and use.holder is None and (step := give_witness(scope, use)):
                        made = [step]
                if made is not None:
                    return use, made
        for use in pending:
            if use.is_witness and (step := choose(scope, use)):
                return use, [step]
        if scope.depth < _MAX_DEPTH and (found := self._forall(scope, pending, roundabout=False)):
            return found
        # A definition that cannot be written is no leap, and may be all that holds the others up.
        for use in pending:
            unwritten = not use.is_witness and use.role is not Role.FACT and scope.say(use.clause) is None
            if unwritten and (use.role is Role.CONTRACT or not _waits_for_a_name(scope, use, pending)):
                scope.facts.setdefault(use.formula, use)
                return use, []
        return None

    def _roundabout(self, scope: Scope, pending: list[Use]) -> tuple[Use, list[Step]] | None:
        """Settle the quantifier of a hypothesis, rather than use it."""
        for use in pending:
            if not use.is_witness and (step := give_witness(scope, use)):
                return use, [step]
        return self._forall(scope, pending, roundabout=True) if scope.depth < _MAX_DEPTH else None

    def _forall(self, scope: Scope, pending: list[Use], *, roundabout: bool) -> tuple[Use, list[Step]] | None:
        options = []
        for use in pending:
            if (
                use.is_witness
                and isinstance(use.holder, Term) == roundabout
                and (opened := open_forall(scope, use))
            ):
                others = [other for other in pending if other is not use]
                needed = opened[0].needed(others, use.conclusion)
                if needed is None and (twins := twin_instances(scope, use)):
                    needed = opened[0].needed([*others, *twins], use.conclusion)
                if needed is not None:
                    options.append((needed, use, *opened))
        if not options:
            return None
        needed, use, inner, step = min(options, key=lambda option: len(option[0]))
        if not needed:  # it holds by arithmetic and the steps so far, as when its range is empty
            scope.facts.setdefault(use.formula, use)
            return use, []
        step.children = self.prove(inner, use.conclusion, needed)
        premises = inner.support(step.claim)
        if premises is None:
            return None
        step.premises, self._insides[step] = premises, inner
        scope.facts.setdefault(use.statement, step)
        return use, [step]

    def _concluded(self, scope: Scope, steps: list[Step], settled: list[Step], *, last: bool) -> list[Step]:
        """Using a quantifier that a step proved takes a fact. Spend it at once, unless it is the only one."""
        if last and len(settled) == 1 and not scope.in_case:
            return steps
        groups: dict[object, list[Step]] = {}
        for step in settled:
            groups.setdefault(step.use and step.use.source, []).append(step)
        for group in groups.values():
            uses = [step.use for step in group if step.use]
            conclusion = conclude(scope, uses[0])
            if conclusion is None and not last:
                continue
            if len(parts := [step for step in group if step.kind is Kind.FORALL]) > 1:
                steps = joined(scope, steps, parts, self._insides)
                conclusion = conclusion and conclude(scope, uses[0])
            settled[:] = [step for step in settled if step not in group]
            if conclusion:
                for use in uses:
                    scope.facts.pop(use.statement if use.is_witness else negate(use.statement), None)
                scope.add(conclusion)
                steps = [*steps, conclusion]
        return steps

    def _split(self, scope: Scope, goal: Term, pending: list[Use]) -> list[Step] | None:
        if len(groups := _independent(scope, goal, pending)) > 1:
            return [s for part in groups for s in self.prove(scope, part, self.needed(scope, pending, part))]
        condition = split_condition(scope, pending, goal) if scope.depth < _MAX_DEPTH else None
        if condition is None:
            return None
        sides: list[Step] = []
        learnt: dict[Term, Source] = {}
        for assumption in (condition, negate(condition)):
            inner = scope.inside([assumption], in_case=True)
            side = Step(Kind.CASE, assumption, guards=(assumption,), first_side=sides[0] if sides else None)
            side.children = self.prove(inner, goal, self.needed(inner, pending, goal))
            sides.append(side)
            new = (fact for fact in inner.facts if fact not in scope.facts and fact is not assumption)
            learnt |= {implies(assumption, fact): inner.facts[fact] for fact in new}
        before, after, twins = shared_steps(sides[0], sides[1])
        scope.facts |= {fact: twins.get(s, s) if isinstance(s, Step) else s for fact, s in learnt.items()}
        for step in (*before, *after):
            if step.kind is not Kind.CASE:
                scope.add(step)
        return [*before, *sides, *after]

    def _note(self, gap: str) -> None:
        if self.strict:
            raise Incomplete
        self.gaps.append(gap)

    def _give_up(self, scope: Scope, pending: Sequence[Use], reason: str) -> None:
        if any(is_fact(use.quantifier.qid) and not use.is_witness for use in pending):
            self._note(reason)
        _leave(scope, pending)


def _leave(scope: Scope, uses: Sequence[Use]) -> None:
    """Leave some uses to the solver."""
    for use in uses:
        scope.facts.setdefault(use.formula, use)


def _independent(scope: Scope, goal: Term, uses: Sequence[Use]) -> list[Term]:
    """A conjunction in groups that share no use, so that each can have case splits of its own."""
    groups: list[tuple[list[Term], set[Use]]] = []
    for part in conjuncts(goal) if goal.op == "and" else ():
        if needed := set(scope.needed(uses, part) or ()):
            joined = [group for group in groups if group[1] & needed]
            groups = [group for group in groups if not group[1] & needed]
            groups.append(
                ([*(p for group in joined for p in group[0]), part], needed.union(*(g[1] for g in joined)))
            )
    return [conjoin(parts) for parts, _ in groups]


def _waits_for_a_name(scope: Scope, use: Use, pending: Sequence[Use]) -> bool:
    """Whether a later case or quantifier may still give the use's terms a name."""
    return any(other.is_witness or other.role is Role.FACT for other in pending) and not all(
        scope.namer.name(value) for value in use.values
    )
