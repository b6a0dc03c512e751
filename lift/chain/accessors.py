"""Give back the types at which a chain reads the fields of generic enums.

The lifter has one term for `x->Some_0` at all types, and the checker one at each, as the query does.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain as flat

from lift.chain.rewriting import changed_premise, changed_step
from lift.chain.steps import Basis
from lift.kernel.axioms import asserted
from lift.kernel.chains import (
    Axiom,
    Block,
    Call,
    Chain,
    Earlier,
    Given,
    Instance,
    Law,
    Premise,
    Step,
    Witness,
    walk,
)
from lift.kernel.checker import Checker
from lift.kernel.normal import instance, normalized_at
from lift.kernel.symbols import selector_of
from lift.smt.terms import Binder, Term, app, fold, rebuild, subterms
from lift.verus.encoding.symbols import TYPE_SORTS, unwrapped

#: A function, and the types at which it is applied.
_Stage = tuple[str, tuple[Term, ...]]


class Accessors:
    """Serves one chain. `stated` has the typed claims of the query's steps so far, and gains this chain's."""

    def __init__(self, checker: Checker, stated: dict[str, tuple[Term, ...]]) -> None:
        self._checker, self._stated = checker, stated
        self._selectors = set(map(selector_of, checker.kept))
        #: For closed terms as the lifter has them, how the query and its instances do.
        self._typed: dict[Term, Term] = {}
        #: The reads in those, by their selector and the origin of their value.
        self._reads: dict[str, dict[tuple[_Stage, ...], Term]] = {}
        self._erased: dict[Term, Term] = {}

    def restored(self, chain: Chain) -> Chain:
        goals = self._checker.goals
        if not self._selectors or (goal := goals.by_label.get(chain.label)) is None:
            return chain
        premises = [
            *(p for step in walk(chain.steps) for p in (*step.witnesses, *step.premises)),
            *(chain.closing or ()),
        ]
        claims = (term for step in walk(chain.steps) for term in (step.claim, step.implied))
        wanted = goals.meaning(goal.term)
        stated = subterms(wanted, *claims, *self._cited(premises), *flat(*map(_terms_of, premises)))
        if not any(term.op in self._selectors or term.op in self._checker.kept for term in stated):
            return chain
        known = [wanted, *flat(*goals.hypotheses(goal))]
        # Axioms hold the other quantifiers, so come first. Values get their types once all reads are known.
        premises.sort(key=lambda premise: not isinstance(premise, Axiom))
        uses = [premise for premise in premises if isinstance(premise, Axiom | Instance | Witness)]
        for has_types in (False, True):
            self._typed = {}
            self._learn(*known)
            for use in uses:
                typed = self._premise(use)
                assert isinstance(typed, Axiom | Instance | Witness)
                self._learn(*_formulas_of(typed if has_types else typed._replace(values=use.values)))
        self._stated |= {s.id: (self._term(s.claim), self._term(s.implied)) for s in walk(chain.steps)}
        steps = [changed_step(step, self._term, self._premises_of) for step in chain.steps]
        return replace(
            chain,
            steps=steps,
            closing=None if chain.closing is None else self._premises(chain.closing, wanted),
        )

    def _cited(self, premises: Iterable[Premise]) -> list[Term]:
        return [term for p in premises if isinstance(p, Earlier) for term in self._stated.get(p.id, ())]

    def _learn(self, *terms: Term) -> None:
        for term in subterms(*terms):
            if (erased := self._erase(term)) is not term and not term.free:
                self._typed.setdefault(erased, term)
            if term.op in self._checker.kept and not any(type_.free for type_ in term.args[:-1]):
                self._reads.setdefault(erased.op, {}).setdefault(self._origin(erased.args[0]), term)

    def _origin(self, value: Term) -> tuple[_Stage, ...]:
        """The functions by which a value is reached, the last first. Mostly the first few fix its type."""
        stages: list[_Stage] = []
        rest = [value]
        while rest:
            value = unwrapped(rest[0])
            types = tuple(arg for arg in value.args if self._checker.sorts.of(arg) in TYPE_SORTS)
            stages.append((value.op, types))
            rest = [arg for arg in value.args if arg not in types]
        return tuple(stages)

    def _erase(self, term: Term) -> Term:
        """A term of the checker's as the lifter has it."""

        def combine(part: Term, args: list[Term]) -> Term:
            return normalized_at(part, args) if part.op in self._checker.kept else rebuild(part, args)

        return fold(term, combine, self._erased)

    def _term(self, term: Term) -> Term:
        return fold(term, self._read, dict(self._typed))

    def _read(self, term: Term, args: list[Term]) -> Term:
        """A read that the query lacks gets the types of one whose value is reached most like its own."""
        if term.op not in self._reads or len(args) != 1:
            return rebuild(term, args)
        reads, own = self._reads[term.op], self._origin(term.args[0])
        like = reads.get(own) or reads[max(reads, key=lambda other: _shared_length(own, other))]
        return app(like.op, *like.args[:-1], *args)

    def _premises_of(self, step: Step) -> list[Premise]:
        block = step.lemma if isinstance(step, Call) else step
        assumed = block.assumed if isinstance(block, Block) else ()
        witnessed = flat.from_iterable(map(_formulas_of, step.witnesses))
        return self._premises(step.premises, step.claim, step.implied, *witnessed, *assumed)

    def _premises(self, premises: Iterable[Premise], *claims: Term) -> list[Premise]:
        """With the law that each read gives what its selector does, as it does on its own variant."""
        found = list(map(self._premise, premises))
        terms = subterms(*claims, *self._cited(found), *flat.from_iterable(map(_formulas_of, found)))
        reads = (term for term in terms if term.op in self._checker.kept and not term.free)
        return [
            *found,
            *(Law(app("=", read, normalized_at(read, list(read.args))), Basis.IDENTITY) for read in reads),
        ]

    def _premise(self, premise: Premise) -> Premise:
        if not isinstance(premise, Axiom):
            return changed_premise(premise, self._term)
        own = asserted(premise.command, self._checker.kept)[1]
        formula = next((f for f in own if self._erase(f) is premise.formula), premise.formula)
        return Axiom(premise.command, formula, tuple(map(self._term, premise.values)))


def _shared_length(one: Sequence[_Stage], other: Sequence[_Stage]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((n for n, (mine, theirs) in pairs if mine != theirs), min(len(one), len(other)))


def _terms_of(premise: Premise) -> Sequence[Term]:
    if isinstance(premise, Earlier):
        return ()
    if isinstance(premise, Given | Law):
        return [premise.formula]
    return [premise.formula if isinstance(premise, Axiom) else premise.quantifier, *premise.values]


def _formulas_of(premise: Premise) -> Iterator[Term]:
    """What a premise states, and the instance that it stands for."""
    for formula, *values in filter(None, [_terms_of(premise)]):
        if isinstance(formula, Binder) and len(values) == len(formula.variables):
            yield instance(formula, tuple(values))[0]
        if not (values and isinstance(premise, Axiom)):
            yield formula
