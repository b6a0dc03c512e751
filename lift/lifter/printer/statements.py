"""A step as text: its statement, its formula and its reason."""

from lift.chain.expressions import Expr, Form, Level, node
from lift.chain.steps import (
    Assert,
    Assignment,
    Case,
    Choose,
    Forall,
    Lemma,
    LemmaCall,
    Snapshot,
    Step,
    only_mentions,
)
from lift.lifter.bind.site import Saved
from lift.lifter.printer.expressions import binder_head, text
from lift.smt.terms import subterms

_SIGNATURE_WIDTH = 100


def text_of(step: Step) -> str:
    return " ".join(line.strip() for line in code_of(step))


def reason_of(step: Step) -> str:
    return "".join(part if isinstance(part, str) else text(part) for part in step.reason)


def operand_of(step: Step) -> str:
    """Return the asserted formula or the case's condition, in parentheses if `==>` needs them."""
    return text(step.expr, Level.OR)


def code_of(step: Step) -> tuple[str, ...]:
    """Return a step's statement; for one with a body, up to its brace. A `choose` has two lines."""
    expr = step.expr
    if isinstance(step, Assignment):
        statement = f"{text(step.variable)} = {text(expr)};"
        return (f"proof {{ {statement} }}" if step.in_code else statement,)
    if isinstance(step, Lemma):
        return _contract(step)
    if isinstance(step, Snapshot):
        saved = step.variable.origin if isinstance(step.variable.origin, Saved) else None
        if saved and saved.is_header and not saved.statement.body:
            return (f"update {text(step.variable)} -> _next;",)
        if saved and saved.is_header:
            return (text(step.variable) + (" =>" if saved.statement.blocks[-1].spec else ":"),)
        if saved and saved.is_result:
            return (f"let mut {text(step.variable)};",)
        keyword = "let mut" if saved and saved.branch else "let"
        return (f"{keyword} {text(step.variable)} = {text(expr)};",)
    if isinstance(step, Forall) and step.is_plain:
        body = expr.args[-1]
        body = node(Form.INFIX, body.type, "==>", *body.args) if body.label == "implies" else body
        return (f"assert({text(expr.with_args([*expr.args[:-1], body]))});",)
    if isinstance(step, Forall):
        head, body = f"assert {binder_head(expr, list(map(text, expr.args[:-1])))}", expr.args[-1]
        if body.label == "implies":
            return f"{head} {text(body.args[0], Level.OR)}", f"implies {text(body.args[1], Level.IFF)} by"
        return head, f"{text(body, Level.OR)} by"
    if isinstance(step, Choose):
        names = ", ".join(map(text, variables_of(expr)))
        pattern = names if len(step.values) == 1 else f"({names})"
        return f"let {pattern} = {text(expr)};", f"assert({text(_unmarked(expr.args[-1]))});"
    if isinstance(step, Case):
        has_braces = any(part.form in (Form.IF, Form.STRUCT) for part in subterms(expr))
        return (f"if ({text(expr)})" if has_braces else f"if {text(expr)}",)
    if isinstance(step, LemmaCall):
        return (f"{text(expr)};",)
    if isinstance(step, Assert) and step.prover:
        return (f"assert({text(expr)}) by ({step.prover});",)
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


def variables_of(binder: Expr) -> list[Expr]:
    return [arg.args[0] for arg in binder.args if arg.form is Form.NAMED]


def _unmarked(expr: Expr) -> Expr:
    """A quantifier's body without the marks of its trigger. Those of the quantifiers inside stay."""
    if expr.form is Form.MARKED:
        return expr.args[0]
    return expr if expr.form is Form.BINDER else expr.with_args(list(map(_unmarked, expr.args)))
