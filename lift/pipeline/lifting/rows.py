"""The rows of the tables of steps and obligations. Workers make them, and so need not load Arrow."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from lift.lifter.lifting import Lifting
from lift.lifter.pieces import Result
from lift.lifter.printer.notes import Citation, Note, walk_notes

Row = dict[str, Any]

_AUTHORS = ("requires", "invariant", "assertion", "assume", "call")


def step_rows(
    lifting: Lifting,
    where: Mapping[Note, tuple[str, int, int]],
    withdrawn: Collection[Note],
    omitted: Collection[Note],
) -> Iterator[Row]:
    """`omitted` notes, which an outline leaves out, get no row."""
    anchors = {
        note: lifting.sources[p.file].position(
            p.item or (p.statement.start if p.statement else p.block.end - 1)
        )[0]
        for p in lifting.passages
        for note, _ in walk_notes(p.notes)
    }
    depths: dict[str, int] = {}
    for outcome in lifting.outcomes:
        notes = list(walk_notes(outcome.notes))
        # A step with a body cites the steps inside it, so those come first.
        for note in _innermost_first(outcome.notes):
            cited = (depths.get(premise.step or "", 0) for premise in note.premises)
            depths[note.id] = max(cited, default=0) + (note.certificate is not None and note.kind != "case")
        for note, parent in notes:
            if note in omitted:
                continue
            file, line, end_line = where.get(note, (None, None, None))
            yield {
                "program": lifting.run.program.name,
                "function": outcome.unit.function,
                "obligation": outcome.id,
                "step": note.id,
                "parent": parent.id if parent else None,
                "place": f"{file}:{line}" if file else None,
                "file": file,
                "line": line,
                "end_line": end_line,
                "source_line": anchors.get(lifting.twins.get(note, note)),
                "kind": note.kind,
                "text": note.text,
                "reason": note.reason,
                "fact": note.fact,
                "depth": depths[note.id],
                "premises": [dict(vars(premise)) for premise in note.premises],
                "proof_nodes": list(note.proof_nodes),
                "certificate": note.certificate,
                "status": "withdrawn" if note in withdrawn else "inserted" if file else "unplaced",
            }


def _innermost_first(notes: list[Note]) -> Iterator[Note]:
    for note in notes:
        yield from _innermost_first(note.children)
        yield note


def obligation_rows(lifting: Lifting, left_out: Collection[Note], leaps: Mapping[str, int]) -> Iterator[Row]:
    notes = {note.id: note for outcome in lifting.outcomes for note, _ in walk_notes(outcome.notes)}
    for outcome in lifting.outcomes:
        origin = outcome.obligation.origin
        span, at = (origin.span, origin.at) if origin else (None, None)
        own = [note for note, _ in walk_notes(outcome.notes)]
        cited, uses = _behind(outcome, own, notes)
        steps = [note.id for note in dict.fromkeys([*cited, *own]) if note not in left_out]
        has_own = any(note not in left_out for note in own)
        yield {
            "program": lifting.run.program.name,
            "function": outcome.unit.function,
            "obligation": outcome.id,
            "log": outcome.unit.log,
            "query": outcome.unit.index,
            "label": outcome.obligation.label,
            "kind": outcome.obligation.kind,
            "message": outcome.obligation.message,
            "file": span and (lifting.run.file_of(span.path) or span.path),
            "line": span and span.line,
            "column": span and span.column,
            "end_line": span and span.end_line,
            "end_column": span and span.end_column,
            "exit_line": at and (at.end_line if origin and origin.position == "function" else at.line),
            "outcome": outcome.replay,
            "proof_size": outcome.proof_size,
            "steps": steps,
            "why_none": None
            if steps
            else outcome.remark
            if not own
            else "its steps were withdrawn or left out",
            "gap": outcome.remark if has_own and outcome.remark and not outcome.unit.prover else None,
            "premises": [dict(vars(premise)) for premise in outcome.closing],
            "uses": [dict(vars(use)) for use in uses],
            "certificate": outcome.certificate,
            "leap": leaps[outcome.id] > 0 if outcome.id in leaps else None,
            "limits": list(outcome.limits),
            "leaps": leaps.get(outcome.id),
            "inline": outcome.is_inline,
        }


def _behind(outcome: Result, own: list[Note], notes: Mapping[str, Note]) -> tuple[list[Note], list[Citation]]:
    """The steps of earlier obligations that an obligation rests on, and the author's clauses that it does."""
    seen = dict.fromkeys(own)
    citations = [*outcome.closing, *(premise for note in own for premise in note.premises)]
    for citation in citations:
        if (note := notes.get(citation.step or "")) and note not in seen:
            seen[note] = None
            citations += note.premises
    uses = dict.fromkeys(citation for citation in citations if citation.kind in _AUTHORS and citation.file)
    return list(seen)[len(own) :], sorted(uses, key=lambda use: (use.file or "", use.line or 0))
