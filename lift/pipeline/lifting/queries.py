"""Get a run's pieces from the cache, and have the workers lift the queries that are not there."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

from lift import cache
from lift.kernel.symbols import LABEL
from lift.lifter.driver import lift_with
from lift.lifter.lifting import Lifting
from lift.lifter.pieces import Order, Piece
from lift.lifter.workshop import Workshop
from lift.mishaps import mishaps
from lift.packing import pack, unpack
from lift.pipeline.lifting.landmarks import Kept, Landmarks
from lift.pipeline.lifting.proofs import cached_proofs
from lift.spreading import Asked, is_worth_spreading, shares_by_log, spread
from lift.verus.contents import Contents, Entry, contents_of
from lift.verus.runs import Run
from lift.verus.scopes.sources import Sources
from lift.verus.spans import log_span

#: An order, and the key to keep its piece under, if any.
_Job = tuple[Order, str]


@dataclass(frozen=True)
class _Listed:
    function: str
    size: int
    #: All but the settings that decides its piece. Empty without the cache.
    key: str


def lift_by_query(run: Run, *, certificates: bool) -> Lifting:
    supplier = _Supplier(run, certificates)
    orders = [Order(*query) for query in supplier.listed]
    return lift_with(Lifting(run, supplier.sources), orders, supplier, has_budget=True)


class _Supplier:
    def __init__(self, run: Run, certificates: bool) -> None:
        self.run, self.certificates, self.sources = run, certificates, Sources(run)
        self.landmarks = Landmarks(self.sources)
        self.listed = dict(self._list())

    def _list(self) -> Iterator[tuple[tuple[int, int], _Listed]]:
        run, program, common = self.run, self.run.program, ""
        if cache.is_in_use():
            setting = (run.verus_version, run.span_prefix, program.root, self.certificates)
            # A certificate names the line of each hypothesis, so it does not outlast an edit.
            sources = program.digest() if self.certificates else self.landmarks.declarations()
            common = cache.digest(("piece", cache.code_version(), setting, sources))
        for number, log in enumerate(run.logs):
            contents = contents_of(log)
            for index, entry in contents.entries.items():
                key = common and self._key(common, contents, entry)
                yield (number, index), _Listed(entry.function, entry.query.size, key)

    def _key(self, common: str, contents: Contents, entry: Entry) -> str:
        """The AIR and SST logs need only be whole: they follow from the source, and are full of positions."""
        query = entry.query
        labels = (
            command for command in query.commands[query.scope or 0 :] if command.subject.startswith(LABEL)
        )
        said = query.text, [label.comments[:1] for label in labels]
        heading = entry.kind, entry.function, entry.rank, entry.occurrence, contents.prover
        own = self.landmarks.around(log_span(entry.span))
        return cache.digest((common, said, heading, own, bool(contents.sst), bool(contents.checks)))

    def __call__(self, orders: Sequence[Order]) -> list[Piece]:
        found: dict[Order, Piece] = {}
        jobs: list[_Job] = []
        for order in orders:
            key = self.listed[order.log, order.index].key
            key = key and cache.digest((key, order.settings))
            if key and (stored := cache.load(key)) and (piece := self._reused(order, unpack(stored))):
                found[order] = piece
            else:
                jobs.append((order, key))
        found |= self._lifted(jobs)
        return [found[order] for order in orders]

    def _reused(self, order: Order, kept: Kept) -> Piece | None:
        if piece := self.landmarks.moved(kept):
            for result in piece.results:
                result.unit = replace(result.unit, log=self.run.logs[order.log].name, index=order.index)
        return piece

    def _lifted(self, jobs: Sequence[_Job]) -> Iterator[tuple[Order, Piece]]:
        listed = {order: self.listed[order.log, order.index] for order, _ in jobs}
        asked = [Asked((o, key), o.log, listed[o].function, listed[o].size) for o, key in jobs]
        shares = shares_by_log(asked, lambda log: replace(self.run, logs=(self.run.logs[log],)))
        stage, sizes = partial(_lift, certificates=self.certificates), [q.size for q in self.listed.values()]
        results = spread(stage, shares, "lift functions", is_large=is_worth_spreading(sizes))
        return zip(listed, chain.from_iterable(results), strict=True)


def _lift(run: Run, jobs: Sequence[_Job], *, certificates: bool) -> list[Piece]:
    """`run` has only the log that the jobs are about."""
    workshop, pieces = Workshop(run, cached_proofs, certificates), []
    landmarks = Landmarks(workshop.sources)
    for order, key in jobs:
        before = mishaps()
        pieces.append(workshop.lift(replace(order, log=0)))
        if key and mishaps() == before:
            cache.store(key, pack(landmarks.kept(pieces[-1])))
    return pieces
