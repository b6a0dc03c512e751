"""Among the lines that were added to a function, find the fewest with which it passes every trial."""

from collections.abc import Container, Iterable, Sequence, Set
from contextlib import ExitStack, closing
from itertools import islice, product

from lift import limits
from lift.checking.reruns import Trial
from lift.stabilizing.steps import entries_of, share_of_limit
from lift.trimming.formulas import Formula
from lift.trimming.proposals import cost_ceiling, formulas_of, home_at, proof_at
from lift.trimming.questions import Asker
from lift.trimming.removables import ASSERTION, CALL, Removable, with_needs
from lift.trimming.search import fewest
from lift.verus.obligations import read_unit
from lift.verus.runs import Run
from lift.verus.scopes.sources import Sources


def spare_lines(
    before: Run,
    run: Run,
    function: str,
    new: Container[tuple[str, int]],
    trials: Sequence[Trial],
    *,
    is_local: bool = False,
) -> list[dict[int, bool]]:
    """Return the choices that seem to mend a function, the smallest first.

    `run` has the `new` lines, and `before` has the resource limits. A choice tells, for each new line on
    which a statement starts, whether it is spare. The `trials` that are likely to fail come first.
    If `is_local`, only the goals that the new lines raise or can serve are asked.
    """
    entries, sources = list(entries_of(run, [function])), Sources(run)
    if not entries or (home := home_at(sources, entries[0][1].span)) is None:
        return [{}]
    proof, text = proof_at(sources, home), sources[home.file].text
    lines = {part: proof.source.position(part.start)[0] for part in proof.parts}
    added = {part for part in proof.parts if (home.file, lines[part]) in new}
    own = set(proof.parts) - added
    rlimit = max(share_of_limit(e.query, limits.MENDED_PERCENT) for _, e in entries_of(before, [function]))
    cost = before.costs.get(function, rlimit)
    rlimit, is_cheap = min(rlimit, 2 * cost_ceiling(cost)), cost < limits.TRIM_GOAL_RLIMIT
    formulas, _ = formulas_of(run, proof, [read_unit(c, entry, c.sst) for c, entry in entries], rlimit)

    def is_asked(formula: Formula, label: str) -> bool:
        return not is_local or formula.checks[label] in added or bool(formula.ahead[label] & added)

    def proves(asker: Asker, formula: Formula, labels: Sequence[str], kept: Set[Removable]) -> bool:
        return sum(each.work for each in askers) < limits.MENDING_RLIMIT and asker.proves_whole(
            formula, labels, kept
        )

    with ExitStack() as stack:
        # What a Z3 did before changes the order of its terms, so each further try is a new throw of the dice.
        askers = [stack.enter_context(closing(Asker(*trial))) for trial in trials]
        tries = askers * (limits.CHEAP_TRIES if is_cheap else 1)

        def passes(parts: Iterable[Removable]) -> bool:
            kept = own | with_needs(parts)
            for asker, formula in product(tries, formulas):
                labels = [x for x in formula.raised_by(kept) if is_asked(formula, x)]
                if labels and not proves(asker, formula, labels, kept):
                    tries.insert(0, tries.pop(tries.index(asker)))
                    return False
            return True

        # A product that is left to chance may pass with any step, and is safe only with its own.
        products = {part for part in added if "(nonlinear_arith)" in text[part.start : part.end]}
        # The first in this order go first: the last calls, and then the longest steps.
        order = sorted(
            added, key=lambda p: (p in products, -p.end if p.kind == CALL else p.start - p.end, p.start)
        )
        if not (is_whole := passes(added)):
            for formula, label, part in ((f, x, part) for f in formulas for x, part in f.checks.items()):
                if part in order and not proves(tries[0], formula, [label], own.union(order)):
                    order = [other for other in order if part not in with_needs([other])]
            is_whole = len(order) < len(added) and passes(order)
        if is_whole:
            needed = fewest(order, passes)
            options = [needed, needed | products.intersection(order), set(order)]
        else:  # Steps can get in one another's way.
            singles = [{part} for part in order[::-1] if part.kind in (ASSERTION, CALL)]
            options = list(islice(filter(passes, singles[: limits.SINGLE_STEPS]), 2))
    choices = dict.fromkeys(frozenset(lines[part] for part in with_needs(parts)) for parts in options)
    return [{lines[part]: lines[part] not in kept for part in added} for kept in choices]
