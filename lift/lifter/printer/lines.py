"""Lay notes out as lines, with their comments and blocks."""

from collections.abc import Collection, Sequence
from itertools import groupby
from typing import NamedTuple

from lift.lifter.printer.notes import Note

_NEEDS_PROOF_BLOCK = ("case", "choose", "call", "lemma")
#: The columns by which a comment may run past the width of code.
_OVERHANG = 20


class Line(NamedTuple):
    depth: int
    text: str
    notes: tuple[Note, ...] = ()


def lines_of(notes: Sequence[Note], *, ghost: bool, room: int, omit: Collection[Note] = ()) -> list[Line]:
    """Lay notes out. Outside ghost code, what is not an assertion goes into one `proof` block."""
    kept = [note for note in notes if note not in omit and (note.kind != "case" or _has_lines(note, omit))]
    lines: list[Line] = []
    wrapped = False
    inside = [
        n for n, note in enumerate(kept) if note.kind in _NEEDS_PROOF_BLOCK and not _inline(kept, n, omit)
    ]
    inside += [len(kept)] * any(note.kind == "choose" for note in kept)  # its name ends with the block
    for index in range(len(kept)):
        needs_block = not ghost and bool(inside) and inside[0] <= index <= inside[-1]
        if needs_block != wrapped:
            lines.append(Line(0, "proof {" if needs_block else "}"))
            wrapped = needs_block
        own = _statement(kept, index, ghost or wrapped, room - 4 * wrapped, omit)
        if own[0].text.startswith("} else"):
            lines.pop()
        lines += [line._replace(depth=line.depth + wrapped) for line in own]
    return [*lines, Line(0, "}")] if wrapped else lines


def in_macros(notes: Sequence[Note], *, room: int, omit: Collection[Note]) -> list[Line]:
    """Lay notes out in plain Rust: in `proof!`, or in `proof_decl!` if they must stay in scope."""
    lines: list[Line] = []
    for declares, group in groupby(notes, lambda n: n.code[0].startswith("let ") and not n.certificate):
        own = lines_of(list(group), ghost=not declares, room=room - 4, omit=omit)
        opening = "proof_decl! {" if declares else "proof! {"
        if len(own) == 1 and own[0].notes[0].kind == "snapshot":
            lines.append(own[0]._replace(text=f"{opening} {own[0].text} }}"))
        elif own:
            lines += [Line(0, opening), *indented(own), Line(0, "}")]
    return lines


def in_definition(notes: Sequence[Note], *, room: int, omit: Collection[Note]) -> list[Line]:
    """Lay notes out in the body of a spec function, which takes even an assertion only in a `proof` block."""
    lines = lines_of(notes, ghost=True, room=room - 4, omit=omit)
    return lines and [Line(0, "proof {"), *indented(lines), Line(0, "}")]


def indented(lines: Sequence[Line]) -> list[Line]:
    return [line._replace(depth=line.depth + 1) for line in lines]


def _has_lines(note: Note, omit: Collection[Note]) -> bool:
    return any(
        child not in omit and (child.kind != "case" or _has_lines(child, omit)) for child in note.children
    )


def _inline(notes: Sequence[Note], index: int, omit: Collection[Note]) -> Note | None:
    """The one assertion of a case that has no other side, which reads better as `condition ==> claim`."""
    note = notes[index]
    paired = note.first_side in notes or any(other.first_side is note for other in notes)
    children = [child for child in note.children if child not in omit]
    is_lone = note.kind == "case" and not paired and len(children) == 1
    single = is_lone and children[0].code[0].startswith("assert(") and ") by (" not in children[0].code[0]
    return children[0] if single else None


def _statement(
    notes: Sequence[Note], index: int, ghost: bool, room: int, omit: Collection[Note]
) -> list[Line]:
    note = notes[index]
    if only := _inline(notes, index, omit):
        return _commented(f"assert({note.operand} ==> {only.operand});", only.reason, room, (note, only))
    if note.kind not in ("case", "forall"):
        code = [
            f"let ghost {line[4:]}" if line.startswith("let ") and not ghost else line for line in note.code
        ]
        silent = note.kind in ("snapshot", "name", "lemma") or f"{note.reason}(" in code[-1]
        last = [Line(0, code[-1], (note,))] if silent else _commented(code[-1], note.reason, room, (note,))
        return [*(Line(0, text, (note,)) for text in code[:-1]), *last]
    head = [Line(0, " ".join(note.code) + " {", (note,))]
    if len(head[0].text) > room and len(note.code) > 1:
        head = [Line(0, note.code[0], (note,)), Line(1, note.code[1] + " {", (note,))]
    only = note.children[0] if len(note.children) == 1 and note.kind == "forall" else None
    if only and only.kind == "fact" and only.operand == note.operand and only not in omit:
        closed = [*head[:-1], Line(head[-1].depth, head[-1].text + "}", (note, only))]
        return [Line(0, f"// {only.reason}"), *closed]
    body = lines_of(note.children, ghost=True, room=room - 4, omit=omit)
    if note.first_side in notes:
        children = [child for child in note.children if child not in omit]
        is_one_if = sum(line.depth == 0 and line.text == "}" for line in body) == 1 and body[-1].text == "}"
        if is_one_if and all(child.kind == "case" for child in children) and body[0].text.startswith("if "):
            return [Line(0, f"}} else {body[0].text}", (note, *body[0].notes)), *body[1:]]
        head = [Line(0, "} else {", (note,))]
    if not body:
        return [*head[:-1], head[-1]._replace(text=head[-1].text + "}")]
    # As the tail of a `proof` block, an `if` would be its value, which may depend on no prophecy.
    closer = "};" if note.kind == "case" and "final(" in note.operand else "}"
    return [*head, *indented(body), Line(0, closer, (note,))]


def _commented(code: str, reason: str, room: int, notes: tuple[Note, ...]) -> list[Line]:
    """A comment does without the values of an instance, sooner than take a line of its own."""
    for said in (reason, reason.partition(" at ")[0] if notes[-1].kind == "fact" else reason):
        if len(code) + len(said) + 4 <= room + _OVERHANG:
            return [Line(0, f"{code} // {said}", notes)]
    return [Line(0, f"// {reason}"), Line(0, code, notes)]
