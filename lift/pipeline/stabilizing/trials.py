"""Put the logs of a run to every trial, and tell which functions are fragile."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from lift.checking.reruns import Result, Trial, asks_the_same, rerun
from lift.jobs import Flow, Job
from lift.verus.contents import prover_of
from lift.verus.failures import asked_in
from lift.verus.runs import Log, Run
from lift.verus.scopes.sources import Sources
from lift.verus.source import Function, Statement
from lift.verus.source.tokens import at
from lift.verus.spans import log_span


@dataclass(frozen=True)
class Tried:
    run: Run
    trials: Sequence[Trial]
    #: By a log's name and a trial, the result of each function.
    results: dict[tuple[str, Trial], dict[str, Result]]

    def results_of(self, name: str) -> list[Result]:
        """Return a function's result in each trial."""
        logs = [log.name for log in self.run.logs if name in self.results[log.name, self.trials[0]]]
        return [sum((self.results[log, trial][name] for log in logs), Result()) for trial in self.trials]

    @cached_property
    def fragile(self) -> dict[str, list[Trial]]:
        """The fragile functions, each with the trials in which it fails or comes near its limit."""
        found = {failure.function: [Trial(self.run.z3, 0)] for failure in self.run.failures}
        for name, _, trial in self._faults():
            found[name] = list(dict.fromkeys([*found.get(name, ()), trial]))
        return found

    def hardest_for(self, name: str) -> list[Trial]:
        """Return all trials, with those first in which a function is fragile."""
        return list(dict.fromkeys([*self.fragile[name], *self.trials]))

    @cached_property
    def beyond_steps(self) -> dict[str, str]:
        """The functions with a fragile query that is left to another prover, each with that prover."""
        return {name: prover for name, log, _ in self._faults() if (prover := prover_of(log))}

    @property
    def failing_products(self) -> dict[str, tuple[str, set[Statement]]]:
        """For some functions, their file and the assertions for which `nonlinear_arith` is fragile."""
        found, sources = dict[str, tuple[str, set[Statement]]](), Sources(self.run)
        for query in asked_in({log for _, log, _ in self._faults() if prover_of(log) == "nonlinear_arith"}):
            file, function = sources.function_at(span := log_span(query.span))
            if file and span and function and function.body and function not in sources[file].templates:
                start = sources[file].offset(span.line, span.column)
                own = (s for block in function.body.walk() for s in block.statements if s.kind == "assert")
                for each in (s for s in own if s.start <= start < s.end and at(s.nodes, 3).text == "("):
                    found.setdefault(query.function, (file, set()))[1].add(each)
        return found

    def _faults(self) -> Iterator[tuple[str, Log, Trial]]:
        for log, trial in ((log, trial) for trial in self.trials for log in self.run.logs):
            own = self.results[log.name, trial].items()
            yield from ((name, log, trial) for name, each in own if not each.passed or each.is_near_limit)


def tried(run: Run, trials: Sequence[Trial], earlier: Tried | None = None) -> Flow[Tried]:
    """Put each log to each trial, unless it is as it was `earlier`."""
    old = {log.name: log for log in earlier.run.logs} if earlier else {}
    new = (log for log in run.logs if not asks_the_same(log, old.get(log.name)))
    pairs = [(replace(log, air=None, sst=None), trial) for log in new for trial in trials]
    found = yield [Job(partial(rerun, log, trial), "try", 1, len(log.smt)) for log, trial in pairs]
    results = {(log.name, trial): own for (log, trial), own in zip(pairs, found, strict=True)}
    return Tried(run, trials, (earlier.results if earlier else {}) | results)


def written_at(run: Run, name: str) -> tuple[str | None, Function | None]:
    """Return the file and the source of a function, which may be in a macro."""
    spans = (log_span(query.span) for query in asked_in(run.logs) if query.function == name)
    return Sources(run).function_at(next(spans, None))


def file_and_line(run: Run, name: str) -> tuple[str, int]:
    """Return where a function's signature starts, or else where the program does."""
    file, function = written_at(run, name)
    if file is None or function is None:
        return run.program.root, 1
    return file, Sources(run)[file].position(function.signature.start)[0]
