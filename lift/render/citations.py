"""Describe a step's premises for a person."""

from collections.abc import Callable, Iterable, Mapping

from lift.chain.steps import Premise, Step
from lift.chain.uses import Use
from lift.render.notes import Citation, Note
from lift.render.reasons import statement_name
from lift.smt.terms import Term
from lift.verus.encoding import CURRENT, Role, is_typing, typing, unwrapped
from lift.verus.obligations import Hypothesis
from lift.verus.spans import LogSpan

#: A span's file, line and text, if it is in the program.
Quote = Callable[[LogSpan | None], tuple[str, int, str] | None]

_ROUTINE = ("typing", "merge", "reveal")


def cite(
    premises: Iterable[Premise], notes: Mapping[Step, Note], quote: Quote, say: Callable[[Term], str | None]
) -> tuple[Citation, ...]:
    """The premises that a reader would look up. Those of the encoding are only in the certificate."""
    found = []
    for premise in premises:
        source = premise.source
        if isinstance(source, Step):
            if note := notes.get(source):
                found.append(Citation("step", " ".join(note.code), step=note.id))
        elif isinstance(source, Use):
            if source.is_axiom and source.role is not Role.ENCODING:
                found.append(Citation(source.role.value, statement_name(source)))
        elif isinstance(source, Hypothesis):
            routine = (
                source.kind in _ROUTINE
                or source.term.op == "has_resolved"
                or is_typing(source.term)
                or typing(source.term)
            )
            quoted = quote(source.origin.span) if source.origin else None
            if routine or (source.kind == "assume" and not quoted):
                continue
            if quoted and source.origin and source.origin.span and _is_code(source):
                # One statement makes many hypotheses, about its temporaries. Cite its line, once.
                span = source.origin.span
                whole = quote(span._replace(column=1, end_line=span.line + 1, end_column=1)) or quoted
                found.append(Citation("code", whole[2], quoted[0], quoted[1]))
            elif quoted:
                found.append(Citation(source.kind, quoted[2], quoted[0], quoted[1]))
            elif text := say(premise.formula):
                found.append(Citation(source.kind, text))
        elif source == "case" and not is_typing(premise.formula) and (text := say(premise.formula)):
            found.append(Citation("case", text))
    return tuple(dict.fromkeys(found))


def _is_code(hypothesis: Hypothesis) -> bool:
    """Whether a hypothesis only says what a statement computes or borrows."""
    term, origin = hypothesis.term, hypothesis.origin
    borrows = term.op == "=" and any(unwrapped(side).op == CURRENT for side in term.args)
    is_standard = origin is not None and origin.callee.startswith(
        ("core::", "alloc::", "vstd::std_specs::", "vstd::pervasive::")
    )
    return (
        hypothesis.kind in ("assignment", "result")
        or is_standard
        or (hypothesis.kind == "assume" and borrows)
    )


def label(premise: Premise, notes: Mapping[Step, Note]) -> str:
    """A word on a premise's origin, for its certificate."""
    source = premise.source
    if isinstance(source, Step):
        return f"step {notes[source].id}" if source in notes else "an earlier step"
    if isinstance(source, Use):
        what = "witness for" if source.is_witness else "instance of"
        return f"{what} {source.quantifier.qid or 'a closure axiom'}"
    if isinstance(source, Hypothesis):
        span = source.origin.span if source.origin else None
        return f"{source.kind}, line {span.line}" if span else source.kind
    return source
