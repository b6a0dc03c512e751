"""A program's spec functions and contracts as expressions, each read when it is first asked for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

from lift.audit.case import Case
from lift.audit.evaluation.expressions import Expr, Reader, bound_name, parts, substituted, variable
from lift.audit.evaluation.library import library_function
from lift.checking.trust import Logged
from lift.smt.sexpr import Sexpr
from lift.verus.spans import LogSpan
from lift.verus.sst import Sst, fields
from lift.verus.types import sst_type

#: How many calls deep a formula is searched for its conjuncts.
_INLINING_DEPTH = 3


@dataclass(frozen=True, eq=False)
class SpecFunction:
    path: str
    parameters: tuple[Expr, ...]
    body: Expr
    #: Its `decreases ... when`, outside which it has no definition.
    domain: Expr | None
    is_recursive: bool


@dataclass(frozen=True)
class Formulas:
    """A contract. `variables` are the function's parameters and then its result, if it has one."""

    variables: tuple[Expr, ...]
    requires: tuple[Expr, ...]
    ensures: tuple[Expr, ...]


class Functions:
    def __init__(self, case: Case, sst: Sst) -> None:
        """`sst` is the log in which a library's functions and all types are looked up."""
        self.sst, self._case, self._reader = sst, case, Reader(self._is_escaped)
        self.get = cache(self._read)

    def contract(self, function: Logged) -> Formulas:
        declared = function.sst.declaration(function.path)
        scope = _scope(declared["ens_pars"])
        requires, ensures = (
            tuple(self._reader.read(node, scope) for node in nodes)
            for nodes in (declared["reqs"], declared["enss"][1])
        )
        return Formulas(tuple(scope.values()), requires, ensures)

    def opened(self, expr: Expr) -> Expr | None:
        """Return what a `let`, or a call without recursion, stands for; None for anything else."""
        if expr.op == "let":
            return substituted(expr.args[-1], dict(zip(expr.detail, expr.args, strict=False)))
        called = self.get(expr.detail) if expr.op == "call" else None
        if called is None or called.is_recursive:
            return None
        return substituted(called.body, dict(zip(called.parameters, expr.args, strict=False)))

    def conjuncts(self, formula: Expr, depth: int = _INLINING_DEPTH) -> Iterator[Expr]:
        """Yield formulas that together say the same."""
        if formula.op == "And":
            for side in formula.args:
                yield from self.conjuncts(side, depth)
        elif depth and (opened := self.opened(formula)):
            yield from self.conjuncts(opened, depth - (formula.op == "call"))
        else:
            yield formula

    def reached(self, formulas: Sequence[Expr]) -> Iterator[Expr]:
        """Yield the parts of some formulas, and of the bodies of all the functions that they lead to."""
        waiting, seen = list(formulas), set[str]()
        while waiting:
            for part in parts(waiting.pop(0)):
                yield part
                if part.op == "call" and part.detail not in seen and (called := self.get(part.detail)):
                    seen.add(part.detail)
                    waiting.append(called.body)

    def _read(self, path: str) -> SpecFunction | None:
        """Return the spec function at a path; None if it has no body, or `library` has a quicker one."""
        sst = self._case.logged[path].sst if path in self._case.logged else self.sst
        if library_function(path) or not sst.has(path) or not (found := sst.definition(path)):
            return None
        scope = _scope(sst.declaration(path)["ens_pars"])
        body, domain = self._reader.read(found["body_exp"], scope), found["decrease_when"]
        condition = None if domain == "None" else self._reader.read(domain, scope)
        is_recursive = Logged(path, "", 0, "", sst).has("is_recursive")
        return SpecFunction(path, tuple(scope.values()), body, condition, is_recursive)

    def _is_escaped(self, span: LogSpan | None) -> bool:
        source, offset = self._case.locate(span) or (None, 0)
        return source is not None and source.text.startswith("'\\", offset)


@lru_cache(maxsize=2)
def functions_of(case: Case, sst: Sst) -> Functions:
    return Functions(case, sst)


def _scope(parameters: Sequence[Sexpr]) -> dict[str, Expr]:
    named = ((bound_name(own["name"]), own["typ"]) for own in (fields(each[2]) for each in parameters))
    return {name: variable(name, sst_type(type_)) for name, type_ in named}
