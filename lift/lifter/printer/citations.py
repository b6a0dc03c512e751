"""Describe a step's premises for a person."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from lift.chain.steps import Case, Cited, Kind, Premise, Step
from lift.chain.uses import Use
from lift.lifter.bind.reasons import is_routine, statement_name
from lift.lifter.printer.expressions import text
from lift.lifter.printer.statements import code_of
from lift.smt.terms import TRUE
from lift.verus.align import Origin
from lift.verus.encoding.quantifiers import Role
from lift.verus.encoding.symbols import CURRENT, unwrapped
from lift.verus.obligations import Hypothesis
from lift.verus.scopes.sources import Sources

#: The most characters of source or of a term that a premise or a warning quotes.
QUOTED = 200


class Citation(NamedTuple):
    """A premise. `file` and `line` are in the original program; `step` is the id of an earlier step."""

    kind: str
    text: str
    file: str | None = None
    line: int | None = None
    step: str | None = None


def premises_of(step: Step) -> list[Premise]:
    """Return a step's premises. Those of a case are the claims inside it."""
    inside = (s for s in step.body if isinstance(step, Case) and s.kind not in (Kind.CASE, Kind.FORALL))
    return [*step.premises, *(Premise(TRUE, Cited(claim.id)) for claim in inside)]


def cite(premises: Iterable[Premise], steps: Mapping[str, Step], sources: Sources) -> list[Citation]:
    """Return the premises that a reader would look up. Those of the encoding are only in the certificate."""
    return list(dict.fromkeys(found for premise in premises for found in _citation(premise, steps, sources)))


def _citation(premise: Premise, steps: Mapping[str, Step], sources: Sources) -> Iterator[Citation]:
    source, quote = premise.source, sources.quote
    if isinstance(source, Cited):
        yield Citation("step", " ".join(code_of(steps[source.id])), step=source.id)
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
            yield Citation("code", whole[2][:QUOTED], *quoted[:2])
        elif quoted:
            yield Citation(source.kind, quoted[2][:QUOTED], *quoted[:2])


def _is_code(hypothesis: Hypothesis, origin: Origin) -> bool:
    """Whether a hypothesis only says what a statement computes or borrows, or how a `for` loop counts."""
    term = hypothesis.term
    borrows = term.op == "=" and any(unwrapped(side).op == CURRENT for side in term.args)
    is_standard = origin.callee.startswith(("core::", "alloc::", "vstd::std_specs::", "vstd::pervasive::"))
    is_desugared = origin.kind == "condition" and origin.span is not None and origin.span.expanded
    is_borrow = origin.kind == "assume" and borrows
    return origin.kind in ("assignment", "result") or is_standard or is_desugared or is_borrow
