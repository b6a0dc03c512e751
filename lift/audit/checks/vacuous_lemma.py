"""Lemmas that say nothing: they ensure only `true`, `x == x`, or what they require."""

from collections.abc import Iterator

from lift.audit.contracts import Contract
from lift.audit.findings import Finding, listed
from lift.smt.terms import (
    TRUE,
    Binder,
    Term,
    Variable,
    binder,
    conjuncts,
    fold,
    rebuild,
    substitute,
    variable,
)
from lift.verus.encoding.symbols import EXT_EQ, Sense, sense


def vacuous_lemma(contract: Contract) -> Iterator[Finding]:
    """A `proof fn` with no `ensures` and a body is a test, and is left alone."""
    _, function = contract.written or (None, None)
    is_a_test = not contract.ensures and not (function and function.body and not function.body.statements)
    if not contract.is_lemma or is_a_test or "Trait" in contract.signature.kind:
        return
    if len(contract.logged.sst.declaration(contract.logged.path)["enss"][1]) > len(contract.ensures):
        return  # The SMT log lacks some clause.
    given = {part for clause in contract.requires for part in conjuncts(_canonical(clause.term))}
    if all(part in given for part in conjuncts(_canonical(contract.post))):
        yield Finding(
            "warning",
            contract.place,
            "this lemma says nothing: it ensures only what it requires, or what is true by its form",
            listed("It ensures:", contract.ensures or ["nothing"]),
            "State what the caller needs, or remove the lemma and its calls.",
        )


def _canonical(term: Term) -> Term:
    """The same for formulas that differ in triggers and in the names of bound variables."""
    heights: dict[Term, int] = {}

    def simplify(part: Term, args: list[Term]) -> Term:
        if isinstance(part, Binder):
            height = fold(part, lambda t, below: max(below, default=0) + isinstance(t, Binder), heights)
            names: list[Variable] = [variable(f"{height}%{n}", v.sort) for n, v in enumerate(part.variables)]
            body = substitute(args[0], dict(zip(part.variables, names, strict=True)))
            return TRUE if part.op == "forall" and body is TRUE else binder(part.op, names, [body])
        if (part.op in ("=", "<=", ">=", "=>") and args[0] is args[1]) or (
            part.op == "=>" and args[1] is TRUE
        ):
            return TRUE
        if part.op == EXT_EQ and args[2] is args[3]:
            return TRUE
        if sense(part) is Sense.UNBOX and sense(args[0]) is Sense.BOX:
            return args[0].args[0]
        return rebuild(part, args)

    return fold(term, simplify)
