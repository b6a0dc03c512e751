"""What a lemma can name: its parameters, and the generics of the function that it is taken out of."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from lift.chain.expressions import Expr, Form, node
from lift.chain.steps import Generics
from lift.lifter.bind.calls import INDEXED
from lift.lifter.bind.site import Site
from lift.lifter.bind.typing import Unwritable, sized, view
from lift.smt.terms import Term, subterms
from lift.verus.obligations import Hypothesis
from lift.verus.source import Function, Node, Owner, tokenize, walk
from lift.verus.source.tokens import parameters_in
from lift.verus.types import SEQ, Type


@dataclass(frozen=True)
class Passed:
    """The `origin` of a lemma's parameter."""

    argument: Expr
    #: The variable's, unless it is only the variable's view that is passed.
    symbol: str | None = None


@dataclass(frozen=True)
class Parameters:
    """Each variable that a lemma mentions becomes a parameter, and a vector is passed as its view."""

    site: Site
    #: Those that it needs whole. Their views must stay theirs, and so are no parameters.
    whole: frozenset[str | None]

    def variable(self, symbol: str, form: str) -> Expr | None:
        written, local = self.site.variable(symbol, form), self.site.variables.get(symbol)
        if form == "view" and written is None and local:
            whole = self.site.variable(symbol, "current" if local.type.name == "&mut" else "value")
            if whole and whole.type.bare.name in INDEXED:
                written = view(whole, Type(SEQ, whole.type.bare.args[:1]))
        if written is None or (form == "view" and symbol in self.whole):
            return None
        origin = Passed(sized(written), None if form == "view" else symbol)
        return node(Form.VARIABLE, origin.argument.type, "", origin=origin)

    def flag(self, condition: Term) -> Expr | None:
        return None

    def is_taken(self, name: str) -> bool:
        return self.site.is_taken(name)


def parameters_in_use(exprs: Iterable[Expr]) -> list[Expr]:
    """In the order of their first use, integers last."""
    found = (part for part in subterms(*exprs) if isinstance(part.origin, Passed))
    return sorted(found, key=lambda parameter: parameter.type.is_integer)


def generics_of(site: Site) -> Generics:
    """Those of the function and of its `impl`, as a free function repeats them."""
    assert site.locals is not None
    source, function = site.locals.layout.source, site.locals.layout.function
    holders: list[Owner | Function] = [function.owner, function] if function.owner else [function]
    declared, bounds = list[Sequence[Node]](), list[Sequence[Node]]()
    for holder in holders:
        inside = source.text[holder.generics.start + 1 : holder.generics.end - 1] if holder.generics else ""
        declared += parameters_in(tokenize(inside)[0])
        bounds += parameters_in(source.nodes_between(*holder.where)[1:] if holder.where else ())
    tokens = [node for nodes in (*declared, *bounds) for node in walk(nodes)]
    is_in_trait = function.owner and function.owner.kind == "trait"
    if is_in_trait or any(token.kind == "lifetime" or token.text in ("const", "Self") for token in tokens):
        raise Unwritable("generics that a free function cannot repeat")
    names = tuple(nodes[0].text for nodes in declared)
    return Generics(names, tuple(map(_text, declared)), tuple(map(_text, bounds)))


def reveals_of(site: Site, hypotheses: Iterable[Hypothesis]) -> tuple[str, ...] | None:
    """The statements like `reveal(f);` behind some hypotheses. None if a lemma cannot repeat one."""
    assert site.locals is not None
    layout, found = site.locals.layout, dict[str, None]()
    for origin in (h.origin for h in hypotheses if h.origin and h.kind == "reveal"):
        offset = layout.offset(origin.span)
        statement = None if offset is None else layout.source.trail(offset)[-1][1]
        words = [token.text for token in walk(statement.nodes)] if statement else []
        if statement is None or not words[0].startswith(("reveal", "broadcast")) or "Self" in words:
            return None
        found[_text(statement.nodes).removesuffix(";") + ";"] = None
    return tuple(found)


def _text(nodes: Sequence[Node]) -> str:
    """Some tokens on one line, with a space wherever they had any."""
    pieces = []
    for before, token in zip([None, *nodes], nodes, strict=False):
        closing = {"(": ")", "[": "]", "{": "}"}.get(token.text)
        inside = _text(token.children) + closing if closing else ""
        pieces.append(" " * bool(before and before.end < token.start) + token.text + inside)
    return "".join(pieces)
