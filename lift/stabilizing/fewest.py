"""Among the steps that were added to a function, find the fewest with which it passes every trial."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from itertools import islice, product

from lift import limits
from lift.checking.reruns import Trial
from lift.lifter.lifting import Where
from lift.stabilizing.remedies import allowance, entries_of
from lift.trimming.proposals import cost_ceiling, formulas_of, home_at, proof_at
from lift.trimming.questions import Asker
from lift.trimming.removables import ASSERTION, CALL, Removable, with_needs
from lift.trimming.search import fewest
from lift.verus.obligations import read_unit
from lift.verus.runs import Run
from lift.verus.scopes.sources import Sources


def spare_steps(
    before: Run, run: Run, function: str, where: Where, trials: Sequence[Trial]
) -> list[set[str]]:
    """Return sets of steps that a function seems to do without, the largest first; none if no steps help it.

    `run` has the steps, at the lines that `where` gives, and `before` has the resource limits.
    The `trials` that are likely to fail come first.
    """
    entries, sources = list(entries_of(run, [function])), Sources(run)
    if not entries or (home := home_at(sources, entries[0][1].span)) is None:
        return [set()]
    proof, text = proof_at(sources, home), sources[home.file].text
    formulas, _ = formulas_of(run, proof, [read_unit(c, entry, c.sst) for c, entry in entries])
    steps = _parts_of({part: proof.source.position(part.start)[0] for part in proof.parts}, home.file, where)
    added = set[Removable]().union(*steps.values())
    own = set(proof.parts) - added
    rlimit = max(allowance(entry.query) for _, entry in entries_of(before, [function]))
    cost = before.costs.get(function, rlimit)
    rlimit, is_cheap = min(rlimit, 2 * cost_ceiling(cost)), cost < limits.TRIM_GOAL_RLIMIT
    with ExitStack() as stack:
        # What a Z3 did before changes the order of its terms, so each further try is a new throw of the dice.
        askers = [stack.enter_context(closing(Asker(*trial))) for trial in trials]
        tries = askers * (limits.CHEAP_TRIES if is_cheap else 1)

        def passes(parts: Iterable[Removable]) -> bool:
            kept = own | with_needs(parts)
            for asker, formula in product(tries, formulas):
                if not asker.proves_within(rlimit, formula, formula.raised_by(kept), kept):
                    tries.insert(0, tries.pop(tries.index(asker)))
                    return False
            return True

        # A product that is left to chance may pass with any step, and is safe only with its own.
        products = {part for part in added if "(nonlinear_arith)" in text[part.start : part.end]}
        order = sorted(added, key=lambda part: (part in products, part.start - part.end, part.start))
        if not (is_whole := passes(added)):
            checks = ((f, label, part) for f in formulas for label, part in f.checks.items() if part in added)
            bad = {p for f, x, p in checks if not tries[0].proves_within(rlimit, f, [x], own | added)}
            order = [part for part in order if not bad & with_needs([part])]
            is_whole = bool(bad and order) and passes(order)
        if is_whole:
            needed = fewest(order, passes)
            options = [needed, needed | products.intersection(order), set(order)]
        else:  # Steps can get in one another's way.
            singles = [{part} for part in order[::-1] if part.kind in (ASSERTION, CALL)]
            options = list(islice(filter(passes, singles[: limits.SINGLE_STEPS]), 2))
    choices = dict.fromkeys(frozenset(with_needs(parts)) for parts in options)
    return [{name for name, parts in steps.items() if parts and kept.isdisjoint(parts)} for kept in choices]


def _parts_of(lines: Mapping[Removable, int], file: str, where: Where) -> dict[str, Collection[Removable]]:
    """Return the parts that start in the lines of each step."""
    spans = ((name, range(first, last + 1)) for name, (own, first, last) in where.items() if own == file)
    return {name: [part for part, line in lines.items() if line in span] for name, span in spans}
