"""Lay steps out as lines, with their comments and blocks."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from lift.chain.steps import Case, Forall, Kind, Snapshot, Step
from lift.lifter.printer.statements import code_of, operand_of, reason_of

_NEEDS_PROOF_BLOCK = (Kind.CASE, Kind.CHOOSE, Kind.CALL, Kind.LEMMA)
#: The columns by which a comment may run past the width of code.
_OVERHANG = 20


class Line(NamedTuple):
    depth: int
    text: str
    steps: tuple[Step, ...] = ()


class Arm(NamedTuple):
    """One expansion of a macro: that in which a variable has a value."""

    variable: str
    value: str


def lines_of(steps: Sequence[Step], *, ghost: bool, room: int) -> list[Line]:
    """Lay steps out. Outside ghost code, what is not an assertion goes into one `proof` block."""
    lines: list[Line] = []
    wrapped = False
    inside = [n for n, step in enumerate(steps) if step.kind in _NEEDS_PROOF_BLOCK and not _inline(steps, n)]
    if any(step.kind is Kind.CHOOSE for step in steps):  # its name ends with the block
        inside.append(len(steps))
    for index in range(len(steps)):
        needs_block = not ghost and bool(inside) and inside[0] <= index <= inside[-1]
        if needs_block != wrapped:
            lines.append(Line(0, "proof {" if needs_block else "}"))
            wrapped = needs_block
        own = _statement(steps, index, ghost or wrapped, room - 4 * wrapped)
        if own[0].text.startswith("} else"):
            lines.pop()
        lines += [line._replace(depth=line.depth + wrapped) for line in own]
    return [*lines, Line(0, "}")] if wrapped else lines


def in_macros(steps: Sequence[Step], *, room: int) -> list[Line]:
    """Lay steps out in plain Rust: in `proof!`, or in `proof_decl!` if they must stay in scope."""
    lines: list[Line] = []
    for declares, group in groupby(steps, lambda step: isinstance(step, Snapshot)):
        own = lines_of(list(group), ghost=not declares, room=room - 4)
        opening = "proof_decl! {" if declares else "proof! {"
        if len(own) == 1 and own[0].steps[0].kind is Kind.SNAPSHOT:
            lines.append(own[0]._replace(text=f"{opening} {own[0].text} }}"))
        else:
            lines += [Line(0, opening), *indented(own), Line(0, "}")]
    return lines


def in_definition(steps: Sequence[Step], *, room: int) -> list[Line]:
    """Lay steps out in the body of a spec function, which takes even an assertion only in a `proof` block."""
    return [Line(0, "proof {"), *indented(lines_of(steps, ghost=True, room=room - 4)), Line(0, "}")]


def in_arms(arms: Mapping[Arm, Sequence[Step]], *, ghost: bool, room: int) -> list[Line]:
    """Lay out the steps of some expansions in a macro, and call it. Any other expansion gets none."""
    lines = [Line(0, "macro_rules! steps_of_expansion {")]
    for arm, steps in arms.items():
        body = lines_of(steps, ghost=True, room=room - (8 if ghost else 12))
        opening = Line(0, f"({arm.value}) => {{ vstd::prelude::verus_proof_expr! {{{{")
        lines += indented([opening, *indented(body), Line(0, "}} };")])
    lines += [Line(1, "($any_other:tt) => {};"), Line(0, "}")]
    lines.append(Line(0, f"steps_of_expansion!({next(iter(arms)).variable});"))
    return lines if ghost else [Line(0, "proof {"), *indented(lines), Line(0, "}")]


def indented(lines: Sequence[Line]) -> list[Line]:
    return [line._replace(depth=line.depth + 1) for line in lines]


def _is_else(steps: Sequence[Step], index: int) -> bool:
    return (
        0 < index < len(steps)
        and isinstance(case := steps[index], Case)
        and case.follows == steps[index - 1].id
    )


def _inline(steps: Sequence[Step], index: int) -> Step | None:
    """The one assertion of a case that has no other side, which reads better as `condition ==> claim`."""
    case = steps[index]
    if (
        case.kind is not Kind.CASE
        or len(case.body) != 1
        or _is_else(steps, index)
        or _is_else(steps, index + 1)
    ):
        return None
    code = code_of(case.body[0])[0]
    is_plain = code.startswith("assert(") and ") by (" not in code and not isinstance(case.body[0], Forall)
    return case.body[0] if is_plain else None


def _statement(steps: Sequence[Step], index: int, ghost: bool, room: int) -> list[Line]:
    step, code = steps[index], code_of(steps[index])
    if only := _inline(steps, index):
        return _commented(f"assert({operand_of(step)} ==> {operand_of(only)});", room, (step, only))
    if step.kind not in (Kind.CASE, Kind.FORALL) or (isinstance(step, Forall) and step.is_plain):
        *first, last = (
            f"let ghost {own[4:]}" if own.startswith("let ") and not ghost else own for own in code
        )
        is_silent = (
            step.kind in (Kind.SNAPSHOT, Kind.NAME, Kind.LEMMA, Kind.CALL) or f"{reason_of(step)}(" in last
        )
        end = [Line(0, last, (step,))] if is_silent else _commented(last, room, (step,))
        return [*(Line(0, text, (step,)) for text in first), *end]
    head = [Line(0, " ".join(code) + " {", (step,))]
    if len(head[0].text) > room and len(code) > 1:
        head = [Line(0, code[0], (step,)), Line(1, code[1] + " {", (step,))]
    body = lines_of(step.body, ghost=True, room=room - 4)
    if _is_else(steps, index):
        is_one_if = sum(line.depth == 0 and line.text == "}" for line in body) == 1 and body[-1].text == "}"
        if (
            is_one_if
            and all(inner.kind is Kind.CASE for inner in step.body)
            and body[0].text.startswith("if ")
        ):
            return [Line(0, f"}} else {body[0].text}", (step, *body[0].steps)), *body[1:]]
        head = [Line(0, "} else {", (step,))]
    if not body:
        return [*head[:-1], head[-1]._replace(text=head[-1].text + "}")]
    # As the tail of a `proof` block, an `if` would be its value, which may depend on no prophecy.
    closer = "};" if step.kind is Kind.CASE and "final(" in operand_of(step) else "}"
    return [*head, *indented(body), Line(0, closer, (step,))]


def _commented(code: str, room: int, steps: tuple[Step, ...]) -> list[Line]:
    """A comment does without the values of an instance, sooner than take a line of its own."""
    reason = reason_of(steps[-1])
    for said in (reason, reason.partition(" at ")[0] if steps[-1].kind is Kind.FACT else reason):
        if len(code) + len(said) + 4 <= room + _OVERHANG:
            return [Line(0, f"{code} // {said}", steps)]
    return [Line(0, f"// {reason}"), Line(0, code, steps)]
