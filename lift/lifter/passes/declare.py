"""Name a lemma and its parameters. Two lemmas that differ only in those names are one."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from lift.chain.expressions import BOUND, Expr, Form, node, replaced
from lift.chain.steps import Chain, Kind, Lemma, Step, reworded, walk
from lift.lifter.bind.lemmas import Passed
from lift.lifter.bind.typing import path
from lift.lifter.pieces import MARK
from lift.lifter.printer.expressions import text
from lift.smt.terms import subterms
from lift.verus.encoding.library import collection_function
from lift.verus.scopes.layout import Layout
from lift.verus.types import UNKNOWN

_WORDS = {"==": "equals", "=~=": "equals", "!=": "differs_from", "<=": "at_most", "<": "below"}
_WORDS |= {">=": "at_least", ">": "above", "||": "or", "<==>": "iff", "!": "not"}
_CHANGES = ("push", "update", "insert", "remove", "add")
_NAME_WORDS = 6


@dataclass
class LemmaIndex:
    """The lemmas of a query. Their names are marked, as those of the whole program must yet be told apart."""

    #: The shapes of chains that are known to repeat.
    repeated: frozenset[tuple[str, ...]] = frozenset()
    #: By its module and its contract, each lemma's name and the id of the step that defines it.
    _by_contract: dict[object, tuple[str, str]] = field(default_factory=dict)

    @property
    def declared(self) -> dict[str, tuple[str, object]]:
        return {name: (first, key) for key, (name, first) in self._by_contract.items()}

    def declare(self, chain: Chain, layout: Layout) -> Chain:
        """A call to a lemma that is already there keeps its own proof of it, under that lemma's `name`."""
        steps = [self._call(step, layout) if step.kind is Kind.LEMMA else step for step in chain.steps]
        return replace(chain, steps=tuple(steps))

    def _call(self, call: Step, layout: Layout) -> Step:
        (lemma,) = call.body
        assert isinstance(lemma, Lemma)
        names: dict[Expr, Expr] = {}
        arguments = []
        for parameter in (declared.args[0] for declared in lemma.parameters):
            assert isinstance(parameter.origin, Passed)
            arguments.append(parameter.origin.argument)
            words = (p.label for p in subterms(arguments[-1]) if p.form in (Form.VARIABLE, Form.PATH))
            name = "_".join("this" if word == "self" else word for word in words)
            name += "_value" * any(other.label == name for other in names.values())
            names[parameter] = node(Form.VARIABLE, parameter.type, name)
        numbered = {p: node(Form.VARIABLE, p.type, str(number)) for number, p in enumerate(names)}
        contract = (replaced(expr, numbered) for expr in (lemma.expr, *lemma.contract, *lemma.parameters))
        key = (layout.file, layout.function.module, lemma.generics, *map(text, contract))
        (lemma,) = reworded([lemma], names)
        assert isinstance(lemma, Lemma)
        name, first = self._by_contract.setdefault(
            key, (f"{_name(lemma)}{MARK}{len(self._by_contract)}", lemma.id)
        )
        callee = path(name + f"::<{', '.join(lemma.generics.names)}>" * bool(lemma.generics.names))
        lemma = replace(lemma, name=name, defined_by=first)
        expr = node(Form.CALL, UNKNOWN, "", callee, *arguments)
        return replace(call, expr=expr, reason=(f"by {name}",), body=(lemma,))


def _name(lemma: Lemma) -> str:
    """From the words of the claim: `lemma_out_equals_xs_subrange_after_push`."""
    claim, is_general = lemma.expr, lemma.expr.form is Form.BINDER
    while claim.form is Form.BINDER or (is_general and claim.label == "==>"):
        claim = claim.args[-1]
    words = ["each"] * is_general + list(_words(claim))
    if is_general and claim.args and claim.args[-1].label.isdecimal():  # a numeral tells, as in `a[k] == 0`
        words.append(claim.args[-1].label)
    if len(words) == 4 and words[1] == words[3]:
        relation = {"differs_from": "distinct", "equals": "equal"}.get(words[2], "ordered")
        words = [words[1], "pairwise", relation]
    stated = subterms(*lemma.requires, *(step.claim for step in walk(lemma.body)))
    changes = set(map(collection_function, stated)) if set(words).isdisjoint(_CHANGES) else set()
    words = list(dict.fromkeys(words))[:_NAME_WORDS]
    while words[-1:] and words[-1] in _WORDS.values():
        words.pop()
    return "_".join(["lemma", *words, *[f"after_{name}" for name in _CHANGES if name in changes][:1]]).lower()


def _words(expr: Expr) -> Iterator[str]:
    """The names and operators that a reader sees, less integers, indices, types and closures."""
    if expr.form is Form.VARIABLE and expr.origin != BOUND and not expr.type.is_integer:
        yield expr.label
    elif expr.form is Form.PATH:
        yield from [word for word in expr.label.split("::") if word.isidentifier()][-1:]
    elif expr.form is Form.PREFIX and expr.label in _WORDS:
        yield _WORDS[expr.label]
    told = () if expr.form is Form.BINDER else expr.args[: 1 if expr.form is Form.INDEX else None]
    for index, arg in enumerate(told):
        if index and expr.form is Form.INFIX and expr.label in _WORDS:
            yield _WORDS[expr.label]
        yield from _words(arg)
        name = expr.label.lstrip(".").partition("::")[0]
        if not index and expr.form in (Form.METHOD, Form.POSTFIX, Form.IS) and name.isidentifier():
            yield name
