"""Contracts that are trusted or not yet proved, and from which `false` follows, alone or together."""

from collections.abc import Iterator, Sequence
from itertools import islice, product

from lift import limits
from lift.audit.case import Case
from lift.audit.checks.unsatisfiable import cannot_be_met
from lift.audit.contracts import Contract, contracts_of, whole_log
from lift.audit.findings import Finding, listed
from lift.audit.identity import around
from lift.audit.values import Value, typed
from lift.checking.trust import Logged
from lift.kernel.symbols import FUEL_ON
from lift.smt.script import Command
from lift.smt.terms import (
    FALSE,
    TRUE,
    Binder,
    Term,
    app,
    conjoin,
    implies,
    number,
    substitute,
    subterms,
    value_of,
)
from lift.verus.encoding.building import boxed
from lift.verus.encoding.quantifiers import is_query_local
from lift.verus.encoding.symbols import BOXED, FUEL_DEFAULTS, TYPE_SORTS, Sense, decode
from lift.verus.encoding.types import type_terms
from lift.verus.settings import Setting
from lift.verus.types import Type


def contradictory_axioms(case: Case) -> Iterator[Finding]:
    """Nothing calls the axioms here, so we do: on the numbers that they mention, and on shared unknowns."""
    consistent = []
    for contract in contracts_of(case):
        is_unproved = contract.is_trusted or case.fails(contract.logged.path)
        if is_unproved and (contract.is_lemma or _promises(contract)):
            alone = list(cannot_be_met(contract))
            consistent += [] if alone else [contract]
            yield from alone if contract.is_lemma and contract.is_trusted else ()
    trusted = case.unproved
    tried, reported = set(), set()
    for log in case.run.logs if case.run and (trusted or consistent) else ():
        commands = whole_log(log)
        broadcast = {path: command for command in commands if (path := _broadcast_of(command)) in trusted}
        declared = {command.subject for command in commands if command.head == "declare-fun"}
        called = [
            c for c in consistent if _is_known(c, log.name, declared) and c.logged.path not in broadcast
        ]
        paths = frozenset([*broadcast, *(contract.logged.path for contract in called)])
        has_prelude = FUEL_ON in declared  # The log of a bit-vector query has none.
        if paths in tried or not has_prelude or (not broadcast and len(called) < 2):
            continue
        tried.add(paths)
        unknowns = _Unknowns(
            [*(c.term for c in broadcast.values()), *(conjoin([*c.pre, c.post]) for c in called)]
        )
        axioms = {path: unknowns.of_quantifier(command.term) for path, command in broadcast.items()}
        axioms |= {contract.logged.path: unknowns.of_contract(contract) for contract in called}
        rest = tuple(command for command in commands if command not in broadcast.values())
        setting = Setting(rest, f"(assert {FUEL_DEFAULTS}){''.join(unknowns.declarations.values())}")
        if (conflict := case.prover.conflict(setting, [], axioms)) and conflict not in reported:
            reported.add(conflict)
            yield _finding(case, [case.logged[path] for path in conflict])


def _promises(contract: Contract) -> list[Term]:
    """Return what a call gives. Executable code may panic where a clause about its arguments is false.

    Its result can be tied to another function's only by one of the program's spec functions.
    """
    if contract.is_lemma:
        return [contract.post]
    if contract.changed or not contract.result:
        return []
    called = {decode(term.op).path for term in subterms(contract.post) if decode(term.op).sense is Sense.CALL}
    is_tied = any(path in contract.case.logged for path in called)
    return [clause.term for clause in contract.ensures if is_tied and contract.is_about_outputs(clause)]


def _finding(case: Case, axioms: Sequence[Logged]) -> Finding:
    signature = axioms[0].sst.signature(axioms[0].path)
    are_lemmas = all(each.path in case.unproved and not each.is_exec for each in axioms)
    return Finding(
        "warning" if any(each.is_exec and each.path in case.unproved for each in axioms) else "error",
        case.place(signature.span if signature else None),
        "these trusted lemmas give `false`, so any proof that uses them is worthless"
        if are_lemmas
        else "these contracts cannot hold together, whatever the bodies are",
        listed("The smallest set that conflicts:", (f"{a.file}:{a.line}: {a.path}" for a in axioms)),
        "Correct one of them, or prove it instead of trusting it.",
        about=tuple(text for axiom in axioms for text in around(case, case.place_of_function(axiom.path))),
    )


def _broadcast_of(command: Command) -> str:
    headings = [text for text in command.comments if text.startswith("Broadcast ")]
    return headings[-1].removeprefix("Broadcast ") if headings and command.head == "assert" else ""


def _is_known(contract: Contract, log: str, declared: set[str]) -> bool:
    """Whether a log can state a contract. Each module's declares only the functions that it needs."""
    symbols = {term.op for term in subterms(*contract.pre, contract.post)}
    needed = (s for s in symbols if decode(s).sense in (Sense.CALL, Sense.BOX, Sense.UNBOX))
    has_closure = any(map(is_query_local, symbols))
    return contract.log == log or (not has_closure and declared.issuperset(needed))


class _Unknowns:
    """The terms at which axioms are tried. Arguments of one type share two unknowns."""

    def __init__(self, axioms: Sequence[Term]) -> None:
        numerals = (value for term in subterms(*axioms) if (value := value_of(term)) is not None)
        near = (value + step for value in dict.fromkeys([0, *numerals]) for step in (0, 1, -1))
        self.numerals = [number(value) for value in dict.fromkeys(near)]
        self.declarations: dict[object, str] = {}
        self._names: dict[object, Term] = {}

    def unknown(self, sort: str, *key: object) -> Term:
        if (sort, key) not in self._names:
            name = self._names[sort, key] = app(f"unknown%{len(self._names)}")
            self.declarations[name] = f"(declare-const {name.op} {sort})"
        return self._names[sort, key]

    def of_contract(self, contract: Contract) -> Term:
        """A generic axiom may have bounds that no type shares with another's, so it keeps its own types."""
        is_generic = bool(contract.signature.type_parameters)
        types = {
            symbol: self.unknown(sort, contract.logged.path, name)
            for name in contract.signature.type_parameters
            for symbol, sort in zip(type_terms(Type("param", label=name)) or (), TYPE_SORTS, strict=True)
        }
        owner = contract.logged.path if is_generic else ""
        options = [self._options(argument, owner) for argument in contract.arguments]
        result, instances = contract.result, []
        is_typed = [typed(result)] if result and result.scalar else []
        statement = implies(conjoin(contract.pre), conjoin([*is_typed, *_promises(contract)]))
        names = [argument.term for argument in contract.arguments]
        for values in _tuples(options):
            own = {result.term: self.unknown(result.sort, contract.logged.path, values)} if result else {}
            instances.append(substitute(statement, types | own | dict(zip(names, values, strict=True))))
        return conjoin(instances)

    def _options(self, value: Value, owner: str) -> list[Term]:
        unknowns = [self.unknown(value.sort, owner, value.kind, index) for index in range(2)]
        constants = filter(value.is_in_range, [*self.numerals, FALSE, TRUE])
        return [*unknowns, *(c for c in constants if value.sort != BOXED)]

    def of_quantifier(self, axiom: Term) -> Term:
        """A broadcast lemma is `fuel ==> forall ...`, and its guards see to the types."""
        statement = axiom.args[1] if axiom.op == "=>" else axiom
        if not isinstance(statement, Binder):
            return statement
        numerals = {BOXED: [boxed(numeral, "Int") for numeral in self.numerals], "Int": self.numerals}
        options = [[*numerals.get(v.sort, ()), self.unknown(v.sort)] for v in statement.variables]
        return conjoin([statement, *(statement.at(values)[0] for values in _tuples(options))])


def _tuples(options: Sequence[Sequence[Term]]) -> Iterator[tuple[Term, ...]]:
    """The first choices for all arguments come before a late choice for any."""
    seen: dict[tuple[Term, ...], None] = {}
    for width in range(1, max(map(len, options), default=1) + 1):
        seen |= dict.fromkeys(islice(product(*(own[:width] for own in options)), 2 * limits.AUDIT_INSTANCES))
    return islice(seen, limits.AUDIT_INSTANCES)
