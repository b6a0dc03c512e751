"""Delete parts of a source file with their comments, and leave the rest laid out as it was."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from lift.verus.source import Block, Source, Span, Statement
from lift.verus.source.margins import Margins

_LINE_REST = re.compile(r"[ \t]*\r?\n")
_TRAILING_COMMENT = re.compile(r"[ \t]*(//[^\r\n]*|/\*[^\n]*?\*/(?=[ \t]*\r?\n))")
_COMMA = re.compile(r"\s*,")
#: What ends a paragraph of statements: a blank line, or a line that starts with a comment.
_PARAGRAPH_END = re.compile(r"\n[ \t]*(\r?\n|/[/*])")


class Edit(NamedTuple):
    start: int
    end: int
    text: str = ""


def deletions(source: Source, spans: Collection[Span]) -> list[Edit]:
    """Return the edits, in order, that delete some statements, invariants and functions."""
    margins, starts = Margins(source), {span.start for span in spans}
    lemmas = (Span(function.start, function.end) for function in source.functions if function.start in starts)
    edits = [edit for span in lemmas for edit in _in_list(margins, [span], starts)]
    for function in {source.function_at(span.start) for span in spans}:
        for block in function.body.walk() if function and function.body else ():
            edits += _in_block(source, margins, block, starts)
    merged: list[Edit] = []
    for edit in sorted(edits, key=lambda edit: (edit.start, -edit.end)):
        last = merged[-1] if merged else None
        if last and edit.end <= last.end:
            continue
        if last and not (last.text or edit.text or source.text[last.end : edit.start].strip()):
            edit = Edit(merged.pop().start, edit.end)
        merged.append(edit)
    return [edit if edit.text else _with_spaces(source.text, edit) for edit in merged]


def edited(text: str, edits: Iterable[Edit]) -> str:
    parts, done = list[str](), 0
    for edit in edits:
        parts += text[done : edit.start], edit.text
        done = edit.end
    return "".join(parts) + text[done:]


def offset_before(offset: int, edits: Iterable[Edit]) -> int:
    """Return where a character of the edited text stood before the edits."""
    for edit in edits:
        if offset < edit.start + len(edit.text):
            break
        offset += edit.end - edit.start - len(edit.text)
    return offset


def offset_after(offset: int, edits: Iterable[Edit]) -> int:
    """Return where a character that stays stands after the edits."""
    return offset - sum(edit.end - edit.start - len(edit.text) for edit in edits if edit.end <= offset)


def _in_block(source: Source, margins: Margins, block: Block, starts: Collection[int]) -> Iterator[Edit]:
    for clause in block.clauses:
        listed = [
            Span(start, comma.end() if (comma := _COMMA.match(source.text, end)) else end)
            for start, end in clause.expressions
        ]
        if listed and all(span.start in starts for span in listed):
            listed, starts = [clause.span], {*starts, clause.start}
        yield from _in_list(margins, listed, starts)
    if block.braced:
        yield from _in_list(margins, [Span(each.start, each.end) for each in block.statements], starts)
    elif block.role != "else" and block.start in starts:
        yield Edit(block.start, block.end, "{}")
    for statement in block.statements:
        yield from _emptied(source, statement, block.braced, starts)


def _in_list(margins: Margins, listed: Sequence[Span], starts: Collection[int]) -> Iterator[Edit]:
    """A comment on a line of its own is about the paragraph below it, and goes only if all of that does."""
    text, paragraph_goes = margins.text, True
    for index in reversed(range(len(listed))):
        (start, end), before = listed[index], listed[index - 1] if index else None
        paragraph_goes = paragraph_goes and start in starts
        if start in starts:
            is_alone = margins.starts_line(start) or bool(before and before.start in starts)
            comment = _TRAILING_COMMENT.match(text, end) if is_alone else None
            yield Edit(
                margins.with_comments(start) if paragraph_goes else start, comment.end() if comment else end
            )
        paragraph_goes = paragraph_goes or bool(before and _PARAGRAPH_END.search(text, before.end, start))


def _emptied(
    source: Source, statement: Statement, has_braces: bool, starts: Collection[int]
) -> Iterator[Edit]:
    """Delete the `by { }` of a plain assertion, and an `else { }` of a proof, once nothing is left in it."""
    last = statement.blocks[-1] if statement.blocks else None
    if not (last and last.ghost and last.statements and all(s.start in starts for s in last.statements)):
        return
    if last.role == "else" and statement.kind == "if":
        yield Edit(statement.blocks[-2].end, last.end)
    elif last.role == "by" and last.condition and not last.prover and source[last.condition].startswith("("):
        yield Edit(last.condition.end, statement.end, ";" if has_braces else "")


def _with_spaces(text: str, edit: Edit) -> Edit:
    """Widen a deletion over the spaces, the line end and the blank line that it would leave behind."""
    start, line = edit.start, text.rfind("\n", 0, edit.start) + 1
    before, rest = text[line:start], _LINE_REST.match(text, edit.end)
    if rest is None:
        spaces = len(text[edit.end :]) - len(text[edit.end :].lstrip(" \t"))
        return Edit(start, edit.end + spaces * (not before or before[-1].isspace()))
    if before.strip():
        return Edit(line + len(before.rstrip()), edit.end)
    above, end = text[text.rfind("\n", 0, max(line - 1, 0)) + 1 : line], rest.end()
    if (blank := _LINE_REST.match(text, end)) and (not above.strip() or above.rstrip().endswith("{")):
        end = blank.end()
    if not above.strip() and text[end:].lstrip(" \t").startswith("}"):
        line -= len(above)
    return Edit(line, end)
