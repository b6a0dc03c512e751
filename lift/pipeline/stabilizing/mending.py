"""Try one remedy on the fragile functions of a run, and keep it where the trials show that it helps."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from lift.errors import LimitError
from lift.jobs import in_place
from lift.pipeline.lifting.reverify import Reverifier
from lift.pipeline.stabilizing.remedies import Remedy
from lift.pipeline.stabilizing.trials import Tried, file_and_line, tried
from lift.verus.faults import VerusCrash
from lift.verus.runs import Run
from lift.verus.scopes.sources import Sources
from lift.verus.verdicts import failures_of


def mended(before: Tried, remedy: Remedy) -> tuple[Tried, dict[str, int]]:
    """Return the run with the changes that mend a function and harm none, and the lines that each gained."""
    verify = Reverifier(Sources(before.run), trusts_run=True)
    with suppress(LimitError, VerusCrash):
        offer = remedy(before, verify)
        left = {name: list(own) for name, own in offer.choices.items()}
        while chosen := {name: own[0] for name, own in left.items() if own}:
            verdict = verify(offer.applied(set().union(*chosen.values())))
            if (failures := failures_of(verdict)) is None:
                del left[max(chosen, key=lambda name: len(chosen[name]))][0]
                continue
            run, hardest = replace(verdict.run, failures=failures), {before.fragile[n][0] for n in chosen}
            for trials in ([each for each in before.trials if each in hardest], before.trials):
                after = in_place(tried(run, trials, before))
                if faults := [name for name in after.fragile if name in chosen or name not in before.fragile]:
                    break
            else:
                lines = before.run.program.line_count
                return after, {name: offer.applied(own).line_count - lines for name, own in chosen.items()}
            for name in {_nearest(run, name, chosen) for name in faults}:
                del left[name][0]
    return before, {}


def _nearest(run: Run, fragile: str, changed: Collection[str]) -> str:
    """Return the changed function to blame for a fragile one: itself, or the nearest in its solver."""
    file, line = file_and_line(run, fragile)
    places = {name: file_and_line(run, name) for name in changed}
    return min(changed, key=lambda n: (n != fragile, places[n][0] != file, abs(places[n][1] - line)))
