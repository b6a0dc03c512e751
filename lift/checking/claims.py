"""What a query states, in words that are the same for every proof of the same code.

Temporaries and ghost `let`s give way to their values. A variable of the code goes by its name, the result of
a call by its order, a bound variable by its depth, and a closure or another ghost variable by its definition.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from lift.cache import digest
from lift.kernel.goals import Goals
from lift.kernel.paths import Assumption
from lift.kernel.symbols import closure_defined, is_temporary
from lift.smt import terms
from lift.smt.sorts import Sorts
from lift.smt.terms import Binder, Term, app, conjoin, conjuncts, fold, implies, rebuild, spell, subterms
from lift.verus.air import Event
from lift.verus.align import Origin
from lift.verus.encoding.quantifiers import contract_qid, is_query_local
from lift.verus.encoding.statements import is_bookkeeping
from lift.verus.encoding.symbols import EXT_EQ, HAS_TYPE, Sense, decode
from lift.verus.obligations import Local, Unit

#: In our name of a constant: what precedes its sort, and what marks a ghost variable or a call's result.
OF_SORT, GHOST, RESULT = "^", "ghost%", "result%"
_DEFINITIONS = ("assignment", "merge", "result")
#: The assumptions that hold wherever they are reached. Any other is a condition of all that follows it.
_FACTS = (*_DEFINITIONS, "assertion", "invariant", "call", "typing", "reveal")
_TURNED = {">": "<", ">=": "<="}


class Part(NamedTuple):
    """A formula under some conditions, inside `depth` quantifiers that have been opened."""

    conditions: tuple[Term, ...] = ()
    term: Term = terms.TRUE
    depth: int = 0

    @property
    def formula(self) -> Term:
        return implies(conjoin(self.conditions), self.term)

    def under(self, condition: Term) -> "Part":
        return self._replace(conditions=(*self.conditions, *conjuncts(condition)))

    def opened(self) -> Iterator["Part"]:
        """Yield its conjuncts, with their premises among the conditions and constants for their variables."""
        for term in conjuncts(self.term):
            if term.op == "=>":
                yield from self.under(term.args[0])._replace(term=term.args[1]).opened()
            elif isinstance(term, Binder) and term.op == "forall":
                values = [_bound(self.depth + n, each.sort) for n, each in enumerate(term.variables)]
                yield from Part(self.conditions, term.at(values)[0], self.depth + len(values)).opened()
            else:
                yield self._replace(term=term)


class Claim(NamedTuple):
    """An obligation or an assumption. What holds from the start of the query has no `event`."""

    event: Event | None
    origin: Origin
    whole: Part
    parts: tuple[Part, ...]


def origin_of(event: Event | None) -> Origin:
    return (event and event.origin) or Origin("check", None, None)


class Queries(NamedTuple):
    """The queries of a function, the claims of those that have any, and its test for executable code."""

    name: tuple[str, str]
    units: Mapping[Unit, Goals]
    claims: Mapping[int | None, "Claims"]
    is_executable: Callable[[Origin | None], bool]


class Claims:
    def __init__(self, function: Queries, unit: Unit) -> None:
        self.function, self.unit, self._goals = function, unit, function.units[unit]
        self.sorts = Sorts(unit.query.commands)
        self._memo, self._mirrored, self._depths = dict[Term, Term](), dict[Term, Term](), dict[Term, int]()
        #: The query's own name of each closure, `choose` and array literal, by ours.
        self.closures: dict[str, str] = {}
        #: Our name of each closure and ghost variable. Inside its own definition, that is only a prefix.
        self._defined: dict[str, str] = {}
        self._steps = list(zip(map(origin_of, unit.assumed), self._goals.paths.assumed, strict=False))

    @cached_property
    def all(self) -> list[Claim]:
        return [*(self._claim(None, term, Part()) for term in self._goals.start), *self.by_event.values()]

    @cached_property
    def by_event(self) -> dict[Event, Claim]:
        events = {obligation.label: obligation.event for obligation in self.unit.obligations}
        stated, scopes = dict[Event, Claim](), dict[Assumption, Part]()
        for goal in self._goals.paths.goals if self.unit.events else ():
            scope = Part()
            for step in (step for step in goal.path if step.index >= 0):  # Any other sums up several ways.
                scope = scopes[step] = scopes.get(step) or self._after(step, scope, stated)
            if event := events[goal.label]:
                stated[event] = self._claim(event, goal.term, scope)
        return stated

    def wording(self, part: Part) -> tuple[frozenset[Term], Term]:
        """Return a key that is the same for parts which differ only in the order of sides or conditions."""

        def mirrored(term: Term, args: list[Term]) -> Term:
            if term.op in ("=", EXT_EQ):
                args[-2:] = sorted(args[-2:], key=id)
            return app(_TURNED[term.op], *reversed(args)) if term.op in _TURNED else rebuild(term, args)

        *conditions, term = (fold(each, mirrored, self._mirrored) for each in (*part.conditions, part.term))
        return frozenset(conditions), term

    def _after(self, step: Assumption, scope: Part, stated: dict[Event, Claim]) -> Part:
        """Note an assumption that is a fact, or add one that is not to the conditions."""
        event, first = self.unit.assumed[step.index], next(iter(step.term.args), step.term)
        local = self.unit.locals.get(first.op) if step.term.op == HAS_TYPE else None
        if local and local.kind == "AssertByVar" and first not in self._depths:
            self._depths[first], scope = scope.depth, scope._replace(depth=scope.depth + 1)
        elif origin_of(event).kind in _FACTS or is_bookkeeping(event.node[1]):
            if event not in stated and not (step.term.op == "=" and first in self._values):
                inside = scope.under(self._term(conjoin(step.conditions)))
                stated[event] = self._claim(event, step.term, inside)
            return scope
        return scope.under(self._term(step.formula))

    def _claim(self, event: Event | None, term: Term, scope: Part) -> Claim:
        """A lemma's call stands for what it ensures, which another proof may get in another way."""
        if event and decode(term.op).sense is Sense.ENSURES and not self.function.is_executable(event.origin):
            qid = contract_qid(term.op)
            for axiom in (command.term for command in self.unit.query.commands if qid in command.text):
                if isinstance(axiom, Binder) and axiom.qid == qid:
                    term = axiom.at(term.args)[0].args[1]
        whole = scope._replace(term=self._term(term))
        return Claim(event, origin_of(event), whole, tuple(whole.opened()))

    @cached_property
    def _values(self) -> dict[Term, Term]:
        """The temporaries and ghost variables that are given a value just once."""
        sides = [(at, t.args) for at, t in self._steps if t.op == "=" and at.kind in _DEFINITIONS]
        times = Counter(name for _, (name, _) in sides if not name.args)
        hidden = (own for at, own in sides if is_temporary(own[0]) or not self.function.is_executable(at))
        return {name: value for name, value in hidden if times[name] == 1}

    def _term(self, term: Term, memo: dict[Term, Term] | None = None) -> Term:
        values, memo = self._values, self._memo if memo is None else memo
        return fold(term, self._renamed, memo, lambda t: (values[t],) if t in values else t.args)

    def _renamed(self, term: Term, args: list[Term]) -> Term:
        if term in self._values:
            return args[0]
        if term in self._depths:
            return _bound(self._depths[term], self.sorts.of(term))
        if (local := self.unit.locals.get(term.op)) and not term.free:
            name = f"code%{own}" if (own := self.names.get(local.variable)) else self._ghost(local)
            return app(f"{name}@{local.version or 0}{OF_SORT}{self.sorts.of(term)}")
        return self._anonymous(term, args)

    def _anonymous(self, term: Term, args: list[Term]) -> Term:
        """Rebuild a term without a closure's number, or without a quantifier's triggers and names."""
        if isinstance(term, Binder):
            depth = sum(isinstance(part, Binder) for part in subterms(args[0])) if args[0].quantified else 0
            new = [terms.variable(f"bound%{depth}%{n}", each.sort) for n, each in enumerate(term.variables)]
            body = terms.bind(args[:1], dict(zip(term.variables, new, strict=True)))
            return terms.binder(term.op, new, body)
        if not is_query_local(term.op) or decode(term.op).sense is Sense.VARIABLE:
            return rebuild(term, args)
        if term.op not in self._defined:
            self._defined[term.op] = "closure%"
            commands = (command for command in self.unit.query.commands if term.op in command.text)
            axioms = [fold(c.term, self._anonymous) for c in commands if closure_defined(c) == term.op]
            self._defined[term.op] += digest(repr((self.sorts.rank(term.op), axioms)))[:16]
            self.closures[self._defined[term.op]] = term.op
        return app(self._defined[term.op], *args)

    def _ghost(self, local: Local) -> str:
        """Name a ghost variable by what first defines it, so that it can be renamed and not redefined."""
        if local.variable not in self._defined:
            self._defined[local.variable] = GHOST
            firsts = (own._first_use(local.variable) for own in self.function.claims.values())
            first = min(filter(None, firsts), default=((), ""))[1]
            events = (event for unit in self.function.units for event in unit.events)
            is_updated = sum(list(event.node[:2]) == ["assign", local.variable] for event in events) > 1
            name = GHOST + digest([first, is_updated and local.name])[:16]
            self._defined[local.variable] = name + f"%{sum(name in own for own in self._defined.values())}"
        return self._defined[local.variable]

    def _first_use(self, variable: str) -> tuple[tuple[int, ...], str] | None:
        """Return the place and the wording of the first assignment or call that has a variable."""
        for origin, term in self._steps:
            known = (self.unit.locals[t.op].variable for t in subterms(term) if t.op in self.unit.locals)
            if origin.span and origin.kind in ("assignment", "call") and variable in known:
                return origin.span[1:3], fold(self._term(term, {}), lambda t, args: digest(spell(t, args)))
        return None

    @cached_property
    def names(self) -> dict[str, str]:
        """Our name for each variable of the executable code. Verus's depends on the ghost ones before it."""
        found, counts = dict[str, str](), Counter[str]()
        for unit, goals in self.function.units.items():
            steps = zip(map(origin_of, unit.assumed), goals.paths.assumed, strict=False)
            code = (step for step in steps if step[0].kind in ("assignment", "call", "condition"))
            for term in subterms(*(term for origin, term in code if self.function.is_executable(origin))):
                local, is_named = unit.locals.get(term.op), not is_temporary(term)
                needs_name = is_named or (unit is self.unit and term not in self._values)
                if local and local.variable not in found and needs_name:
                    counts[name := local.name if is_named else RESULT] += 1
                    found[local.variable] = f"{name}%{counts[name]}"
        given = (local for local in self.unit.locals.values() if local.kind in ("Param", "Return"))
        return found | {local.variable: f"{local.name}%{local.kind}" for local in given}


def _bound(depth: int, sort: str) -> Term:
    return app(f"bound%{depth}{OF_SORT}{sort}")
