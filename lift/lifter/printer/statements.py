"""Steps as notes: their statements as text, with their premises and verdicts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from lift.chain.expressions import Expr, Form, Level, literal
from lift.chain.steps import (
    Assert,
    Case,
    Choose,
    Cited,
    Forall,
    Kind,
    Lemma,
    LemmaCall,
    Premise,
    Snapshot,
    Split,
    Step,
    only_mentions,
    walk,
)
from lift.kernel.checker import Verdict
from lift.lifter.bind.site import Saved
from lift.lifter.printer.citations import Quote, cite
from lift.lifter.printer.expressions import binder_head, text
from lift.lifter.printer.notes import Note
from lift.smt.terms import TRUE, subterms
from lift.verus.encoding.quantifiers import written_in

_SIGNATURE_WIDTH = 100


@dataclass
class Printer:
    """Serves one query."""

    quote: Quote
    notes: dict[str, Note] = field(default_factory=dict)
    #: The notes that declare snapshots and abbreviations, by their variables.
    declared: dict[Expr, Note] = field(default_factory=dict)

    def print(
        self, steps: Sequence[Step], verdicts: Mapping[str, Verdict], chosen: Mapping[Expr, Note]
    ) -> Iterator[Note]:
        """A lemma's definition comes ahead of the first call to it."""
        for step in steps:
            if isinstance(step, Split):
                cases = list(self.print(step.body, verdicts, chosen))
                if len(step.body) == 2:
                    cases[1].first_side = cases[0]
                yield from cases
            elif isinstance(step, Case) and step.expr is literal(True):
                yield from self.print(step.body, verdicts, chosen)
            elif not isinstance(step, Lemma) or step.defined_by == step.id:
                inner = list(self.print(step.body, verdicts, chosen))
                note = self._note(step, inner * (step.kind is not Kind.LEMMA), verdicts, chosen)
                if step.kind is Kind.LEMMA and isinstance(lemma := step.body[0], Lemma):
                    note.needs.append(self.notes[lemma.defined_by])
                    yield from inner
                elif isinstance(step, Choose):
                    chosen = {**chosen, **dict.fromkeys(_variables(step.expr), note)}
                yield note

    def _note(
        self, step: Step, children: list[Note], verdicts: Mapping[str, Verdict], chosen: Mapping[Expr, Note]
    ) -> Note:
        inside = walk([step]) if step.kind in (Kind.CASE, Kind.LEMMA) else [step]
        claims = [c for c in children if isinstance(step, Case) and c.kind not in (Kind.CASE, Kind.FORALL)]
        premises = [*step.premises, *(Premise(TRUE, Cited(claim.id)) for claim in claims)]
        declarations = (chosen.get(part) or self.declared.get(part) for part in subterms(step.expr))
        note = self.notes[step.id] = Note(
            step.id,
            step.kind.value,
            _code(step),
            "".join(part if isinstance(part, str) else text(part) for part in step.reason),
            children,
            operand=text(_unmarked(_body(step.expr)) if isinstance(step, Forall) else step.expr, Level.OR),
            fact=written_in(step.uses[0].quantifier.qid) if step.kind is Kind.FACT else None,
            premises=cite(premises, self.notes, self.quote),
            proof_nodes=tuple(dict.fromkeys(node for s in inside for use in s.uses for node in use.nodes)),
            certificate=verdicts[step.id].outcome if step.id in verdicts else None,
            needs=list(filter(None, declarations)),
        )
        if isinstance(step, Snapshot):
            self.declared[step.variable] = note
        return note


def _code(step: Step) -> tuple[str, ...]:
    expr = step.expr
    if isinstance(step, Lemma):
        return _contract(step)
    if isinstance(step, Snapshot):
        saved = step.variable.origin if isinstance(step.variable.origin, Saved) else None
        if saved and saved.is_iterator:
            return (text(step.variable) + (" =>" if saved.statement.blocks[-1].spec else ":"),)
        if saved and saved.is_result:
            return (f"let mut {text(step.variable)};",)
        is_flag = saved and saved.branch
        return (f"let {'mut ' * bool(is_flag)}{text(step.variable)} = {text(expr)};",)
    if isinstance(step, Forall):
        head, body = f"assert {binder_head(expr, list(map(text, expr.args[:-1])))}", expr.args[-1]
        if body.label == "implies":
            return f"{head} {text(body.args[0], Level.OR)}", f"implies {text(body.args[1], Level.IFF)} by"
        return head, f"{text(body, Level.OR)} by"
    if isinstance(step, Choose):
        names = ", ".join(map(text, _variables(expr)))
        pattern = names if len(step.values) == 1 else f"({names})"
        return f"let {pattern} = {text(expr)};", f"assert({text(_unmarked(expr.args[-1]))});"
    if isinstance(step, Case):
        has_braces = any(part.form in (Form.IF, Form.STRUCT) for part in subterms(expr))
        return (f"if ({text(expr)})" if has_braces else f"if {text(expr)}",)
    if isinstance(step, LemmaCall):
        return (f"{text(expr)};",)
    if isinstance(step, Assert) and step.is_nonlinear:
        return (f"assert({text(expr)}) by (nonlinear_arith);",)
    return (f"let _ = {text(expr)};" if only_mentions(step) else f"assert({text(expr)});",)


def _contract(lemma: Lemma) -> tuple[str, ...]:
    """Each tab is a level of indentation."""
    generics, parameters = lemma.generics, list(map(text, lemma.parameters))
    head = f"proof fn {lemma.name}" + f"<{', '.join(generics.declared)}>" * bool(generics.declared)
    where = f" where {', '.join(generics.bounds)}" * bool(generics.bounds)
    lines = [f"{head}({', '.join(parameters)}){where}"]
    if len(lines[0]) > _SIGNATURE_WIDTH:
        lines = [f"{head}(", *(f"\t{parameter}," for parameter in parameters), f"){where}"]
    for keyword, clauses in (("requires", lemma.contract), ("ensures", [lemma.expr])):
        lines += [f"\t{keyword}", *(f"\t\t{text(clause)}," for clause in clauses)] if clauses else []
    return *lines, *["{"] * bool(lemma.reveals), *(f"\t{statement}" for statement in lemma.reveals)


def _variables(binder: Expr) -> list[Expr]:
    return [arg.args[0] for arg in binder.args if arg.form is Form.NAMED]


def _body(binder: Expr) -> Expr:
    return binder.args[-1].args[1] if binder.args[-1].label == "implies" else binder.args[-1]


def _unmarked(expr: Expr) -> Expr:
    """A quantifier's body without the marks of its trigger. Those of the quantifiers inside stay."""
    if expr.form is Form.MARKED:
        return expr.args[0]
    return expr if expr.form is Form.BINDER else expr.with_args(list(map(_unmarked, expr.args)))
