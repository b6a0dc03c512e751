"""Shared, immutable terms, and the one walker that every traversal uses.

Equal terms are the same object, so `is` compares them. Their hash is their address: iterate over
dicts and lists of terms, never over sets, or the output will differ from run to run.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import count
from typing import Any, Protocol, Self, TypeVar
from weakref import WeakValueDictionary, ref


class Tree(Protocol):
    """What the walkers need of a term, or of anything like one."""

    @property
    def args(self) -> Sequence[Self]: ...


T = TypeVar("T")
N = TypeVar("N", bound=Tree)

_CLOSED: frozenset["Term"] = frozenset()


class Term:
    """An operator applied to arguments. A constant or numeral has none."""

    __slots__ = ("__weakref__", "args", "free", "op", "quantified")

    def __init__(self, op: str, args: tuple["Term", ...]) -> None:
        self.op = op
        self.args = args
        #: The bound variables that occur in the term outside their binder.
        self.free = _CLOSED
        #: Whether there is a quantifier in the term.
        self.quantified = False
        for arg in args:
            if arg.free:
                self.free = self.free | arg.free if self.free else arg.free
            if arg.quantified:
                self.quantified = True

    def __repr__(self) -> str:
        return smtlib(self)


class Variable(Term):
    """A bound variable."""

    __slots__ = ("sort",)

    def __init__(self, name: str, sort: str) -> None:
        super().__init__(name, ())
        self.sort = sort
        self.free = frozenset([self])


class Binder(Term):
    """A `forall`, `exists` or `lambda`. Its arguments are its body, then its patterns."""

    __slots__ = ("qid", "variables")

    def __init__(self, op: str, variables: tuple[Variable, ...], args: tuple[Term, ...], qid: str) -> None:
        super().__init__(op, args)
        self.variables = variables
        self.qid = qid
        self.free = self.free.difference(variables) or _CLOSED
        self.quantified = True

    @property
    def body(self) -> Term:
        return self.args[0]

    @property
    def patterns(self) -> tuple[tuple[Term, ...], ...]:
        return tuple(pattern.args for pattern in self.args[1:])

    def at(self, values: Sequence[Term]) -> tuple[Term, tuple[tuple[Term, ...], ...]]:
        """The body and the patterns, with values in place of the variables."""
        body, *patterns = bind(self.args, dict(zip(self.variables, values, strict=True)))
        return body, tuple(pattern.args for pattern in patterns)


_Key = tuple[str, tuple[Term, ...]]


class _Entry(ref[Term]):
    __slots__ = ("key",)
    key: _Key


# A `WeakValueDictionary` would do the same, and take three times as long over the commonest operation.
_applications: dict[_Key, _Entry] = {}
_variables: WeakValueDictionary[tuple[str, str], Variable] = WeakValueDictionary()
_binders: WeakValueDictionary[tuple[object, ...], Binder] = WeakValueDictionary()


def app(op: str, *args: Term) -> Term:
    key = op, args
    entry = _applications.get(key)
    term = None if entry is None else entry()
    if term is None:
        term = Term(op, args)
        entry = _applications[key] = _Entry(term, _forget)
        entry.key = key
    return term


def _forget(entry: Any, table: dict[_Key, _Entry] = _applications) -> None:
    """It also runs while Python shuts down, when the module's names are gone."""
    key = entry.key
    if table.get(key) is entry:
        del table[key]


def variable(name: str, sort: str) -> Variable:
    return _variables.setdefault((name, sort), Variable(name, sort))


def binder(op: str, variables: Sequence[Variable], args: Sequence[Term], qid: str = "") -> Binder:
    """Bind variables in `args`: a body, then any number of `app(PATTERN, ...)`."""
    key = (op, tuple(variables), tuple(args), qid)
    return _binders.get(key) or _binders.setdefault(key, Binder(*key))


PATTERN = ":pattern"
TRUE = app("true")
FALSE = app("false")


def rebuild(term: Term, args: Sequence[Term]) -> Term:
    """The same term over other arguments."""
    if not args or tuple(args) == term.args:
        return term
    if isinstance(term, Binder):
        return binder(term.op, term.variables, args, term.qid)
    return app(term.op, *args)


def fold(
    root: N,
    combine: Callable[[N, list[T]], T],
    memo: dict[N, T] | None = None,
    children: Callable[[N], Sequence[N]] | None = None,
) -> T:
    """Compute a value for a term from those of its children: once per distinct term, without recursion."""
    done: dict[N, T] = {} if memo is None else memo
    if root in done:
        return done[root]
    below = children(root) if children else root.args
    stack = [(root, below, iter(below))]
    while stack:
        term, below, rest = stack[-1]
        for child in rest:
            if child not in done:
                further = children(child) if children else child.args
                if further:
                    stack.append((child, further, iter(further)))
                    break
                done[child] = combine(child, [])
        else:
            done[term] = combine(term, [done[child] for child in below])
            stack.pop()
    return done[root]


def subterms(*roots: N, children: Callable[[N], Sequence[N]] | None = None) -> Iterator[N]:
    """Every distinct subterm, children first."""
    seen: dict[N, None] = {}
    stack: list[tuple[Any, Iterator[N]]] = [(None, iter(roots))]
    while True:
        for child in stack[-1][1]:
            if child not in seen:
                if further := children(child) if children else child.args:
                    stack.append((child, iter(further)))
                    break
                seen[child] = None
        else:
            term = stack.pop()[0]
            if not stack:
                return iter(seen)
            seen[term] = None


def outside_binders(term: Term) -> Sequence[Term]:
    """The children of a term, for a walk that takes quantifiers as atoms."""
    return () if isinstance(term, Binder) else term.args


def substitute(term: Term, values: Mapping[Term, Term]) -> Term:
    return fold(term, rebuild, dict(values))


def bind(terms: Iterable[Term], values: Mapping[Term, Term]) -> list[Term]:
    """Put values in place of free variables. A binder hides its own, and never captures a value's."""
    brought = {free for value in values.values() for free in value.free}
    at_stake, memo = brought.union(values), dict(values)

    def clashes(term: Term) -> bool:
        return isinstance(term, Binder) and not at_stake.isdisjoint(term.variables)

    def children(term: Term) -> Sequence[Term]:
        return term.args if term.free and not clashes(term) else ()

    def combine(term: Term, args: list[Term]) -> Term:
        if args or not (term.free and isinstance(term, Binder)):
            return rebuild(term, args)
        outer = {free: value for free, value in values.items() if free in term.free}
        incoming = term.free.union(*(value.free for value in outer.values()))
        variables = [apart(v, [*incoming, *term.variables]) if v in incoming else v for v in term.variables]
        outer.update((old, new) for old, new in zip(term.variables, variables, strict=True) if old is not new)
        return binder(term.op, variables, bind(term.args, outer), term.qid)

    return [fold(term, combine, memo, children) for term in terms]


def apart(bound: Variable, others: Iterable[Term]) -> Variable:
    """A variable like another, with a name that none of some others has."""
    taken = {other.op for other in others}
    names = (f"{bound.op.strip('|')}~{number}" for number in count(1))
    return variable(next(name for name in names if name not in taken), bound.sort)


def negate(term: Term) -> Term:
    if term.op == "not":
        return term.args[0]
    return FALSE if term is TRUE else TRUE if term is FALSE else app("not", term)


def conjoin(terms: Iterable[Term]) -> Term:
    return _join("and", TRUE, terms)


def disjoin(terms: Iterable[Term]) -> Term:
    return _join("or", FALSE, terms)


def _join(op: str, unit: Term, terms: Iterable[Term]) -> Term:
    parts = [term for term in dict.fromkeys(terms) if term is not unit]
    if negate(unit) in parts:
        return negate(unit)
    return app(op, *parts) if len(parts) > 1 else parts[0] if parts else unit


def implies(premise: Term, conclusion: Term) -> Term:
    if premise is FALSE or conclusion is TRUE:
        return TRUE
    return conclusion if premise is TRUE else app("=>", premise, conclusion)


def conjuncts(term: Term) -> list[Term]:
    """The parts of a conjunction, however it nests."""
    if term.op != "and":
        return [] if term is TRUE else [term]
    parts = subterms(term, children=lambda part: part.args if part.op == "and" else ())
    return [part for part in parts if part.op != "and" and part is not TRUE]


def number(value: int) -> Term:
    return app(str(value)) if value >= 0 else app("-", app(str(-value)))


def value_of(term: Term) -> int | None:
    """The integer that a numeral or negated numeral stands for."""
    if term.op == "-" and len(term.args) == 1:
        return -int(term.args[0].op) if term.args[0].op.isdecimal() else None
    return int(term.op) if term.op.isdecimal() else None


def rational(term: Term) -> Fraction | None:
    """The number that an integer's or a real's numeral stands for, or a negation or a ratio of such."""
    if not term.args:
        return Fraction(term.op) if term.op.replace(".", "", 1).isdecimal() else None
    if (term.op, len(term.args)) not in (("-", 1), ("/", 2)) or (first := rational(term.args[0])) is None:
        return None
    return -first if term.op == "-" else first / second if (second := rational(term.args[1])) else None


def smtlib(term: Term) -> str:
    """SMT-LIB text, with shared subterms written out."""
    return fold(term, spell)


def spell(term: Term, args: list[str]) -> str:
    """The SMT-LIB text of a term, given that of its arguments."""
    if isinstance(term, Binder):
        bound = " ".join(f"({v.op} {v.sort})" for v in term.variables)
        notes = " ".join([*args[1:], f":qid {term.qid}"] if term.qid else args[1:])
        return f"({term.op} ({bound}) {f'(! {args[0]} {notes})' if notes else args[0]})"
    if term.op == PATTERN:
        return f"{PATTERN} ({' '.join(args)})"
    return f"({term.op} {' '.join(args)})" if args else term.op
