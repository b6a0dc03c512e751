"""Tasks and their holes. Offsets count characters, and `end` is exclusive."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from lift.cache import ReadsOutside
from lift.verus.programs import Program

MARKERS = {
    "assertion": "// Fill in a block of assertions here to complete the proof",
    "invariant": "// Fill in loop invariants here",
    "lemma": "// Complete the lemma function below",
    "body": "// Fill in the function body and its proof here",
}
"""The comment that stands in each kind of hole. All but the last are VCoT-Bench's."""

BUCKETS = {
    "ratio": tuple(str(share) for share in range(10, 101, 10)),
    "type": ("assertion", "invariant", "lemma"),
    "loc": ("front", "middle", "end"),
    "whole": ("proof", "codeproof"),
}


@dataclass(frozen=True)
class Cut:
    """A span of a reference that a task may remove, and the text that would then stand there."""

    kind: str
    file: str
    start: int
    end: int
    placeholder: str
    function: str = ""
    loop_depth: int = 0
    keeps_contract: bool = False


@dataclass(frozen=True)
class Hole:
    """The holed file has `placeholder` at `start:end`, where the whole one has `reference`.

    A lemma's hole is the whole function, so its placeholder holds the marker, the signature and, if
    `keeps_contract`, the clauses. A body's hole is the inside of the braces. An invariant's holds the
    keyword too.
    """

    kind: str
    file: str
    start: int
    end: int
    line: int
    placeholder: str
    reference: str
    reference_start: int
    function: str
    loop_depth: int
    keeps_contract: bool

    @property
    def reference_end(self) -> int:
        return self.reference_start + len(self.reference)


class Hidden(NamedTuple):
    """A span of the reference that the prompt leaves out: a "comment", or a kind of block."""

    kind: str
    start: int
    end: int


@dataclass(frozen=True)
class Task(ReadsOutside):
    """A program with holes. `source` and `reference` are `file`, with and without them."""

    task_id: str
    program: str
    dimension: str
    bucket: str
    file: str
    source: str = field(repr=False)
    reference: str = field(repr=False)
    holes: tuple[Hole, ...] = field(repr=False)  # by file, then by position
    root: str
    flags: tuple[str, ...] = ()
    files: Mapping[str, str] = field(default_factory=dict, repr=False)  # a crate's files, without holes
    needs_answer: bool | None = None
    details: Mapping[str, Any] = field(default_factory=dict, repr=False)  # the other columns
    #: For a task cut by function, that function's span in `reference`.
    part: tuple[int, int] | None = None
    hidden: tuple[Hidden, ...] = ()

    def outside(self) -> str:
        return self.solved.outside()

    @property
    def solved(self) -> Program:
        """The ground truth."""
        return Program(self.program, {**self.files, self.file: self.reference}, self.root, self.flags)

    @property
    def holed(self) -> Program:
        """The program as the task shows it."""
        files = {**self.files, self.file: self.source}
        for file in {hole.file for hole in self.holes} - {self.file}:
            own = (hole for hole in self.holes if hole.file == file)
            files[file] = splice(
                files[file], ((h.reference_start, h.reference_end, h.placeholder) for h in own)
            )
        return Program(self.program, files, self.root, self.flags)

    def filled(self, texts: Sequence[str]) -> Program:
        """The program with a text in place of each hole."""
        files = dict(self.holed.files)
        pairs = list(zip(self.holes, texts, strict=True))
        for file in {hole.file for hole in self.holes}:
            files[file] = splice(files[file], ((h.start, h.end, text) for h, text in pairs if h.file == file))
        return Program(self.program, files, self.root, self.flags)

    @property
    def restores(self) -> bool:
        """Whether the holes' references give back the ground truth."""
        return self.filled([hole.reference for hole in self.holes]).files == self.solved.files


def holed_offset(holes: Sequence[Hole], offset: int) -> int:
    """Where the holed file has an offset of its reference. The holes are that file's."""
    before = [hole for hole in holes if hole.reference_end <= offset]
    return offset + before[-1].end - before[-1].reference_end if before else offset


def splice(text: str, edits: Iterable[tuple[int, int, str]]) -> str:
    """Replace spans that do not overlap."""
    pieces, done = [], 0
    for start, end, new in sorted(edits):
        pieces += [text[done:start], new]
        done = end
    return "".join(pieces) + text[done:]


def punch(text: str, cuts: Iterable[Cut]) -> tuple[str, tuple[Hole, ...]]:
    """A file with spans that do not overlap cut out, and its holes."""
    cuts = sorted(cuts, key=lambda cut: cut.start)
    source = splice(text, ((cut.start, cut.end, cut.placeholder) for cut in cuts))
    placed, shift = [], 0
    for cut in cuts:
        placed.append((cut, cut.start + shift))
        shift += len(cut.placeholder) - (cut.end - cut.start)
    return source, holes_of(placed, text, source)


def holes_of(placed: Iterable[tuple[Cut, int]], text: str, source: str) -> tuple[Hole, ...]:
    """The holes that cuts of `text` leave, given in order, each with its offset in `source`."""
    holes, line, counted = [], 1, 0
    for cut, start in placed:
        marker = start + cut.placeholder.index(MARKERS[cut.kind])
        line, counted = line + source.count("\n", counted, marker), marker
        hole = Hole(
            kind=cut.kind,
            file=cut.file,
            start=start,
            end=start + len(cut.placeholder),
            line=line,
            placeholder=cut.placeholder,
            reference=text[cut.start : cut.end],
            reference_start=cut.start,
            function=cut.function,
            loop_depth=cut.loop_depth,
            keeps_contract=cut.keeps_contract,
        )
        holes.append(hole)
    return tuple(holes)


def newline_of(text: str) -> str:
    """The line end that a file uses."""
    return "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"
