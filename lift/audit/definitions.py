"""The program's spec functions that a contract leads to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from lift.audit.case import Case
from lift.audit.contracts import Contract, whole_log, written_as
from lift.audit.findings import Place
from lift.audit.memo import kept_on_first_argument
from lift.limits import AUDIT_FUEL
from lift.smt.script import Command
from lift.smt.terms import Binder, Term, subterms
from lift.verus.encoding.owners import defined_symbol, definition_in, is_recursion, revealed
from lift.verus.encoding.symbols import Sense, decode
from lift.verus.source import Function, Source
from lift.verus.sst import Signature


@dataclass(frozen=True, eq=False)
class Definition:
    case: Case
    signature: Signature
    #: `forall args. guard ==> call == body`. That of a recursive function only hands on to its twin.
    axiom: Binder
    call: Term
    #: The body, and that of the twin.
    bodies: tuple[Term, ...]

    @property
    def name(self) -> str:
        return self.signature.path.rpartition("::")[2]

    @property
    def is_recursive(self) -> bool:
        return is_recursion(self.bodies[0].op)

    @property
    def place(self) -> Place:
        return self.case.place(self.signature.span)

    @property
    def written(self) -> tuple[Source, Function] | None:
        return written_as(self.case, self.signature)

    @property
    def callee(self) -> str:
        """Its name, as a lemma in any module can write it."""
        _, function = self.written or (None, None)
        if function and function.owner:
            return f"{function.owner.self_type.partition('<')[0]}::{self.name}"
        return "::".join(["crate", *self.signature.path.split("::")[1:]])

    def unfolded(self, fuel: int = AUDIT_FUEL) -> list[Term]:
        """Return premises under which Z3 can work it out on a small input."""
        return revealed(self.call.op, self.is_recursive, fuel)

    def reveal(self, fuel: int = AUDIT_FUEL) -> str:
        """Return the statement that has Verus do the same, or none if it does so anyway."""
        source, function = self.written or (None, None)
        if self.is_recursive:
            return f"reveal_with_fuel({self.callee}, {fuel});"
        is_opaque = source and function and any("opaque" in source[span] for span in function.attributes)
        return f"reveal({self.callee});" if is_opaque else ""


def reached(contract: Contract, terms: Sequence[Term]) -> list[Definition]:
    """Those that the terms mention, and those that their bodies do. A trait's methods are left out."""
    found: dict[str, Definition | None] = {}
    waiting = list(terms)
    while waiting:
        for term in subterms(waiting.pop()):
            if term.op not in found and decode(term.op).sense is Sense.CALL:
                found[term.op] = definition = _definition(contract.case, contract.log, term.op)
                waiting += definition.bodies if definition else ()
    return [definition for definition in found.values() if definition]


@kept_on_first_argument
def _definition(case: Case, log: str, symbol: str) -> Definition | None:
    logged = case.logged.get(decode(symbol).path)
    signature = logged.sst.signature(logged.path) if logged else None
    if signature is None or signature.kind != "Static":
        return None
    for axiom, call, body in _equations(case, log, symbol):
        twins = [inner for _, _, inner in _equations(case, log, body.op)] if is_recursion(body.op) else []
        return Definition(case, signature, axiom, call, (body, *twins))
    return None


def _equations(case: Case, log: str, symbol: str) -> Iterator[tuple[Binder, Term, Term]]:
    return filter(None, map(definition_in, _by_symbol(case, log).get(symbol, ())))


@lru_cache(maxsize=1)
def _by_symbol(case: Case, name: str) -> dict[str, list[Command]]:
    assert case.run is not None
    found: dict[str, list[Command]] = {}
    for command in whole_log(next(log for log in case.run.logs if log.name == name)):
        if symbol := defined_symbol(command):
            found.setdefault(symbol, []).append(command)
    return found
