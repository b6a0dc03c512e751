"""Have all the queries of a run lifted, and some of them again, until the steps fit their budget."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from lift.lifter import budget
from lift.lifter.assembly import assemble
from lift.lifter.budget import Brevity
from lift.lifter.lifting import Lifting
from lift.lifter.pieces import Order, Piece, Result, Settings, Shape
from lift.lifter.printer.notes import Note, walk_notes
from lift.lifter.proving import Prover, prove
from lift.lifter.workshop import Workshop
from lift.verus.contents import contents_of
from lift.verus.obligations import Unit
from lift.verus.runs import Run

#: Gives the piece of each order. The orders come as the logs have their queries.
Supplier = Callable[[Sequence[Order]], Iterable[Piece]]


def lift_queries(
    run: Run,
    *,
    prover: Prover = prove,
    certificates: bool = False,
    wanted: Callable[[Unit], bool] = lambda _: True,
    has_budget: bool = True,
) -> Lifting:
    """Lift the run's queries, or those that are `wanted`, in this process."""
    workshop = Workshop(run, prover, certificates, has_budget, wanted)
    orders = [Order(n, index) for n, log in enumerate(run.logs) for index in contents_of(log).entries]
    return lift_with(Lifting(run, workshop.sources), orders, workshop.lift_all, has_budget=has_budget)


def lift_with(lifting: Lifting, orders: Sequence[Order], supplier: Supplier, *, has_budget: bool) -> Lifting:
    driver = _Driver(lifting, orders, supplier, has_budget)
    driver.share_lemmas()
    driver.fit_files()
    lifting.set_apart = driver.set_apart
    return lifting


class _Driver:
    """A query goes by the position of its order."""

    def __init__(
        self, lifting: Lifting, orders: Sequence[Order], supplier: Supplier, has_budget: bool
    ) -> None:
        self.lifting, self.orders, self.supplier, self.has_budget = lifting, orders, supplier, has_budget
        self.pieces = list(supplier(orders))
        self.repeated: frozenset[Shape] = frozenset()
        self.results: list[list[Result]] = []

    def again(self, changed: Mapping[int, Settings]) -> None:
        queries = sorted(changed)
        orders = [
            replace(self.orders[q], settings=replace(changed[q], repeated=self.repeated)) for q in queries
        ]
        for query, piece in zip(queries, self.supplier(orders), strict=True):
            self.pieces[query] = piece
        self.results = assemble(self.lifting, self.pieces)

    def share_lemmas(self) -> None:
        """Only once all are lifted is it known which short chains repeat."""
        counts = Counter(shape for piece in self.pieces for shape in piece.shapes)
        self.repeated = frozenset(shape for shape, times in counts.items() if times > 1)
        news = (self.repeated.intersection(piece.shapes) - piece.settings.repeated for piece in self.pieces)
        self.again({query: self.pieces[query].settings for query, new in enumerate(news) if new})

    def fit_files(self) -> None:
        while self.has_budget and (changed := self._shorter()):
            self.again(changed)

    def _shorter(self) -> dict[int, Settings]:
        """Make the longest queries of each file that is past its budget terse, or else leave chains out."""
        (files, where), changed = self.lifting.write(), dict[int, Settings]()
        by_file = defaultdict[str | None, dict[int, list[Result]]](dict)
        for query, piece in enumerate(self.pieces):
            by_file[piece.file][query] = self.results[query]

        def lines(notes: Iterable[Note]) -> int:
            spans = (where[note][1:] for note, _ in walk_notes(notes) if note in where)
            return len({line for first, last in spans for line in range(first, last + 1)})

        for file, text in files.items():
            full = {
                query: lines(note for result in results for note in result.notes)
                for query, results in by_file[file].items()
                if self.pieces[query].settings.brevity is Brevity.FULL
            }
            is_terse = not any(full.values())
            excess = budget.excess(self.lifting.run.program.files[file], text, is_terse=is_terse)
            for query in budget.longest(full, 2 * excess):
                changed[query] = replace(
                    self.pieces[query].settings, brevity=Brevity.TERSE, limit="FILE_LINES"
                )
            chains = {(q, n): lines(r.notes) for q, own in by_file[file].items() for n, r in enumerate(own)}
            for query, position in budget.longest(chains, excess if is_terse else 0):
                settings = changed.get(query, self.pieces[query].settings)
                changed[query] = replace(settings, left_out=settings.left_out | {position})
        return changed

    def set_apart(self, names: Collection[str]) -> bool:
        changed = {
            query: replace(piece.settings, brevity=Brevity.APART, limit="VERUS_RLIMIT")
            for query, piece in enumerate(self.pieces)
            if piece.file and piece.settings.brevity is not Brevity.APART
            if any(result.id in names for result in self.results[query])
        }
        if changed:
            self.again(changed)
            self.fit_files()
        return bool(changed)
