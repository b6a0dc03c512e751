"""Replay the chain that an earlier lift has for an obligation, on the query that Verus asks for it now.

A step still holds if its premises do, since the checker has passed it. Verus numbers temporaries and versions
anew after each edit, so the earlier premises are first put into the present query's names.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cache

from lift.chain.steps import Basis, Premise
from lift.chain.uses import Use
from lift.diagnosis.goals import Questions
from lift.kernel.symbols import is_temporary
from lift.smt.terms import Binder, Term, Variable, app, fold, rebuild, smtlib, subterms
from lift.verus.encoding.axioms import Axioms
from lift.verus.encoding.quantifiers import QID, Role, role
from lift.verus.obligations import Obligation

_NUMBERING = re.compile(r"(?<=[%@$])\d+")


class Replay:
    def __init__(
        self,
        earlier: Obligation,
        now: Obligation,
        crates: tuple[str, str],
        questions: Questions,
        axioms: Axioms,
    ) -> None:
        """`crates` are the crate's names, then and now. `axioms` are those of the present query."""
        self._now, self._questions, self._axioms = now, questions, axioms
        self._crate, self._renamed = re.compile(rf"(?<![^\s(%<|_/]){re.escape(crates[0])}(?=!)"), crates[1]
        old, new = ([part for h in each.hypotheses for part in h.parts] for each in (earlier, now))
        blocks = SequenceMatcher(None, list(map(self._shape, old)), list(map(self._shape, new)), False)
        pairs = [(old[a + n], new[b + n]) for a, b, size in blocks.get_matching_blocks() for n in range(size)]
        is_same_goal = self._shape(earlier.goal) == self._shape(now.goal)
        # What the goal and the latest hypotheses call a value decides, if an assignment has come between.
        self._names: dict[str, str] = {}
        for first, second in [*([(earlier.goal, now.goal)] if is_same_goal else ()), *reversed(pairs)]:
            self._names = dict(_paired(first, second)) | self._names
        self._kept = {a for a, b in pairs if all(self._names[x] == y for x, y in _paired(a, b))}
        self.holds = cache(self._holds)

    def lost(self, premises: Iterable[Premise]) -> list[Premise]:
        """Return the hypotheses that no longer follow, and the instances of definitions that have changed."""
        return [
            premise
            for premise in premises
            if (premise.source is Basis.HYPOTHESIS and not self.holds(premise.formula))
            or (
                isinstance(premise.source, Use)
                and premise.source.is_axiom
                and self.is_gone(premise.source.quantifier)
            )
        ]

    def is_gone(self, axiom: Binder) -> bool:
        """Tell whether a definition or a contract has changed."""
        if role(axiom) not in (Role.DEFINITION, Role.CONTRACT):
            return False
        namesakes = self._axioms.named(self._crate.sub(self._renamed, axiom.qid))
        return bool(namesakes) and self._shape(axiom) not in map(self._shape, namesakes)

    def _holds(self, formula: Term) -> bool:
        if formula in self._kept:
            return True
        if any(is_temporary(term) and term.op not in self._names for term in subterms(formula)):
            return False
        return self._questions.follows(fold(formula, self._in_present_names), self._now)

    def _in_present_names(self, term: Term, args: list[Term]) -> Term:
        if isinstance(term, Binder | Variable):
            return rebuild(term, args)
        return app(self._names.get(term.op) or self._crate.sub(self._renamed, term.op), *args)

    def _shape(self, term: Term) -> str:
        return _NUMBERING.sub("", self._crate.sub(self._renamed, QID.sub("", smtlib(term))))


def _paired(first: Term, second: Term) -> Iterator[tuple[str, str]]:
    """Yield the symbols that stand at the same places of two terms of one shape."""
    todo: Sequence[tuple[Term, Term]] = [(first, second)]
    while todo:
        yield from ((a.op, b.op) for a, b in todo if not isinstance(a, Variable))
        todo = list(dict.fromkeys(pair for a, b in todo for pair in zip(a.args, b.args, strict=False)))
