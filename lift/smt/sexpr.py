"""A fast reader of S-expressions: one regex and a stack. `grammars/sexpr.lark` is its reference."""

import re
from typing import TypeAlias

from lift.errors import ParseError

Sexpr: TypeAlias = str | list["Sexpr"]

QUOTED = r'"(?:[^"\\]|\\.)*"|\|[^|]*\|'
# The last alternative catches a quote that is never closed.
TOKEN = re.compile(rf'[()]|[^\s()";|]+|{QUOTED}|;[^\n]*|["|]', re.S)
_SPACED = re.compile(rf"\s*+({TOKEN.pattern})", re.S)


def _group(depth: int) -> str:
    return rf'\((?>[^()";|]++|{_group(depth - 1) if depth else "(?!)"})*+\)'


# A shallow list without quotes or comments is passed over in one step, which most lists are.
_STRUCTURE = re.compile(rf'{_group(12)}|[()]|;[^\n]*|{QUOTED}|["|]', re.S)


def end_of(text: str, start: int) -> int | None:
    """Where the list that opens at `start` ends; None if it never does."""
    depth = 0
    for match in _STRUCTURE.finditer(text, start):
        token = match[0]
        depth += (token == "(") - (token == ")")
        if token in '"|':
            break
        if not depth:
            return match.end()
    return None


def read(text: str, place: str = "") -> list[Sexpr]:
    """Read all the expressions of a text. Atoms keep their quotes; comments are left out."""
    current: list[Sexpr] = []
    stack: list[list[Sexpr]] = []
    for token in _tokens(text):
        if token == "(":
            stack.append(current)
            current = []
        elif token == ")":
            if not stack:
                raise ParseError("a parenthesis closes that was never opened", place)
            stack[-1].append(current)
            current = stack.pop()
        elif token in '"|':
            raise ParseError("a quote is never closed", place)
        elif token[0] != ";":
            current.append(token)
    if stack:
        raise ParseError("the text ends inside an expression", place)
    return current


def _tokens(text: str) -> list[str]:
    if '"' in text or ";" in text or "|" in text:
        return _SPACED.findall(text.rstrip())
    return text.replace("(", " ( ").replace(")", " ) ").split()


def write(node: Sexpr) -> str:
    """Write an expression on one line."""
    pieces: list[str] = []
    todo: list[Sexpr] = [node]
    while todo:
        item = todo.pop()
        if pieces and pieces[-1] != "(" and item != ")":
            pieces.append(" ")
        if isinstance(item, str):
            pieces.append(item)
        else:
            pieces.append("(")
            todo.append(")")
            todo.extend(reversed(item))
    return "".join(pieces)
