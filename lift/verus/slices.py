"""The part of a long query that is near one obligation.

A function of ten times the length has ten times the obligations, and each has ten times the hypotheses. Few
of them matter, and a proof from some is a proof from all.
"""

from collections.abc import Sequence
from heapq import heappop, heappush

from lift.kernel.symbols import LABEL, closure_defined
from lift.smt.script import Query
from lift.smt.terms import Binder, Term, fold, negate, spell, subterms
from lift.verus.encoding.symbols import skolem_note
from lift.verus.obligations import Hypothesis, Obligation, Unit


class Slicer:
    def __init__(self, unit: Unit) -> None:
        query = unit.query
        shared = query.scope or 0
        own = query.commands[shared:]
        kept = (
            c for c in own if closure_defined(c) or not (c.head == "assert" or c.subject.startswith(LABEL))
        )
        #: The query's declarations and axioms, without its hypotheses and goals.
        self.context = Query((*query.commands[:shared], *kept), query.scope, query.comments, query.rlimit)
        self._variables = {command.subject for command in own if command.head == "declare-const"}
        self._texts: dict[Term, str] = {}
        everything = dict.fromkeys(h for obligation in unit.obligations for h in obligation.hypotheses)
        self._positions = {h.position for h in everything}
        self._mentioned = {h: self._variables_in(h.term, *h.conditions) for h in everything}
        self._general = [h for h in everything if not self._variables_in(h.term)]
        self._about: dict[Term, list[Hypothesis]] = {}
        for hypothesis in everything:
            for variable in self._variables_in(hypothesis.term):
                self._about.setdefault(variable, []).append(hypothesis)

    def nearest(self, obligation: Obligation, used: Sequence[Hypothesis], count: int) -> tuple[int, ...]:
        """Return the positions of the `used` hypotheses, those with no variable, and `count` near the goal.

        Two formulas are near if they share a variable that few others mention, and have few besides.
        """
        positions = dict(zip(obligation.hypotheses, range(len(obligation.hypotheses)), strict=True))
        chosen = {h: None for h in (*self._general, *used) if h in positions}
        count += len(chosen)
        reached: set[Term] = set()
        queue: list[tuple[int, int, Hypothesis]] = []

        def reach(variables: list[Term], distance: int) -> None:
            fresh = [variable for variable in variables if variable not in reached]
            reached.update(fresh)
            for variable in fresh:
                about = [h for h in self._about.get(variable, ()) if h in positions and h not in chosen]
                for h in about:
                    others = sum(other not in reached for other in self._mentioned[h])
                    heappush(queue, (distance + 1 + others * len(about), -positions[h], h))

        reach(self._variables_in(obligation.goal, *(h.term for h in used)), 0)
        while queue and len(chosen) < count:
            distance, _, hypothesis = heappop(queue)
            if hypothesis not in chosen:
                chosen[hypothesis] = None
                reach(self._mentioned[hypothesis], distance)
        return tuple(sorted(map(positions.__getitem__, chosen)))

    def far_from(self, obligations: Sequence[Obligation], count: int) -> set[int]:
        """Return the `Hypothesis.position` of each assumption that is near none of some obligations."""
        near = {o.hypotheses[n] for o in obligations for n in self.nearest(o, (), count)}
        goals = {o.goal for o in obligations}
        others = (h for h in self._mentioned if h not in near and h.term not in goals)
        far = {h.position for h in others if h.kind != "condition"}
        # An assertion is assumed just after its claim is assigned to a temporary, which is no hypothesis.
        return far | ({position - 1 for position in far} - self._positions)

    def commands(self, obligation: Obligation, positions: tuple[int, ...]) -> str:
        """What makes the context into a query for the obligation, with some of its hypotheses."""
        formulas = [*(obligation.hypotheses[n].encoded for n in positions), negate(obligation.encoded)]
        return "".join(f"(assert {fold(formula, _spell, self._texts)})" for formula in formulas)

    def _variables_in(self, *terms: Term) -> list[Term]:
        return [part for part in subterms(*terms) if part.op in self._variables and not part.free]


def _spell(term: Term, args: list[str]) -> str:
    text = spell(term, args)
    return f"{text[:-2]} {skolem_note(term.qid)}))" if isinstance(term, Binder) and term.qid else text
