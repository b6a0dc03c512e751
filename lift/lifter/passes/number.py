"""Give the steps their ids: `o6.1`, `o6.2` and so on, in the order in which they are written."""

from lift.chain.steps import Chain, Split, renamed, walk


def number(chain: Chain) -> Chain:
    steps = (step for step in walk(chain.steps) if not isinstance(step, Split))
    ids = {step.id: f"{chain.id}.{n}" for n, step in enumerate(steps, 1)}
    return renamed(chain, ids) if chain.steps else chain
