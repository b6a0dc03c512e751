"""Where a function calls the macros that made some of its statements.

Such a statement has a span in the macro's definition, and the logs do not say who called it. But the
arguments keep their own spans, and the statements of one expansion share the number that ends a span.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from lift.smt.sexpr import Sexpr
from lift.verus.spans import LogSpan
from lift.verus.sst import span_of, statements_in

_SCOPES = ("DeadEnd", "If")


class CallSite(NamedTuple):
    #: An argument of the call: the first that the statement has, or else that its expansion has.
    span: LogSpan
    #: Whether it is two scopes deep in the expansion, where vstd's macros put their caller's proof.
    follows_proof: bool


class CallSites:
    def __init__(self, body: Sexpr) -> None:
        self._body, self._extent = body, span_of(body)

    def of(self, stm: Sexpr) -> CallSite | None:
        """None for a statement that the function has itself, or whose macro was given no argument."""
        return self._sites.get(id(stm)) if self._is_foreign(span_of(stm)) else None

    def _is_own(self, span: LogSpan | None) -> bool:
        return bool(span and self._extent and self._extent.holds(span))

    def _is_foreign(self, span: LogSpan | None) -> bool:
        return bool(span and span.expanded and not self._is_own(span))

    @cached_property
    def _sites(self) -> dict[int, CallSite]:
        made = [(stm, depth, min(self._arguments(stm), default=None)) for stm, depth in self._made()]
        firsts: dict[str, LogSpan] = {}
        for stm, _, own in made:
            if own:
                firsts[_expansion(stm)] = min(own, firsts.get(_expansion(stm), own))
        spans = ((stm, depth, own or firsts.get(_expansion(stm))) for stm, depth, own in made)
        return {id(stm): CallSite(span._replace(expanded=True), n > 1) for stm, n, span in spans if span}

    def _made(self) -> Iterator[tuple[Sexpr, int]]:
        """The statements that macros made, each with the number of scopes that its own has opened."""
        todo: list[tuple[Sexpr, dict[str, int]]] = [(self._body, {})]
        while todo:
            stm, depths = todo.pop()
            if self._is_foreign(span_of(stm)):
                yield stm, depths.setdefault(_expansion(stm), 0)
            inner = {expansion: depth + (stm[2][1] in _SCOPES) for expansion, depth in depths.items()}
            todo += [(child, dict(inner)) for child in statements_in(stm)]

    def _arguments(self, stm: Sexpr) -> Iterator[LogSpan]:
        """The spans of the function's own expressions in a statement, and not in those inside it."""
        todo = [stm[2]]
        while todo:
            node = todo.pop()
            if node[:1] == ["@@"] and (span := span_of(node)) and self._is_own(span):
                yield span
            elif node[:1] != ["@"] or node[2][:1] != ["Stm"]:
                todo += [part for part in node if isinstance(part, list)]


def _expansion(stm: Sexpr) -> str:
    return str(stm[1]).rpartition("#")[2]
