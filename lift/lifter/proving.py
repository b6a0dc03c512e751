"""Get the proofs of a query's obligations, from the facts that each needs if that works."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

from lift import limits
from lift.lifter.sorting import Needs, Sorter
from lift.smt.pruning import pruned
from lift.smt.replay import Replay, replay, replay_alone, retry
from lift.smt.session import WITH_PROOFS, Session
from lift.verus.encoding.quantifiers import QID, without_spare_fuel
from lift.verus.obligations import Obligation, Unit
from lift.verus.slices import Slicer

#: While Z3 records a proof it soon loses its way in a matching loop. So deep instances wait for the others.
_SHALLOW_FIRST = "(set-option :smt.qi.eager_threshold 8.0)"


class Prover:
    """Serves one query, and must be closed."""

    def __init__(self, sorter: Sorter) -> None:
        self._sorter = sorter
        self._whole = Session(
            WITH_PROOFS + sorter.problem.options + _SHALLOW_FIRST + sorter.problem.script + sorter.unwatched
        )
        self._sliced: Session | None = None

    def prove(self, obligation: Obligation, needs: Needs) -> Replay:
        """Try the facts of the core, and then all: some serve only to bring in a term."""
        if (sliced := self._from_slice(obligation, needs)) and sliced.proof:
            return sliced
        problem, result = self._sorter.problem, Replay("unknown", is_exhausted=True)
        choices = dict.fromkeys([needs.facts, tuple(range(len(problem.wiring)))])
        for facts in () if needs.is_exhausted else choices:
            result = replay(self._whole, problem.goal(obligation.label, facts), limits.FIRST_TRY_RLIMIT)
            if result.outcome in ("proved", "error"):
                return result
        return retry(self._unit.query, self._unit.alone(obligation), result)

    def prove_instead(self, obligation: Obligation, without: Collection[str] = ()) -> Replay:
        """Prove a goal that the query lacks, from all its hypotheses and without some qids' axioms."""
        goal = self._slicer.commands(obligation, tuple(range(len(obligation.hypotheses))))
        context = self._slicer.context
        listed = enumerate(context.commands if without else ())
        context = context.without(
            {n for n, own in listed if any(qid in without for qid in QID.findall(own.text))}
        )
        return replay_alone(pruned(context, goal).text, goal, limits.FIRST_TRY_RLIMIT)

    def _from_slice(self, obligation: Obligation, needs: Needs) -> Replay | None:
        """In a long query, try only the hypotheses of the core and those near the goal."""
        if len(obligation.hypotheses) <= limits.LONG_QUERY_HYPOTHESES:
            return None
        self._sliced = self._sliced or Session(WITH_PROOFS + pruned(self._slicer.context, self._own).text)
        given = self._slicer.nearest(obligation, needs.hypotheses, limits.SLICE_SIZE)
        result = replay(self._sliced, self._slicer.commands(obligation, given), limits.SLICE_RLIMIT)
        return replace(result, given=given)

    @cached_property
    def _unit(self) -> Unit:
        return replace(self._sorter.unit, query=without_spare_fuel(self._sorter.unit.query))

    @cached_property
    def _slicer(self) -> Slicer:
        return Slicer(self._unit)

    @property
    def _own(self) -> str:
        query = self._unit.query
        return "\n".join(command.text for command in query.commands[query.scope or 0 :])

    def close(self) -> None:
        for session in filter(None, (self._whole, self._sliced)):
            session.close()
