"""Give each expansion of a macro its own steps, in one arm of a small macro that is defined at their place.

Only the arm that is chosen is compiled, so its steps may speak of that expansion's own types and fields.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from lift.chain.steps import branch_case
from lift.lifter.arrange.snapshots import needs_snapshot
from lift.lifter.outcome import LiftedQuery, Outcome
from lift.lifter.printer.lines import Arm
from lift.verus.source.macros import Variable
from lift.verus.source.model import Function

Expansions = Sequence[Sequence[LiftedQuery]]


def in_arms(
    made: Expansions, function: Function, variables: Mapping[str, Variable], shared: Mapping[Outcome, Outcome]
) -> dict[Outcome, Outcome]:
    """Move into arms the chains that are not `shared`, and any at their places, if one removes a leap."""
    if (arms := next(_arms(made, function, variables), None)) is None:
        return {}
    own = {o: arm for arm, queries in zip(arms, made, strict=True) for q in queries for o in _movable(q)}
    apart = [outcome for outcome in own if outcome not in shared]
    places = {o.place for o in apart} if any(o.is_leap is not False for o in apart) else set()
    return {o: replace(o, place=replace(o.place, arm=own[o])) for o in own if o.place and o.place in places}


def _arms(made: Expansions, function: Function, variables: Mapping[str, Variable]) -> Iterator[list[Arm]]:
    """Yield them for each variable that tells the expansions apart, since it is a word of their paths.

    A pattern cannot look into other fragments, such as a `ty`.
    """
    paths = [queries[0].function.split("::") for queries in made]
    # These have their values in the paths, even if the call came by way of another macro.
    places = {function.name: -1, function.owner and re.split(r"[\s<]", function.owner.self_type)[0]: -2}
    for name, variable in variables.items():
        values = {value[0].text for value in variable.values}
        words = [{path[places[name]]} if name in places else values.intersection(path) for path in paths]
        is_distinct = all(len(own) == 1 for own in words) and len(set[str]().union(*words)) == len(made)
        if is_distinct and variable.fragment in ("ident", "tt"):
            yield [Arm(name, word) for (word,) in words]


def _movable(query: LiftedQuery) -> Iterator[Outcome]:
    """Yield the outcomes whose steps stand in one place. No name that an arm declares is seen outside it."""
    for outcome in () if query.prover else query.outcomes:
        chain, place = outcome.chain, outcome.place
        if chain and chain.steps and place and not place.operand and place.block.mode != "spec":
            yield from [outcome] * (not needs_snapshot(chain) and not any(map(branch_case, chain.steps)))
