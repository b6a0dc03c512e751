"""Put an answer's items into its task. They go in as they are written, with only their comments blanked.

An answer may so leave out any item, and give a function without the module or the `impl` around it.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from lift.checking.drafts import empty_fill
from lift.checking.spelling import spelling
from lift.errors import ParseError
from lift.grading.items import outline
from lift.grading.markdown import Block
from lift.grading.rejection import Rejection
from lift.grading.replies import Code
from lift.tasks.model import Hole, Task, splice
from lift.tasks.prompts import HIDDEN
from lift.tasks.stubs import Edit
from lift.verus.programs import Program
from lift.verus.source import Function, Item, Source, Span, parse, parsed
from lift.verus.source.statements import CLAUSE_KEYWORDS


@dataclass(frozen=True)
class Text:
    """Some of an answer's code. `lines` has the reply's line for each of its own, or 0 for the task's."""

    source: Source
    lines: Sequence[int]

    def line_at(self, offset: int, below: int = 0) -> int:
        return self.lines[self.source.position(offset)[0] - 1 + below]


@dataclass(frozen=True, eq=False)
class Piece:
    """An item of an answer, and the item that it stands for in `truth`, or else the offset where it goes."""

    text: Text
    item: Item
    truth: Source
    given: Item | None
    at: int
    holes: tuple[Hole, ...] = ()

    @property
    def file(self) -> str:
        return self.truth.path

    @cached_property
    def function(self) -> Function | None:
        return _function_of(self.text.source, self.item)

    @cached_property
    def original(self) -> Function | None:
        return _function_of(self.truth, self.given) if self.given else None

    @cached_property
    def is_blank(self) -> bool:
        """Whether it only shows a contract, as the stubs in a task's `source` and in its prompt do."""
        ours, theirs = self.function, self.original
        if ours is None or theirs is None or theirs.body is None:
            return False
        words = spelling(self.item.nodes[-1].children) if ours.body else []
        if self.holes:
            return ours.body is None or bool(theirs.return_type and not words)
        return ours.body is None or words in (["..."], ["unimplemented", "!", "(", ")"])

    @cached_property
    def is_used(self) -> bool:
        """Whether the program gets it. Any other is the task's own item once more."""
        if self.given is None or (self.holes and not self.is_blank):
            return True
        is_proof = self.item.kind == "use" or (self.original and self.original.in_verus and not self.is_blank)
        return bool(is_proof) and spelling(self.item.nodes) != spelling(self.given.nodes)

    @property
    def edit(self) -> Edit:
        code = self._inherited() + self.text.source.uncommented(self.item.start, self.item.end)
        if self.given is None:
            return self.at, self.at, f"\n{code}\n"
        return min([self.given.start, *(hole.reference_start for hole in self.holes)]), self.given.end, code

    def _inherited(self) -> str:
        """Return the attribute that a function gets from the answer's crate, module or `impl`."""
        source, own = self.text.source, self.item
        around = (item for item in source.items if item.start < own.start < item.end)
        heads = [source.uncommented(item.start, item.nodes[-1].start) for item in around]
        outer = "".join(heads + re.findall(r"#!\[.*", source.uncommented(0, own.start)))
        is_due = self.function and "loop_isolation" not in source[Span(own.start, own.nodes[-1].start)]
        return "#[verifier::loop_isolation(false)] " * bool(is_due and "loop_isolation(false" in outer)


def _function_of(source: Source, item: Item) -> Function | None:
    return next((function for function in source.functions if function.start == item.start), None)


def find_pieces(task: Task, answered: Mapping[str, Code]) -> Iterable[list[Piece]]:
    """Return the versions of each item, in order."""
    found: dict[object, list[Piece]] = {}
    for file, code in sorted(answered.items()):
        text = task.solved.files[file]
        if file.endswith(".rs"):
            for piece in _File(task, parsed(text, file)).pieces(code):
                name = piece.given or (piece.item.name if piece.function else piece.text.source[piece.item])
                found.setdefault((file, piece.at, name), []).append(piece)
        elif code.items.removeprefix("\ufeff").split() != text.removeprefix("\ufeff").split():
            raise Rejection(f"it changes {file}, which has no hole")
    return found.values()


def edits_of(task: Task, pieces: Sequence[Piece], file: str) -> list[tuple[Edit, Piece | None]]:
    """Return what an answer makes of a file of the ground truth. A hole that it leaves out stays empty."""
    own = [piece for piece in pieces if piece.file == file and piece.is_used]
    taken = {hole for piece in own for hole in piece.holes}
    left = (hole for hole in task.holes if hole.file == file and hole not in taken)
    empties = [((hole.reference_start, hole.reference_end, empty_fill(task, hole)), None) for hole in left]
    return sorted([*empties, *((piece.edit, piece) for piece in own)], key=lambda pair: pair[0])


def program_of(task: Task, pieces: Sequence[Piece], stubs: Mapping[str, Sequence[Edit]]) -> Program:
    """Return the task with an answer's items in it, and some other functions cut down to stubs."""
    files = {}
    for file, text in task.solved.files.items():
        edits = [edit for edit, _ in edits_of(task, pieces, file)]
        files[file] = splice(text, [*edits, *stubs.get(file, ())])
    return task.solved.with_files(files)


class _File:
    def __init__(self, task: Task, truth: Source) -> None:
        self._task, self._truth = task, truth
        self._holes = [hole for hole in task.holes if hole.file == truth.path]

    def pieces(self, code: Code) -> list[Piece]:
        found = list(self._of_items(self._text(code.items, range(1, code.items.count("\n") + 2), ())))
        hidden = [edit for piece in found if piece.file == self._task.file for edit in self._hidden(piece)]
        if hidden:
            found = list(self._of_items(self._text(code.items, found[0].text.lines, hidden)))
        # Beside functions that fill holes, a block is a quotation.
        if code.fills and self._holes and not any(piece.holes for piece in found):
            if len(code.fills) < len(self._holes):
                said = f"its bare fills cover {len(code.fills)} of the {len(self._holes)} holes"
                raise Rejection(f"{said}; give a code block for each, in order", "no answer")
            fills = map(self._filled, self._holes, code.fills[-len(self._holes) :])
            filled = self._text(self._truth.text, [0] * (self._truth.text.count("\n") + 1), fills)
            found += [piece for piece in self._of_items(filled) if piece.is_used]
        return found

    def _of_items(self, text: Text) -> Iterator[Piece]:
        found = outline(text.source, self._truth, self._holes)
        for item, given in found.repeated:
            holes = tuple(hole for hole in self._holes if given.start < hole.reference_end <= given.end)
            yield Piece(text, item, self._truth, given, given.start, holes)
        yield from (Piece(text, item, self._truth, None, home) for item, home in found.new)
        for node in found.foreign[:1]:
            shown = text.source.text[node.start : node.start + 50].partition("\n")[0].strip()
            raise Rejection(
                f"line {text.line_at(node.start)} adds `{shown}`; a new item must be a `proof fn`, a `spec "
                "fn`, a `const`, a `use` or a `broadcast group`, in no trait and no new `impl` or module"
            )

    def _hidden(self, piece: Piece) -> Iterator[tuple[Edit, int]]:
        """Put back the proof that the prompt hides, where the answer has kept its comments."""
        given, own = piece.given or Span(0, 0), piece.item
        marks = [c for c in piece.text.source.comments if own.start <= c.start < own.end and c.text == HIDDEN]
        spans = [h for h in self._task.hidden if h.kind != "comment" and given.start <= h.start < given.end]
        for mark, span in zip(marks, spans, strict=True) if len(marks) == len(spans) else ():
            yield (mark.start, mark.end, self._truth.text[span.start : span.end]), 0

    def _filled(self, hole: Hole, block: Block) -> tuple[Edit, int]:
        """A fill may leave out what its hole makes plain: the keyword `invariant`, or a lemma's head."""
        tokens = self._text("\n" * (block.line - 1) + block.code, (), ()).source.tokens
        first, code = tokens[0].text if tokens else "", block.code + "\n"
        if hole.kind == "lemma":
            empty = parse(empty_fill(self._task, hole))
            head = " ".join(empty.text[empty.functions[0].signature.start : empty.tokens[-1].start].split())
            code = f"{head} {code}" if first in ("requires", "ensures") else f"{head} {{ {code}}}"
        elif hole.kind == "invariant" and first and first not in CLAUSE_KEYWORDS:
            code = f"invariant {code}"
        elif hole.placeholder.startswith("{"):
            code = f"{{ {code}}}"
        elif hole.kind == "assertion" and first and tokens[-1].text != ";":
            code += ";"
        return (hole.reference_start, hole.reference_end, code), block.line

    def _text(self, code: str, lines: Sequence[int], edits: Iterable[tuple[Edit, int]]) -> Text:
        """Parse some code after some edits, each with the reply's line at which its text starts, or 0."""
        edits, lines = sorted(edits), list(lines)
        for (start, end, new), line in reversed(edits):
            first, last = code.count("\n", 0, start), code.count("\n", 0, end)
            lines[first : last + 1] = [line and line + n for n in range(new.count("\n"))] + [lines[last]]
        try:
            return Text(parse(splice(code, (edit for edit, _ in edits))), lines)
        except ParseError as error:
            raise Rejection(f"{error.problem} ({error.place or self._truth.path})", "syntax error") from None
