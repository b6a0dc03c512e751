"""Quantifiers as expressions, with triggers that meet the rules of Verus's `vir/src/triggers.rs`."""

from collections.abc import Iterator, Sequence

from lift.chain.expressions import LEVELS, Expr, Form, Level, is_closed, node
from lift.smt.terms import subterms
from lift.verus.types import BOOL, INT, Type

Trigger = tuple[Expr, ...]

_APPLICATIONS = (Form.CALL, Form.METHOD, Form.INDEX, Form.POSTFIX, Form.IS)
_NOT_IN_TRIGGERS = (Form.IF, Form.BINDER, Form.CHAIN, Form.ARRAY)


def is_legal(term: Expr, may_name: bool = False) -> bool:
    """Whether it is a call, a field or arithmetic, with no logic, closure or array literal left inside."""
    while (term.form, term.label) == (Form.PREFIX, "*"):
        term = term.args[0]
    # The `@` of a `Ghost` and the call of a constructor leave no function behind, and have no origin.
    is_call = term.form in _APPLICATIONS and bool(term.origin)
    is_operation = is_call or term.form in (Form.INFIX, Form.INDEX, Form.IS)
    parts = subterms(term, children=lambda part: () if may_name and needs_name(part) else part.args)
    return is_operation and not any(map(_is_barred, parts))


def needs_name(part: Expr) -> bool:
    """Whether it is like `s.map_values(|x| x + 1)`, which a trigger can hold once a `let` has named it."""
    is_call = part.form in (Form.CALL, Form.METHOD) and isinstance(part.origin, str)
    return is_call and any(map(_is_barred, part.args)) and is_closed(part)


def _is_barred(part: Expr) -> bool:
    if part.form is Form.INFIX:
        return LEVELS[part.label] <= Level.COMPARE and "~" not in part.label
    return part.form in _NOT_IN_TRIGGERS or (part.label, part.type) == ("!", BOOL)


def covers(trigger: Trigger, variables: Sequence[Expr], may_name: bool = False) -> bool:
    return all(is_legal(term, may_name) for term in trigger) and set(variables) <= set(subterms(*trigger))


def candidates(body: Expr, variables: Sequence[Expr]) -> Iterator[Expr]:
    """The applications to the variables that Verus might choose by itself, innermost first."""
    about, clean = set(variables), set(variables)
    for part in subterms(body, children=_outside_binders):
        if not about.isdisjoint(part.args):
            about.add(part)
            if part.form is not Form.INFIX and clean.issuperset(about.intersection(part.args)):
                clean.add(part)
                if part.form in _APPLICATIONS and is_legal(part):
                    yield part


def improvised(body: Expr, variables: Sequence[Expr]) -> Trigger | None:
    """A trigger from the body alone: one term for all the variables, or else one for each."""
    found = list(candidates(body, variables))
    each = tuple(dict.fromkeys(t for v in variables for t in [t for t in found if v in subterms(t)][:1]))
    return next((trigger for trigger in (*zip(found), each) if covers(trigger, variables)), None)


def quantifier(
    keyword: str, declared: Sequence[Expr], triggers: Sequence[Trigger], body: Expr, type_: Type = BOOL
) -> Expr:
    """One trigger is marked where it stands. Several, or one that is not in the body, go ahead of it."""
    marked: Expr | None = body
    for term in triggers[0] if len(triggers) == 1 else ():
        marked = marked and _marked(marked, term)
    if marked and len(triggers) < 2:
        return node(Form.BINDER, type_, keyword, *declared, marked)
    ahead = (node(Form.TRIGGER, BOOL, "", *trigger) for trigger in triggers)
    return node(Form.BINDER, type_, keyword, *declared, *ahead, body)


def goes_without_saying(triggers: Sequence[Trigger], body: Expr, variables: Sequence[Expr]) -> bool:
    """Whether Verus has just this trigger to choose, since otherwise it remarks on its choice."""
    found, parts = list(candidates(body, variables)), list(subterms(body))
    if len(found) != 1 or list(triggers) != [(found[0],)] or any(part.form is Form.BINDER for part in parts):
        return False
    if any(map(_is_passed_over, subterms(found[0]))):
        return False
    # It avoids `a[k]` beside `a[0]`, and sees no term inside a chain such as `lo <= a[k] <= hi`.
    shapes = [(part.form, part.label, part.args[:-1]) for part in (*found, *parts)]
    is_chained = any(part.form is Form.CHAIN and found[0] in subterms(part) for part in parts)
    return shapes.count(shapes[0]) == 2 and not is_chained


def _is_passed_over(part: Expr) -> bool:
    """Verus chooses no term that holds arithmetic, a narrowing cast, or a call to a closure."""
    is_closure_call = part.form is Form.CALL and part.args[0].form is not Form.PATH
    return is_closure_call or part.form is Form.INFIX or (part.form is Form.CAST and part.type != INT)


def _outside_binders(expr: Expr) -> Sequence[Expr]:
    return () if expr.form in (Form.BINDER, Form.MARKED) else expr.args


def _marked(expr: Expr, term: Expr) -> Expr | None:
    if expr is term:
        return node(Form.MARKED, term.type, "", term)
    for index, arg in enumerate(_outside_binders(expr)):
        if term in subterms(arg, children=_outside_binders):
            return expr.with_args([*expr.args[:index], _marked(arg, term) or arg, *expr.args[index + 1 :]])
    return None
