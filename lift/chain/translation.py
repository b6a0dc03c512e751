"""Say a chain in the checker's words: without its text, and with the command that asserts each axiom.

The checker believes none of what is added here, so a mistake can only make it refuse a step.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from lift.chain.steps import (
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
    walk,
)
from lift.chain.uses import Use
from lift.kernel import chains as kernel
from lift.smt.script import Command
from lift.smt.sorts import Rank
from lift.smt.terms import Binder, Term, Variable, app, bind, conjoin, implies, subterms
from lift.verus.encoding.axioms import Axioms
from lift.verus.encoding.building import OWN_QID, as_choice, as_type
from lift.verus.encoding.laws import identities_in, is_identity, is_well_typed
from lift.verus.encoding.quantifiers import AS_TYPE_QID, WRAPPED_ARRAY_QID, WRAPPED_CLOSURE_QID
from lift.verus.encoding.symbols import HAS_TYPE, Sense, decode, sense, skolem_symbol
from lift.verus.encoding.types import is_typing
from lift.verus.obligations import Hypothesis

#: What a step may take without telling its reader. The checker has it derived, and looks up all else.
_ROUTINE = {Basis.IDENTITY: is_identity, Basis.TYPING: is_well_typed}
#: Stands for an axiom that the query lacks. The checker refuses it.
_MISSING = Command("assert", "true", "(assert true)", (), "")


def translated(chain: Chain, label: str, axioms: Axioms, context: Iterable[Term]) -> kernel.Chain:
    """`label` is that of its goal, and `context` the goal and its hypotheses."""
    premises = (*(each for step in walk(chain.steps) for each in step.premises), *(chain.closing or ()))
    translation = _Translation(axioms, dict(chain.symbols), [*context, *(each.formula for each in premises)])
    return kernel.Chain(
        id=chain.id,
        label=label,
        known=chain.known,
        steps=translation.steps(chain.steps, ()),
        closing=None if chain.closing is None else translation.premises(chain.closing),
        symbols=translation.symbols,
    )


class _Translation:
    def __init__(self, axioms: Axioms, symbols: dict[str, Rank], context: Iterable[Term]) -> None:
        self.symbols, self._axioms, self._context = symbols, axioms, context
        #: The witnesses that were made up for the axioms of `choose`.
        self._picks: dict[Binder, tuple[Term, ...]] = {}

    def steps(self, steps: Iterable[Step], typed: Sequence[Term]) -> list[kernel.Step]:
        """`typed` says what types the variables of the `assert forall`s around the steps have."""
        return [self._step(step, typed) for step in steps]

    def _step(self, step: Step, typed: Sequence[Term]) -> kernel.Step:
        name, claim, premises = step.id, step.claim, self.premises(step.premises)
        if isinstance(step, Split):
            return kernel.Split(id=name, body=self.steps(step.body, typed))
        if isinstance(step, Case):  # One that was a `forall` of its own assumes the types of its variables.
            condition = conjoin([*filter(typed.__contains__, step.assumed), claim])
            return kernel.Case(
                id=name, claim=condition, assumed=step.assumed, body=self.steps(step.body, typed)
            )
        if isinstance(step, Lemma):
            body = self.steps(step.body, ())
            return kernel.Lemma(id=name, claim=claim, assumed=step.assumed, body=body, premises=premises)
        if isinstance(step, Forall):
            return self._forall(step, typed, premises)
        body = self.steps(step.body, typed)
        if isinstance(step, LemmaCall) and len(body) == 1 and isinstance(body[0], kernel.Lemma):
            return kernel.Call(id=name, claim=claim, premises=premises, lemma=body[0])
        if body:  # No such step has a body, and the checker will say so.
            return kernel.Block(id=name, body=body)
        witnesses = _witnesses(step) if isinstance(step, Choose) else []
        return kernel.Assert(
            id=name, claim=claim, implied=step.implied, premises=premises, witnesses=witnesses
        )

    def _forall(self, step: Forall, typed: Sequence[Term], premises: list[kernel.Premise]) -> kernel.Forall:
        """One that unites several assumes nothing. Its claim has the condition of each part."""
        own = [g for use in step.uses for g in use.guards if is_typing(g) and g not in step.assumed]
        body = self.steps(step.body, [*typed, *own])
        same = [kernel.Law(condition, Basis.IDENTITY) for condition in step.conditions]
        return kernel.Forall(
            id=step.id,
            claim=implies(conjoin(own), step.claim),
            implied=step.shown,
            assumed=step.assumed,
            witnesses=_witnesses(step),
            body=body,
            premises=[*premises, *same],
        )

    def premises(self, premises: Iterable[Premise]) -> list[kernel.Premise]:
        return [found for premise in premises for found in self._premise(premise)]

    def _premise(self, premise: Premise) -> Iterator[kernel.Premise]:
        formula, source = premise.formula, premise.source
        if isinstance(source, Cited):
            yield kernel.Earlier(source.id)
        elif isinstance(source, Hypothesis):
            yield kernel.Given(formula, source.label)
        elif isinstance(source, Use) and source.is_witness:
            yield kernel.Witness(source.quantifier, source.values)
        elif isinstance(source, Use) and not source.is_axiom:
            yield kernel.Instance(source.quantifier, source.values)
            yield from self._at_typed_values(source) if source.quantifier.qid == OWN_QID else ()
        elif isinstance(source, Use):
            yield self._axiom(source.quantifier, source.values)
            yield from self._choice(source)
        elif source is Basis.AXIOM:
            yield self._axiom(formula, ())
        elif source in _ROUTINE and _ROUTINE[source](formula):
            yield kernel.Law(formula, source)
            yield from self._wrappings(formula)
        else:
            yield kernel.Given(formula, source)

    def _axiom(self, formula: Term, values: tuple[Term, ...]) -> kernel.Axiom:
        return kernel.Axiom(self._axioms.source(formula) or _MISSING, formula, values)

    def _choice(self, use: Use) -> Iterator[kernel.Premise]:
        """The axiom of `choose` is `(exists x. P) => exists x. P && c == x`. A witness gives `P` at `c`."""
        if not (use.chosen and isinstance(then := use.body.args[-1], Binder)):
            return
        if then not in self._picks:
            self._picks[then] = tuple(map(self._fresh, then.variables))
        yield kernel.Witness(then, self._picks[then])
        (choice,) = bind(
            [as_choice(then.variables)], dict(zip(then.variables, self._picks[then], strict=True))
        )
        yield from (kernel.Law(law, Basis.IDENTITY) for law in identities_in(choice))

    def _at_typed_values(self, use: Use) -> Iterator[kernel.Premise]:
        """A step's own quantifier joins several of the goal's, whose witnesses have a type only if they fail.

        So take it also at values that have their types in any case, and equal the witnesses where those do.
        """
        types = {guard.args[0]: guard.args[1] for guard in use.guards if guard.op == HAS_TYPE}
        values = tuple(as_type(value, types[value]) if value in types else value for value in use.values)
        yield kernel.Instance(use.quantifier, values)
        for value in (value for value in use.values if value in types):
            yield from self._instances(AS_TYPE_QID, (value, types[value]))

    def _fresh(self, bound: Variable) -> Term:
        symbol = skolem_symbol(bound.op, "choice", len(self.symbols))
        self.symbols[symbol] = Rank((), bound.sort)
        return app(symbol)

    def _wrappings(self, law: Term) -> Iterator[kernel.Premise]:
        """A closure or an array literal has a type only by way of a wrapper, which the lifter takes off."""
        for term in (part for part in subterms(law) if not part.free):
            if sense(term) is Sense.CLOSURE:
                yield from self._instances(WRAPPED_CLOSURE_QID, (term,))
            for wrapped in self._wrapped_arrays if sense(term) is Sense.ARRAY else ():
                yield from (
                    self._instances(WRAPPED_ARRAY_QID, wrapped.args) if wrapped.args[-1] is term else ()
                )

    def _instances(self, qid: str, values: tuple[Term, ...]) -> list[kernel.Axiom]:
        return [self._axiom(axiom, values) for axiom in self._axioms.named(qid)]

    @cached_property
    def _wrapped_arrays(self) -> list[Term]:
        parts = subterms(*self._context)
        return [t for t in parts if sense(t) is Sense.ARRAY and decode(t.op).name and not t.free]


def _witnesses(step: Step) -> list[kernel.Witness]:
    return [kernel.Witness(use.quantifier, use.values) for use in step.uses]
