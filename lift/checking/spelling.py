"""Spell code and name functions so that two versions of a program can be compared."""

from collections.abc import Sequence

from lift.verus.source import Function, Node, tokenize
from lift.verus.source.essence import significant


def spelling(nodes: Sequence[Node]) -> list[str]:
    """The tokens of a piece of code, equal for pieces that differ only in layout."""
    words: list[str] = []
    stack: list[Node | None] = list(reversed(significant(nodes)))
    while stack:
        node = stack.pop()
        words.append(node.text if node else ")")
        if node and node.kind == "group":
            stack += [None, *reversed(significant(node.children))]
    return words


def spelling_of(code: str) -> tuple[str, ...]:
    return tuple(spelling(tokenize(code)[0]))


def qualified(function: Function) -> str:
    owner = function.owner
    type_ = "".join(owner.self_type.split()) if owner else ""
    around = [f"<{type_} as {owner.trait}>" if owner.trait else type_] if owner else []
    return "::".join([*function.module, *around, function.name])
