"""Steps as text: plain data, with no term or solver left in them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

#: The most characters of source or of a term that a premise or a warning quotes.
QUOTED = 200


@dataclass(frozen=True)
class Citation:
    """A premise. `file` and `line` are in the original program; `step` is the id of an earlier step."""

    kind: str
    text: str
    file: str | None = None
    line: int | None = None
    step: str | None = None


@dataclass(eq=False)
class Note:
    id: str
    kind: str
    #: The statement; for one with a body, up to its brace. A `choose` has two lines.
    code: tuple[str, ...]
    reason: str
    children: list["Note"] = field(default_factory=list)
    #: For the second side of a case split, the first.
    first_side: "Note | None" = None
    #: The asserted formula or the case's condition, in parentheses if `==>` needs them.
    operand: str = ""
    #: The quantifier that it uses, by the name of the function that it is written in.
    fact: str | None = None
    premises: tuple[Citation, ...] = ()
    proof_nodes: tuple[str, ...] = ()
    #: "passed", "failed" or "unknown"; None for a note that claims nothing.
    certificate: str | None = None
    #: The snapshots, abbreviations and chosen values that its text names.
    needs: list["Note"] = field(default_factory=list)
    #: For a flag's declaration, the statement that sets it.
    companions: list["Note"] = field(default_factory=list)

    @property
    def owner(self) -> str:
        """The id of its obligation."""
        return note_owner(self.id)

    @property
    def text(self) -> str:
        return " ".join(line.strip() for line in self.code)


def note_owner(name: str) -> str:
    """The obligation in the id of a note or a certificate."""
    return name.partition(".")[0]


def walk_notes(notes: Iterable[Note], parent: Note | None = None) -> Iterator[tuple[Note, Note | None]]:
    for note in notes:
        yield note, parent
        yield from walk_notes(note.children, note)
