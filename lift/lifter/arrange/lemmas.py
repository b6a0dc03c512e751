"""Choose the chains that become lemmas, and name those. Two that differ only in their names are one."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import count

from lift.chain.expressions import BOUND, Expr, Form, node
from lift.chain.steps import Chain, Kind, Lemma, LemmaCall, Step, reworded, walk
from lift.lifter.arrange.budget import cited_by
from lift.lifter.bind.calls import parameters_fixed_by
from lift.lifter.bind.lemmas import Passed
from lift.lifter.bind.typing import path
from lift.lifter.outcome import LiftedQuery, Outcome, has_lemma
from lift.lifter.passes.lemma import is_readable
from lift.lifter.passes.prune import prune
from lift.lifter.printer.expressions import text
from lift.smt.terms import fold, subterms
from lift.verus.encoding.library import collection_function
from lift.verus.scopes.sources import Sources
from lift.verus.source import Function
from lift.verus.source import walk as tokens_in
from lift.verus.types import UNKNOWN

_WORDS = {"==": "equals", "=~=": "equals", "!=": "differs_from", "<=": "at_most", "<": "below"}
_WORDS |= {">=": "at_least", ">": "above", "||": "or", "<==>": "iff", "!": "not"}
_CHANGES = ("push", "update", "insert", "remove", "add")
_NAME_WORDS = 6


def share_lemmas(queries: Sequence[LiftedQuery], sources: Sources) -> list[LiftedQuery]:
    """Move into a lemma each short chain whose contract would serve in two places."""
    places, contracts = defaultdict[object, set[object]](set), dict[Outcome, object]()
    firsts, rivals = dict[object, object](), set[Outcome]()
    for query in queries:
        for outcome in (outcome for outcome in query.outcomes if outcome.alternative):
            file, function = sources.function_at(query.span)
            chain = outcome.chain if has_lemma(outcome.chain) else outcome.alternative
            if file and function and chain and is_readable(chain):
                (lemma,) = (step for step in walk(chain.steps) if isinstance(step, Lemma))
                contract = _contract(lemma, file, function)
                if firsts.setdefault(_contract(lemma, file, function, _untriggered), contract) == contract:
                    contracts[outcome] = contract
                    places[contract].add(outcome.place)
                else:
                    rivals.add(outcome)
    shared = (with_lemmas(q, lambda o: o in contracts and len(places[contracts[o]]) > 1) for q in queries)
    return [_in_place(query, rivals) for query in shared]


def _in_place(query: LiftedQuery, rivals: Container[Outcome]) -> LiftedQuery:
    """A lemma that differs from another only in a trigger is not written. Its steps stay at their place."""
    back = {o: replace(o, chain=o.alternative, alternative=o.chain) for o in query.outcomes if o in rivals}
    back = {old: new for old, new in back.items() if has_lemma(old.chain)}
    outcomes = tuple(back.get(outcome, outcome) for outcome in query.outcomes)
    return replace(query, outcomes=outcomes, is_checked=False) if back else query


def with_lemmas(query: LiftedQuery, is_wanted: Callable[[Outcome], bool]) -> LiftedQuery:
    """Move some chains of a query into lemmas. The steps that another chain cites stay in place too."""
    if not (wanted := {o.number for o in query.outcomes if has_lemma(o.alternative) and is_wanted(o)}):
        return query
    outcomes, cited = list[Outcome](), set[str]()
    there = {step.id for outcome in query.outcomes for step in walk(outcome.steps)}
    for outcome in reversed(query.outcomes):
        chain, call = outcome.chain, outcome.alternative
        if chain and call and outcome.number in wanted and cited_by(call) <= there:
            left = prune(replace(chain, closing=()), pinned=cited).steps
            outcome = replace(outcome, chain=replace(call, steps=(*left, *call.steps)), alternative=chain)
        outcomes.append(outcome)
        cited |= cited_by(outcome.chain)
    return replace(query, outcomes=tuple(outcomes[::-1]), is_checked=False)


class Lemmas:
    """The lemmas of a program so far."""

    def __init__(self, sources: Sources) -> None:
        #: By its contract, each lemma's name and its id.
        self._known: dict[object, tuple[str, str]] = {}
        self._words = cache(lambda file: {token.text for token in tokens_in(sources[file].tokens)})

    def declare(self, chain: Chain, file: str, function: Function) -> Chain:
        """Name a chain's lemma and its parameters. A call to one that is already there loses its body."""
        steps = (self._call(s, file, function) if s.kind is Kind.LEMMA else s for s in chain.steps)
        return replace(chain, steps=tuple(steps)) if has_lemma(chain) else chain

    def _call(self, call: Step, file: str, function: Function) -> Step:
        (lemma,) = call.body
        assert isinstance(call, LemmaCall) and isinstance(lemma, Lemma)
        names: dict[Expr, Expr] = {}
        arguments = []
        for parameter in (declared.args[0] for declared in lemma.parameters):
            assert isinstance(parameter.origin, Passed)
            arguments.append(parameter.origin.argument)
            words = (p.label for p in subterms(arguments[-1]) if p.form in (Form.VARIABLE, Form.PATH))
            name = "_".join("this" if word == "self" else word for word in words)
            name += "_value" if any(other.label == name for other in names.values()) else ""
            names[parameter] = node(Form.VARIABLE, parameter.type, name)
        contract, (lemma,) = _contract(lemma, file, function), reworded([lemma], names)
        assert isinstance(lemma, Lemma)
        if contract not in self._known:
            taken, stem = self._words(file).union(name for name, _ in self._known.values()), _name(lemma)
            options = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
            self._known[contract] = next(name for name in options if name not in taken), lemma.id
        (name, first), generics = self._known[contract], lemma.generics.names
        callee = path(f"{name}::<{', '.join(generics)}>" if _needs_type_arguments(lemma) else name)
        return replace(
            call,
            expr=node(Form.CALL, UNKNOWN, "", callee, *arguments),
            reason=(f"by {name}",),
            body=(replace(lemma, name=name),) if first == lemma.id else (),
            uses=tuple(use for step in walk([lemma]) for use in step.uses),
            callee=first,
        )


def _needs_type_arguments(lemma: Lemma) -> bool:
    """Whether Rust cannot infer them all from the lemma's parameters."""
    inferred = set[str]().union(*(parameters_fixed_by(declared.type) for declared in lemma.parameters))
    return not inferred.issuperset(lemma.generics.names)


def _untriggered(expr: Expr, args: Sequence[Expr]) -> Expr:
    kept = [arg for arg in args if arg.form is not Form.TRIGGER]
    return args[0] if expr.form is Form.MARKED else expr.with_args(kept)


def _contract(
    lemma: Lemma, file: str, function: Function, change: Callable[[Expr, list[Expr]], Expr] = Expr.with_args
) -> object:
    """Return what two lemmas share if they are one."""
    parameters = (declared.args[0] for declared in lemma.parameters)
    numbers = {own: node(Form.VARIABLE, own.type, str(number)) for number, own in enumerate(parameters)}
    clauses = (
        text(fold(expr, change, dict(numbers))) for expr in (lemma.expr, *lemma.contract, *lemma.parameters)
    )
    return file, function.module, lemma.generics, *clauses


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
