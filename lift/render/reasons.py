"""The short comment that says why a step holds."""

import re
from contextlib import suppress

from lift.chain.steps import Kind, Premise, Step
from lift.chain.uses import Use
from lift.render.expressions import Printer
from lift.render.syntax import Unsayable
from lift.smt.terms import Term, conjuncts
from lift.verus.encoding import Role, function_path, is_typing, unwrapped
from lift.verus.obligations import Hypothesis

_HYPOTHESES = {
    "requires": "precondition",
    "invariant": "loop invariant",
    "assertion": "earlier assertion",
    "condition": "branch condition",
    "assume": "assumption",
}

# vstd renames its lemmas, so they are known by their trigger: the function that it applies, and the one that
# makes its first argument. A pair has one phrase, or one for "the same index or key" and one for the others.
_LAWS: dict[tuple[str, str], str | tuple[str, str]] = {
    ("len", "empty"): "an empty collection has no elements",
    ("len", "push"): "push adds one element",
    ("index", "push"): ("the pushed element is last", "push keeps earlier elements"),
    ("len", "update"): "an update keeps the length",
    ("index", "update"): ("the updated element has the new value", "an update keeps the other elements"),
    ("len", "subrange"): "length of a subrange",
    ("index", "subrange"): "element of a subrange",
    ("len", "add"): "concatenation adds the lengths",
    ("index", "add"): "element of a concatenation",
    ("len", "new"): "length of Seq::new",
    ("index", "new"): "element of Seq::new",
    ("len", "filter"): "filter adds no elements",
    ("index", "filter"): "filter keeps only elements that pass",
    ("contains", "empty"): "an empty collection contains nothing",
    ("contains", "insert"): ("the inserted element is a member", "insert keeps the other members"),
    ("contains", "remove"): ("the removed element is no member", "remove keeps the other members"),
    ("contains", "union"): "membership in a union",
    ("contains", "intersect"): "membership in an intersection",
    ("contains", "difference"): "membership in a difference",
    ("len", "insert"): "size after insert",
    ("len", "remove"): "size after remove",
    ("index", "insert"): ("the inserted key has the new value", "insert keeps the other keys"),
    ("index", "remove"): "remove keeps the other keys",
    ("dom", "insert"): "insert adds its key to the domain",
    ("dom", "remove"): "remove takes its key from the domain",
    ("dom", "empty"): "the empty map has no keys",
}
_TRANSPARENT = ("to_iset",)
_SHORT = 35


def reason(step: Step, printer: Printer) -> str:
    use = step.use
    if step.kind is Kind.ARITHMETIC:
        *first, last = dict.fromkeys(_premise(premise, printer) for premise in step.because)
        return f"from {', '.join(first)} and {last}" if first else f"from {last}"
    if step.kind is Kind.CASE:
        return "case split"
    if use is None:
        return step.kind.value
    if step.kind is Kind.FORALL:
        return f"for arbitrary {_values(step, printer)}"
    if step.kind is Kind.CHOOSE:
        return f"exists by {statement_name(use)}"
    if step.kind is Kind.WITNESS:
        what = "witness" if use.quantifier.op == "exists" else "counterexample"
        return f"{_values(step, printer)} is a {what}"
    if step.kind is Kind.CONCLUSION:
        return "equal in every part" if use.head and use.head.op == "ext_eq" else statement_name(use)
    if step.kind is Kind.TRIGGER:
        return f"to apply {statement_name(use) if not use.is_axiom else fact_name(use)}"
    if use.is_axiom:
        return statement_name(use)
    at = _values(step, printer)
    return f"{statement_name(use)} at {at}" if at and len(at) < _SHORT else statement_name(use)


def _premise(premise: Premise, printer: Printer) -> str:
    """Quote a short condition. Invariants and steps are only named: a task may ask for them."""
    source = premise.source
    if not isinstance(source, Hypothesis):
        return "the steps above"
    if source.kind in ("requires", "condition"):
        with suppress(Unsayable):
            if len(text := printer.text(premise.formula)) <= _SHORT:
                return text
    return f"the {_HYPOTHESES.get(source.kind, 'code')}"


def statement_name(use: Use) -> str:
    """What a reader calls the quantifier that a use is of."""
    if use.chosen:
        return "the chosen value meets its condition"
    if not use.is_axiom:
        source = use.source
        if isinstance(source, Hypothesis):
            return _HYPOTHESES.get(source.kind, "hypothesis")
        return "the goal's hypothesis" if source is None else statement_name(source)
    if use.role is Role.FACT:
        return _law(use) or fact_name(use)
    head = use.head.op if use.head else ""
    if head.startswith("%%apply%%"):
        return "the body of the closure"
    part = {"ens%": "postcondition", "req%": "precondition"}.get(head[:4], "definition")
    return f"{part} of {_function(head)}"


def fact_name(use: Use) -> str:
    """The name of the function or lemma that a quantifier is written in."""
    return re.sub(r"_\d+$", "", use.quantifier.qid).rpartition("__")[2]


def _function(symbol: str) -> str:
    return "=~=" if symbol == "ext_eq" else function_path(symbol).rpartition("::")[2]


def _subject(term: Term) -> Term:
    """The first argument of a call that is not a type."""
    values = [arg for arg in term.args if arg.op[-1:] != "&" and not arg.op.endswith("&.")]
    inner = unwrapped(values[0]) if values else term
    return _subject(inner) if inner is not term and _function(inner.op) in _TRANSPARENT else inner


def _law(use: Use) -> str | None:
    for trigger in use.quantifier.patterns:
        subject = _subject(trigger[0])
        if len(trigger) == 2 and _function(subject.op) == _function(trigger[1].op) == "subrange":
            return "two subranges with one start agree"
        phrase = _LAWS.get((_function(trigger[0].op), _function(subject.op)))
        if isinstance(phrase, tuple):
            equated = any(guard.op == "=" and not is_typing(guard) for guard in use.guards)
            return phrase[0] if equated or trigger[0].args[-1] in subject.args else phrase[1]
        if phrase and len(conjuncts(use.conclusion)) == 1:
            return phrase
    return None


def _values(step: Step, printer: Printer) -> str:
    assert step.use is not None
    try:
        shown = (value for value in step.values if printer.sorts.of(value) not in ("Dcr", "Type", "Fuel"))
        return ", ".join(map(printer.text, shown))
    except Unsayable:
        return ""
