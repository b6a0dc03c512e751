"""Give the expansions of a macro one set of steps, with its variables where theirs differ."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product

from lift.chain.expressions import BOUND, Expr, Form, node
from lift.chain.steps import Chain, Step, walk
from lift.lifter.arrange.arms import in_arms
from lift.lifter.arrange.budget import NO_LEAP, cited_by
from lift.lifter.bind.typing import path
from lift.lifter.outcome import LiftedQuery, Outcome
from lift.lifter.printer.expressions import text
from lift.verus.literals import EXTREMES
from lift.verus.scopes.sources import Sources
from lift.verus.source.macros import Variable, variables_of
from lift.verus.source.model import Function
from lift.verus.source.tokens import Node
from lift.verus.types import Type

DIFFERENT = "the expansions of its macro need different steps"

_WORD = re.compile(r"(\w+)")
_NUMERAL = re.compile(r"(-?\d[\d_]*|0x[\da-fA-F_]+?)([iu](?:\d+|size)|int|nat)?")
_VALUES = {name: str(value) for value, name in EXTREMES.items()}


class _Different(Exception):
    """Some steps differ in more than the arguments of their macro."""


def share_steps(queries: Sequence[LiftedQuery], sources: Sources) -> list[LiftedQuery]:
    """Return the queries, whose chains read the same in all expansions, stand in arms, or are unplaced."""
    changed = dict[Outcome, Outcome]()
    for made in sources.expansions(queries, lambda query: query):
        file, function = sources.function_at(made[0][0].span)
        if file and function and made[1:] and any(o.steps for own in made for q in own for o in q.outcomes):
            callers = (sources[name] for name in sources.run.program.files if name.endswith(".rs"))
            variables = variables_of(function, sources[file], callers)
            ranked = sorted(made, key=lambda own: _rank(own[0], function, variables))
            changed |= _shared(ranked, function, variables)
    return [
        replace(query, outcomes=tuple(changed.get(o, o) for o in query.outcomes), is_checked=False)
        if any(map(changed.__contains__, query.outcomes))
        else query
        for query in queries
    ]


def _rank(query: LiftedQuery, function: Function, variables: Mapping[str, Variable]) -> list[int]:
    """Order expansions as their calls are: by their names, or else by the numbers of their `impl`s."""
    names = [value[0].text for value in variables[function.name].values] if function.name in variables else []
    name = query.path.rpartition("::")[2]
    return [names.index(name)] if name in names else list(map(int, re.findall(r"%(\d+)", query.path)))


def _shared(
    made: Sequence[Sequence[LiftedQuery]], function: Function, variables: Mapping[str, Variable]
) -> dict[Outcome, Outcome]:
    alike = defaultdict[object, list[Outcome]](list)
    for expansion in made:
        seen = defaultdict[object, int](int)
        for query, outcome in ((q, o) for q in expansion if not q.prover for o in q.outcomes if o.steps):
            seen[where := (query.span, outcome.origin and outcome.origin.span, outcome.place)] += 1
            alike[where, seen[where]].append(outcome)
    found, merger = dict[Outcome, Outcome](), _Merger(variables)
    for outcomes in (own for own in alike.values() if len(own) == len(made)):
        with suppress(_Different):
            for outcome, steps in zip(outcomes, merger.steps([o.steps for o in outcomes]), strict=True):
                found[outcome] = replace(outcome, chain=outcome.chain and replace(outcome.chain, steps=steps))
    found |= in_arms(made, function, variables, found)
    queries = [query for expansion in made for query in expansion if not query.prover]
    while lost := {o for query in queries for o in _resting_on_others(query, found)}:
        for outcome in (o for own in alike.values() if not lost.isdisjoint(own) for o in own):
            found.pop(outcome, None)
    return found | {old: new for query in queries for old, new in _left_out(query, found)}


def _resting_on_others(query: LiftedQuery, shared: Mapping[Outcome, Outcome]) -> list[Outcome]:
    gone = {step.id for outcome in query.outcomes if outcome not in shared for step in walk(outcome.steps)}
    return [o for o in query.outcomes if o in shared and not gone.isdisjoint(cited_by(o.chain))]


def _left_out(query: LiftedQuery, shared: Mapping[Outcome, Outcome]) -> Iterator[tuple[Outcome, Outcome]]:
    """Yield what becomes of the other chains. One that removes no leap and is not cited is not missed."""
    gone = {step.id for outcome in query.outcomes if outcome not in shared for step in walk(outcome.steps)}
    cited = set[str]()
    for old in query.outcomes[::-1]:
        if old in shared or not (old.steps or gone & cited_by(old.chain)):
            continue
        if old.is_leap is False and cited.isdisjoint(step.id for step in walk(old.steps)):
            yield old, replace(old, chain=None, alternative=None, place=None, remark=NO_LEAP)
        else:
            cited |= cited_by(old.chain)
            yield old, replace(old, place=None, remark=DIFFERENT, unplaced=DIFFERENT)


class _Merger:
    """Each method takes the same part of each expansion's steps."""

    def __init__(self, variables: Mapping[str, Variable], *, is_trial: bool = False) -> None:
        """A trial has only some of the expansions, and takes any variable that fits them."""
        self._variables, self._is_trial = variables, is_trial

    def steps(self, lists: Sequence[Sequence[Step]]) -> list[tuple[Step, ...]]:
        rows = map(self._step, zip(*(self._ordered(own, lists[0]) for own in lists), strict=True))
        return list(zip(*rows, strict=True)) or [()] * len(lists)

    def _ordered(self, steps: Sequence[Step], model: Sequence[Step]) -> list[Step]:
        """Z3 may find the same steps in another order. Take the model's, if their premises allow it."""
        left, found = list(steps), list[Step]()
        for wanted in model:
            later = {inner.id for inner in walk(left)}
            ready = (s for s in left if later.isdisjoint(cited_by(Chain("", (s,)))))
            if (step := next((s for s in ready if self._are_alike(wanted, s)), None)) is None:
                raise _Different
            found.append(step)
            left.remove(step)
        if left:
            raise _Different
        return found

    def _are_alike(self, one: Step, other: Step) -> bool:
        with suppress(_Different):
            return one is other or (
                (type(one), one.kind) == (type(other), other.kind)
                and bool(_Merger(self._variables, is_trial=True)._expr([one.expr, other.expr]))
            )
        return False

    def _step(self, steps: Sequence[Step]) -> list[Step]:
        expr, bodies = self._expr([step.expr for step in steps]), self.steps([step.body for step in steps])
        reason = steps[0].reason
        if (
            len({tuple(part if isinstance(part, str) else text(part) for part in s.reason) for s in steps})
            > 1
        ):
            is_named = all(step.reason[:1] == reason[:1] for step in steps) and reason[1:2] == (" at ",)
            reason = reason[:1] if is_named else ("for each expansion",)
        return [replace(s, expr=expr, reason=reason, body=b) for s, b in zip(steps, bodies, strict=True)]

    def _expr(self, exprs: Sequence[Expr]) -> Expr:
        first = exprs[0]
        if len(set(map(text, exprs))) == 1 or all(expr.origin == BOUND for expr in exprs):
            return first
        if first.form is not Form.PATH or "::" in first.label:
            with suppress(_Different):
                return path(self._variable(list(map(text, exprs)), "expr", "literal"), first.type)
        uncast = (expr.args[0] if expr.form is Form.CAST else expr for expr in exprs)
        if extreme := self._extreme([_plain(text(expr)) for expr in uncast]):
            return path(extreme, first.type)
        if casts := [expr for expr in exprs if expr.form is Form.CAST]:  # A value may have that type already.
            operand = self._expr([expr.args[0] if expr in casts else expr for expr in exprs])
            return node(Form.CAST, Type(self._label([expr.type.name for expr in exprs])), "", operand)
        if len({(expr.form, len(expr.args)) for expr in exprs}) > 1:
            raise _Different
        if first.form is Form.LITERAL:
            return self._numeral(exprs)
        args = map(self._expr, zip(*(expr.args for expr in exprs), strict=True))
        return node(first.form, first.type, self._label([e.label for e in exprs]), *args, origin=first.origin)

    def _extreme(self, values: Sequence[str]) -> str | None:
        """`255` and `u16::MAX` become `<$t>::MAX`."""
        for (name, variable), (index, end) in product(self._variables.items(), enumerate(("MIN", "MAX"))):
            types = [Type(_spelled(value)) for value in variable.values]
            ends = [f"{t.name}::{end}" if t.name.endswith("size") else str(t.bounds[index]) for t in types]
            ends = ["0" if own == "usize::MIN" else own for own in ends]
            if all(t.is_integer for t in types) and (
                set(values) <= set(ends) if self._is_trial else values == ends
            ):
                return f"<{name}>::{end}"
        return None

    def _numeral(self, exprs: Sequence[Expr]) -> Expr:
        """`0u8` and `0u16` become `0 as $t`."""
        digits = [_plain(expr.label) for expr in exprs]
        value = digits[0] if len(set(digits)) == 1 else self._variable(digits, "expr", "literal")
        return node(Form.CAST, Type(self._label([expr.type.name for expr in exprs])), "", path(value))

    def _label(self, labels: Sequence[str]) -> str:
        """Merge names, paths or types: whole, or else a word at a time."""
        if len(set(labels)) == 1:
            return labels[0]
        with suppress(_Different):
            return self._variable(labels)
        pieces = [_WORD.split(label) for label in labels]
        if len(set(map(len, pieces))) > 1 or any(
            label in own for label, own in zip(labels, pieces, strict=True)
        ):
            raise _Different
        merged = "".join(map(self._label, zip(*pieces, strict=True)))
        types = "|".join(re.escape(name) for name, own in self._variables.items() if own.fragment == "ty")
        return re.sub(rf"({types})(?=::)", r"<\1>", merged) if types else merged

    def _variable(self, texts: Sequence[str], *fragments: str) -> str:
        """Return the variable whose values some texts are, in the order of the calls if that is in doubt."""
        wanted = list(map(_plain, texts))
        own = {n: v for n, v in self._variables.items() if not fragments or v.fragment in fragments}
        values = {name: list(map(_spelled, variable.values)) for name, variable in own.items()}
        fitting = [name for name in values if set(wanted) <= set(values[name])]
        if len(fitting) > 1 and not self._is_trial:
            fitting = [name for name in fitting if values[name] == wanted][:1]
        if not fitting:
            raise _Different
        return fitting[0]


def _spelled(nodes: Sequence[Node]) -> str:
    closers = {"(": ")", "[": "]", "{": "}"}
    return _plain("".join(n.text + _spelled(n.children) + closers.get(n.text, "") for n in nodes))


def _plain(code: str) -> str:
    """Return code without spaces, and a number as its value."""
    code = code.replace(" ", "")
    numeral = _NUMERAL.fullmatch(code)
    return (
        str(int(numeral[1].replace("_", ""), 16 if "x" in code else 10))
        if numeral
        else _VALUES.get(code, code)
    )
