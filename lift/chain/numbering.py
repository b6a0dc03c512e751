"""Give steps their ids: `o6.1`, `o6.2` and so on, in the order in which they are written."""

from dataclasses import replace

from lift.chain.steps import Chain, Split, renamed, walk


def numbered(chain: Chain, name: str, ids: dict[str, str]) -> Chain:
    """Return a chain under a new id. `ids` has the new ids of steps that it may cite, and takes its own."""
    steps = (step for step in walk(chain.steps) if not isinstance(step, Split))
    ids |= {step.id: f"{name}.{n}" for n, step in enumerate(steps, 1)}
    splits = (step for step in walk(chain.steps) if isinstance(step, Split))
    ids |= {split.id: f"{name}.split{n}" for n, split in enumerate(splits, 1)}
    return replace(renamed(chain, ids), id=name)


def owner(name: str) -> str:
    """Return the obligation in the id of a step."""
    return name.partition(".")[0]
