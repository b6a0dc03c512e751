"""Describe a step's premises for a person."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from lift.chain.steps import Cited, Premise
from lift.chain.uses import Use
from lift.lifter.bind.reasons import is_routine, statement_name
from lift.lifter.printer.expressions import text
from lift.lifter.printer.notes import QUOTED, Citation, Note
from lift.verus.align import Origin
from lift.verus.encoding.quantifiers import Role
from lift.verus.encoding.symbols import CURRENT, unwrapped
from lift.verus.obligations import Hypothesis
from lift.verus.scopes.sources import Sources
from lift.verus.spans import LogSpan

#: A span's file, line and text, if it is in the program.
Quote = Callable[[LogSpan | None], tuple[str, int, str] | None]


def quoting(sources: Sources) -> Quote:
    def quote(span: LogSpan | None) -> tuple[str, int, str] | None:
        found = sources.quote(span)
        return found and (found[0], found[1], found[2][:QUOTED])

    return quote


def cite(premises: Iterable[Premise], notes: Mapping[str, Note], quote: Quote) -> tuple[Citation, ...]:
    """The premises that a reader would look up. Those of the encoding are only in the certificate."""
    return tuple(dict.fromkeys(found for premise in premises for found in _citation(premise, notes, quote)))


def _citation(premise: Premise, notes: Mapping[str, Note], quote: Quote) -> Iterator[Citation]:
    source = premise.source
    if isinstance(source, Cited):
        yield Citation("step", " ".join(notes[source.id].code), step=source.id)
    elif isinstance(source, Use):
        if source.is_axiom and source.role is not Role.ENCODING:
            yield Citation(source.role.value, statement_name(source))
    elif premise.expr is not None:
        yield Citation(source.kind if isinstance(source, Hypothesis) else "case", text(premise.expr))
    elif isinstance(source, Hypothesis) and source.origin and not is_routine(premise):
        span, quoted = source.origin.span, quote(source.origin.span)
        if span and quoted and _is_code(source, source.origin):
            # One statement makes many hypotheses, about its temporaries. Cite its line, once.
            whole = quote(span._replace(column=1, end_line=span.line + 1, end_column=1)) or quoted
            yield Citation("code", whole[2], *quoted[:2])
        elif quoted:
            yield Citation(source.kind, quoted[2], *quoted[:2])


def _is_code(hypothesis: Hypothesis, origin: Origin) -> bool:
    """Whether a hypothesis only says what a statement computes or borrows, or how a `for` loop counts."""
    term = hypothesis.term
    borrows = term.op == "=" and any(unwrapped(side).op == CURRENT for side in term.args)
    is_standard = origin.callee.startswith(("core::", "alloc::", "vstd::std_specs::", "vstd::pervasive::"))
    is_desugared = origin.kind == "condition" and origin.span is not None and origin.span.expanded
    is_borrow = origin.kind == "assume" and borrows
    return origin.kind in ("assignment", "result") or is_standard or is_desugared or is_borrow
