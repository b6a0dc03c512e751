"""Put the logs of a run to every trial, and tell which functions are fragile."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from lift import limits
from lift.checking.reruns import Result, Trial, asks_the_same, rerun
from lift.jobs import Flow, Job
from lift.verus.contents import prover_of
from lift.verus.failures import asked_in
from lift.verus.runs import Run
from lift.verus.scopes.sources import Sources
from lift.verus.spans import log_span


@dataclass(frozen=True)
class Tried:
    run: Run
    #: By a log's name, and then for each trial, the result of each function.
    by_log: dict[str, list[dict[str, Result]]]

    @cached_property
    def results(self) -> dict[str, list[Result]]:
        found: dict[str, list[Result]] = {}
        for own in self.by_log.values():
            for name in own[0]:
                earlier = found.get(name, [Result()] * len(own))
                found[name] = [result + trial[name] for result, trial in zip(earlier, own, strict=True)]
        return found

    @cached_property
    def fragile(self) -> dict[str, list[int]]:
        """For each fragile function, the numbers of the trials in which it fails or comes near its limit."""
        failed = {
            name: [n for n, r in enumerate(own) if not r.passed or is_near_limit(r)]
            for name, own in self.results.items()
        }
        return {f.function: [0] for f in self.run.failures} | {
            name: own for name, own in failed.items() if own
        }

    @cached_property
    def beyond_steps(self) -> dict[str, str]:
        """The functions with a failing query that is left to another prover, each with that prover."""
        own = ((prover_of(log), trial) for log in self.run.logs for trial in self.by_log[log.name])
        return {name: prover for prover, trial in own if prover for name in trial if not trial[name].passed}


def is_near_limit(result: Result) -> bool:
    return 100 * result.load >= limits.FRAGILE_PERCENT


def tried(run: Run, trials: Sequence[Trial], earlier: Tried | None = None) -> Flow[Tried]:
    """Put each log to each trial, unless it is as it was `earlier`."""
    known, old = (
        earlier.by_log if earlier else {},
        {log.name: log for log in earlier.run.logs} if earlier else {},
    )
    new = [log for log in run.logs if log.name not in old or not asks_the_same(log, old[log.name])]
    bare = (replace(log, air=None, sst=None) for log in new)
    found = iter(
        (yield [Job(partial(rerun, log, t), "try", 1, len(log.smt)) for log in bare for t in trials])
    )
    results = known | {log.name: [next(found) for _ in trials] for log in new}
    return Tried(run, {log.name: results[log.name] for log in run.logs})


def place_of(run: Run, name: str) -> tuple[str, int]:
    """Return the file and the line of a function."""
    span = next((log_span(query.span) for query in asked_in(run.logs) if query.function == name), None)
    file, function = Sources(run).function_at(span)
    if file is None or function is None:
        return run.program.root, 1
    return file, Sources(run)[file].position(function.signature.start)[0]
