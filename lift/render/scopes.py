"""Which declaration a name refers to at a point of a function."""

import re

from lift.verus.source import Block, Source, Statement

# Where the binding part of a block's head ends.
_HEADS = {
    "then": re.compile(r"\blet\b(.*?)=(?!=)", re.S),
    "loop": re.compile(r"\b(?:for|let)\b(.*?)(?:\bin\b|=(?!=))", re.S),
    "arm": re.compile(r"^(.*?)(?:=>|\bif\b)", re.S),
    "by": re.compile(r"^assert\s+forall\s*\|(.*?)\|", re.S),
    "closure": re.compile(r"\|(.*?)\|", re.S),
}
_PARAMETER = -1


def declaration(source: Source, name: str, offset: int, *, declaring: bool = False) -> int | None:
    """Where the `let`, the pattern or (-1) the parameter that a name means at an offset starts.

    With `declaring`, the offset is itself somewhere in the declaration.
    """
    word = re.compile(rf"(?<![\w.:]){re.escape(name)}\b(?!\s*(?:::|[({{]))")
    for block, statement in source.trail(offset)[::-1]:
        if declaring and statement:
            if _declares(source, statement, word):
                return statement.start
            for inner in statement.blocks[::-1]:
                if inner.head <= offset < inner.start and _binds(source, inner, word):
                    return inner.head
            # A pattern's variables may be assigned under the span of the whole `match`, `if` or `assert`.
            binding = [inner for inner in statement.blocks if _binds(source, inner, word)]
            if len(binding) == 1 and not binding[0].start < offset < binding[0].end:
                return binding[0].head
        earlier = (s for s in block.statements[::-1] if s.end <= offset)
        if found := next((s for s in earlier if _declares(source, s, word)), None):
            return found.start
        if _binds(source, block, word):
            return block.head
    function = source.function_at(offset)
    return _PARAMETER if function and re.search(rf"\b{re.escape(name)}\b", source[function.params]) else None


def may_be_uninferred(source: Source, name: str, position: int, offset: int) -> bool:
    """Whether `let name = 0;` may still be of no particular integer type at an offset.

    Rust infers in order, so the type is known once the variable has been compared, or used as an index.
    """
    word = re.escape(name)
    if not re.compile(rf"let\s+(?:mut\s+)?{word}\s*=\s*-?[\d_]+\s*;").match(source.text, max(position, 0)):
        return False
    operator = r"\s*(?:[<>]=?|[!=]=)\s*"
    pinned = rf"\b(?:while|if)\s*\(?\s*(?:{word}{operator}[A-Za-z_]|[A-Za-z_][\w.()]*{operator}{word}\b)"
    return re.compile(pinned).search(source.text, position, offset) is None


def is_parameter(position: int | None) -> bool:
    return position == _PARAMETER


def _declares(source: Source, statement: Statement, word: re.Pattern[str]) -> bool:
    if statement.kind not in ("let", "ghost_let"):
        return False
    end = next((node.start for node in statement.nodes if node.text in ("=", ":")), statement.end)
    return word.search(source.text, statement.start, end) is not None


def _binds(source: Source, block: Block, word: re.Pattern[str]) -> bool:
    head = _HEADS.get(block.role)
    match = head.search(source.text[block.head : block.start]) if head else None
    return match is not None and word.search(match[1]) is not None
