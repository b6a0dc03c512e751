"""Write steps as Verus statements."""

from collections.abc import Callable, Sequence

from lift.chain.steps import Kind, Step
from lift.chain.triggers import candidates
from lift.render.expressions import Printer
from lift.render.notes import Note
from lift.render.reasons import fact_name, reason
from lift.render.syntax import Level, value
from lift.smt.terms import Term, conjoin, conjuncts, subterms


def write_steps(steps: Sequence[Step], printer: Printer, made: Callable[[Step, Printer], Note]) -> list[Note]:
    """`made` returns the note that stands for a step, which this fills in."""
    notes: list[Note] = []
    for step in steps:
        inner = printer.with_names({}) if step.kind in (Kind.FORALL, Kind.CASE) else printer
        code = _code(step, inner)
        note = made(step, inner)
        note.code, note.reason = code, reason(step, inner)
        note.fact = fact_name(step.use) if step.use and step.kind is Kind.FACT else None
        if step.kind not in (Kind.CALL, Kind.LEMMA):
            note.operand = value(inner.expr(step.claim)).at(Level.OR)
        if step.first_side and len(notes) and steps[len(notes) - 1] is step.first_side:
            note.first_side = notes[-1]
        note.children = write_steps(step.children, inner, made)
        notes.append(note)
    return notes


def _code(step: Step, printer: Printer) -> tuple[str, ...]:
    if step.kind is Kind.CASE:
        condition = printer.text(step.claim)
        return (f"if ({condition})" if "{" in condition else f"if {condition}",)
    if step.kind is Kind.LEMMA:
        return ()  # the call is written once the lemma has its name
    if step.kind is Kind.CALL and step.use:
        return (f"{printer.lemma_call(step.use.quantifier.qid, step.values).text};",)
    if step.kind is Kind.FORALL and step.use:
        head = f"assert forall|{printer.bind_like(step.use.quantifier, step.values)}| "
        printer.names |= {alias: printer.names[term] for alias, term in step.aliases.items()}
        head += _triggers(step, printer, [] if step.aliases else [*step.guards, step.claim])
        guards = printer.conjunction(conjuncts(conjoin(step.guards))).at(Level.OR) if step.guards else ""
        claim = value(printer.expr(step.claim)).at(Level.OR if step.aliases else Level.IFF)
        return (f"{head}{guards}", f"implies {claim} by") if guards else (head.rstrip(), f"{claim} by")
    if step.kind is Kind.CHOOSE and step.use:
        declared = printer.bind_like(step.use.quantifier, step.values)
        names = ", ".join(printer.names[term].text for term in step.values)
        pattern = names if len(step.values) == 1 else f"({names})"
        triggers = _triggers(step, printer, [step.claim])
        choice = f"let {pattern} = choose|{declared}| {triggers}{printer.text(step.claim)};"
        return choice, f"assert({printer.text(step.claim)});"
    if step.kind is Kind.TRIGGER and step.claim.op == "=" and step.claim.args[0] is step.claim.args[1]:
        return (f"let _ = {printer.text(step.claim.args[0])};",)
    return (f"assert({printer.text(step.claim)});",)


def _triggers(step: Step, printer: Printer, body: Sequence[Term]) -> str:
    """Leave the choice to Verus only if it has just one candidate, since otherwise it remarks on it."""
    found = dict.fromkeys(term for part in body for term in candidates(part, step.values))
    plain = not any(part.quantified or "%%" in repr(part) for part in body)
    terms = [term for part in body for term in subterms(part)]
    for term in found:
        # Verus avoids `a[k]` beside `a[0]`, and sees no term inside a chain such as `lo <= a[k] <= hi`.
        plain &= not any(
            other.op == term.op and other.args[:-1] == term.args[:-1] and other is not term for other in terms
        )
        plain &= not any(_is_chained(other, term) for other in terms if other.op == "and")
        plain &= not _is_chained(conjoin(step.guards), term)
    if plain and step.triggers == (tuple(found),) and len(found) == 1:
        return ""
    return printer.triggers(step.triggers, body)


def _is_chained(conjunction: Term, term: Term) -> bool:
    rising = [part for part in conjuncts(conjunction) if part.op in ("<", "<=")]
    return len(rising) > 1 and any(term in subterms(part) for part in rising)
