"""Tell when two quantifiers that were written apart, and so are two facts to Z3, read the same."""

from collections.abc import Iterable

from lift.chain.uses import Use
from lift.smt.terms import Binder, Term, app, fold, rebuild, substitute, subterms
from lift.verus.encoding.symbols import unwrapped


def restates_a_goal(instance: Use, others: Iterable[Use]) -> bool:
    """Whether an instance only shows a quantifier of the same form as its own, at that one's witness."""
    values, witnesses = list(map(shape, instance.values)), (use for use in others if use.is_witness)
    alike = (use for use in witnesses if list(map(shape, use.values)) == values)
    return not instance.is_axiom and any(form(use.quantifier) is form(instance.quantifier) for use in alike)


def shape(formula: Term) -> Term:
    """Return what two formulas share if they differ only in boxes, triggers and the names that they bind."""

    def plain(term: Term, args: list[Term]) -> Term:
        if isinstance(term, Binder):
            depth = sum(isinstance(inner, Binder) for inner in subterms(term.body))
            numbered: dict[Term, Term] = {own: app(f"{depth}%{n}") for n, own in enumerate(term.variables)}
            return app(f"{term.op}%", substitute(args[0], numbered))
        return rebuild(term, args) if term is unwrapped(term) else args[0]

    return fold(formula, plain)


def form(quantifier: Binder) -> Term:
    """Return its shape with a gap for each part that has no bound variable: `n - 1` is as good as `i`."""
    parts = subterms(quantifier.body, children=lambda term: term.args if term.free else ())
    return shape(substitute(quantifier, {term: app("gap%") for term in parts if not term.free}))
