"""Describe the obligations that fail: the part of the goal at fault, and what is known about its terms."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing

from lift import limits
from lift.chain.steps import Premise
from lift.diagnosis.goals import Part, Questions, failing_part
from lift.kernel.normal import normalize
from lift.kernel.symbols import is_temporary
from lift.lifter.bind.reading import readable
from lift.lifter.bind.reasons import is_routine
from lift.lifter.chaining import scope_at
from lift.lifter.printer.citations import QUOTED, cite
from lift.lifter.printer.expressions import text
from lift.lifter.query import axioms_of
from lift.pipeline.explaining.earlier import Earlier
from lift.smt.terms import Term, conjuncts, substitute, subterms
from lift.tables import Row
from lift.verus.contents import Contents, contents_of
from lift.verus.encoding.symbols import unwrapped
from lift.verus.encoding.types import is_typing
from lift.verus.failures import asked_in
from lift.verus.obligations import Hypothesis, Obligation, Unit, read_unit
from lift.verus.runs import Run
from lift.verus.scopes.sources import Sources


def failed_obligations(run: Run, earlier: Earlier | None) -> Iterator[Row]:
    sources, failing = Sources(run), {failure.function for failure in run.failures}
    for log in run.logs:
        asked = [q for q in asked_in([log]) if q.function in failing and (q.error or q.is_bit_vector)]
        refuted = {(query.function, query.span): query.refuted for query in asked}
        for entry in contents_of(log).entries.values() if asked else ():
            if (labels := refuted.get((entry.function, entry.span))) is not None and not entry.query.passed:
                unit = read_unit(contents := contents_of(log), entry, contents.sst)
                with closing(Questions(unit, run.z3)) as questions:
                    for obligation in questions.failing(labels):
                        row = _described(obligation, unit, contents, sources, questions)
                        axioms = axioms_of(contents, unit)
                        yield row | {
                            "earlier": earlier
                            and earlier.compare(row, obligation, sources, questions, axioms)
                        }


def _described(
    obligation: Obligation, unit: Unit, contents: Contents, sources: Sources, questions: Questions
) -> Row:
    origin, axioms = obligation.origin, axioms_of(contents, unit)
    spans = (origin.span, origin.at, unit.span) if origin else (unit.span,)
    file, line, quoted = next(filter(None, map(sources.quote, spans)), (None, None, ""))
    part = Part(obligation.encoded) if unit.prover else failing_part(obligation, questions, axioms)
    spelt_out = _speller(obligation)
    scope = scope_at(obligation, unit, contents.sst, sources, axioms)
    for quantifier, constants in part.bound:
        scope = scope.binding_like(quantifier, constants)

    def written(terms: Sequence[Term]) -> list[str]:
        return [text(expr) for term in terms if (expr := readable(spelt_out(term), scope))]

    claim = spelt_out(part.claim)
    variables = [term for term in subterms(claim) if term.op in unit.locals and not is_temporary(term)]
    related = _related(claim, variables, obligation, spelt_out)
    cited = cite((Premise(h.term, h) for h in related), {}, sources)[: limits.HYPOTHESES_SHOWN]
    mentioned = set(subterms(*(spelt_out(h.term) for h in related)))
    conditions = [c for each in part.assumed for c in conjuncts(each) if not is_typing(c)]
    return {
        "function": unit.function,
        "kind": obligation.kind,
        "message": obligation.message,
        "file": file,
        "line": line,
        "end_line": origin.span.end_line if origin and origin.span and origin.span.line == line else line,
        "exit_line": origin and origin.exit_line,
        "text": quoted[:QUOTED],
        "part": next(iter(written([part.claim])), None) if part.claim is not obligation.encoded else None,
        "for_any": written([constant for _, own in part.bound for constant in own]),
        "assuming": written(conditions),
        "hypotheses": [each._asdict() for each in sorted(cited, key=lambda each: each.line or 0)],
        "unmentioned": [_unmentioned(term, unit) for term in variables if term not in mentioned],
    }


def _speller(obligation: Obligation) -> Callable[[Term], Term]:
    """Return a function that normalizes a term, and puts in the values of temporaries and the result."""
    values: dict[Term, Term] = {}
    for hypothesis in filter(_is_naming, obligation.hypotheses):
        values[hypothesis.term.args[0]] = substitute(hypothesis.term.args[1], values)
    return lambda term: substitute(normalize(term, {}), values)


def _is_naming(hypothesis: Hypothesis) -> bool:
    """Tell whether a hypothesis only gives a value to the result, or to a variable that Verus has made up."""
    term = hypothesis.term
    is_made_up = term.op == "=" and (is_temporary(term.args[0]) or term.args[0].op.startswith("decrease%"))
    return is_made_up or (term.op == "=" and hypothesis.kind == "result")


def _related(
    claim: Term, variables: Sequence[Term], obligation: Obligation, spelt_out: Callable[[Term], Term]
) -> list[Hypothesis]:
    """Return the hypotheses that mention a variable of a claim, those first that share most with it."""
    own, shared = {unwrapped(term) for term in subterms(claim) if term.args or term in variables}, {}
    for hypothesis in obligation.hypotheses[::-1]:
        if not (_is_naming(hypothesis) or is_routine(Premise(hypothesis.term, hypothesis))):
            terms = set(subterms(spelt_out(hypothesis.term)))
            shared[hypothesis] = len(own & terms) if not terms.isdisjoint(variables) else 0
    return sorted((h for h in shared if shared[h]), key=lambda h: -shared[h])


def _unmentioned(variable: Term, unit: Unit) -> Row:
    """Name a variable of which only the type is known, and the loop whose invariant should say more."""
    local = unit.locals[variable.op]
    havocs = (
        e for e in unit.events if e.node[:2] == ["havoc", local.variable] and e.origin and e.origin.span
    )
    spans = [e.origin.span for e in havocs if e.origin and e.versions[local.variable] + 1 == local.version]
    is_loop = any(each.origin and each.origin.position == "loop" for each in unit.obligations)
    loop = spans[0] if spans else unit.span if is_loop else None
    return {"variable": local.name, "loop_line": loop and loop.line}
