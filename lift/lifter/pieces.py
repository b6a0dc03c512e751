"""What is asked for one query, and what comes of it: plain data, which the cache and a worker can hold.

A piece knows nothing of the other queries. So its ids count from 1, and they and the names of its lemmas have
a mark, by which they are found and made final when the pieces are put together.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache

from lift.chain.storage import Part
from lift.lifter.budget import Brevity
from lift.lifter.printer.edits import Passage
from lift.lifter.printer.notes import Citation, Note, walk_notes
from lift.verus.align import Origin
from lift.verus.source import Block, Function, Source, Span
from lift.verus.spans import LogSpan

#: No name in Rust or in SMT-LIB has it.
MARK = "`"

Shape = tuple[str, ...]


@dataclass(frozen=True)
class Settings:
    brevity: Brevity = Brevity.FULL
    #: The limit that made it terse, and the positions of the obligations whose chains are left out even so.
    limit: str = ""
    left_out: frozenset[int] = frozenset()
    #: The shapes of the chains that repeat in the program, and so become lemmas.
    repeated: frozenset[Shape] = frozenset()


@dataclass(frozen=True)
class Order:
    """`log` is a position among the run's logs, and `index` among that log's queries."""

    log: int
    index: int
    settings: Settings = field(default_factory=Settings)


@dataclass(frozen=True)
class Heading:
    """A `Unit`, less its formulas."""

    log: str
    index: int
    function: str
    path: str
    span: LogSpan | None
    prover: str
    unmapped: str


@dataclass(frozen=True)
class Goal:
    """An `Obligation`, less its formulas."""

    label: str
    message: str
    kind: str
    origin: Origin | None


@dataclass
class Result:
    """An `Outcome`, less its terms."""

    id: str
    unit: Heading
    obligation: Goal
    replay: str
    proof_size: int | None
    notes: list[Note]
    remark: str
    unplaced: str
    closing: tuple[Citation, ...]
    limits: tuple[str, ...]
    goal: str | None
    certificate: str | None
    rejection: str
    #: That of its chain; None if it has no chain.
    gap: str | None
    #: Whether its proof has a leap that no step can remove.
    is_inline: bool


_NOWHERE = Block(0, 0, True, "exec", "plain", 0, ())


@dataclass(frozen=True)
class Spot:
    """A passage, placed by counting within its function, so that it holds wherever that is in the file."""

    passage: Passage
    block: int
    statement: int | None

    @staticmethod
    def of(passage: Passage, function: Function, blocks: Mapping[Block, int]) -> "Spot":
        block, statement = passage.block, passage.statement
        operand = _shifted(passage.operand, -function.start)
        bare = replace(passage, block=_NOWHERE, statement=None, operand=operand, item=0)
        return Spot(bare, blocks[block], block.statements.index(statement) if statement else None)

    def within(self, source: Source, function: Function, blocks: list[Block]) -> Passage:
        block, passage = blocks[self.block], self.passage
        return replace(
            passage,
            block=block,
            statement=None if self.statement is None else block.statements[self.statement],
            operand=_shifted(passage.operand, function.start),
            item=source.item_start(function) if passage.style == "item" else 0,
        )


def _shifted(span: Span | None, by: int) -> Span | None:
    return span and Span(span.start + by, span.end + by)


@dataclass(frozen=True)
class Piece:
    #: Those that were asked for, unless the steps were past the query's allowance.
    settings: Settings
    results: list[Result]
    #: None if the steps must stay as they are: in a macro's definition they serve several queries.
    file: str | None = None
    spots: list[Spot] = field(default_factory=list)
    #: Those of its chains that become lemmas if they repeat, each once for each place.
    shapes: tuple[Shape, ...] = ()
    #: By its name, the id of each lemma's definition, and what makes two lemmas the same.
    lemmas: Mapping[str, tuple[str, object]] = field(default_factory=dict)
    chains: Part | None = None
    #: None for one that is past a limit.
    certificates: Mapping[str, str | None] = field(default_factory=dict)
    warnings: Mapping[str, str] = field(default_factory=dict)

    def citations(self) -> Iterator[Citation]:
        for result in self.results:
            yield from result.closing
            yield from (premise for note, _ in walk_notes(result.notes) for premise in note.premises)

    def copy(self, change: Callable[[Note], Note], finish: Callable[[Result], Result]) -> "Piece":
        """With new notes and results. `change` and `finish` each make one, and leave the links alone."""

        @cache
        def new(note: Note) -> Note:
            return change(note)

        for old in (note for result in self.results for note, _ in walk_notes(result.notes)):
            note = new(old)
            note.children, note.needs = list(map(new, old.children)), list(map(new, old.needs))
            note.companions = list(map(new, old.companions))
            note.first_side = old.first_side and new(old.first_side)
        results = [finish(replace(result, notes=list(map(new, result.notes)))) for result in self.results]
        spots = [
            replace(spot, passage=replace(spot.passage, notes=list(map(new, spot.passage.notes))))
            for spot in self.spots
        ]
        return replace(self, results=results, spots=spots)
