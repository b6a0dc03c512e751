"""The sorts of a script's symbols and terms."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from lift.smt.script import Command
from lift.smt.sexpr import Sexpr, write
from lift.smt.terms import Binder, Term, Variable, app

CONNECTIVES = frozenset(["and", "or", "not", "=>", "xor"])
COMPARISONS = frozenset(["=", "distinct", "<", "<=", ">", ">="])
ARITHMETIC = frozenset(["+", "-", "*", "div", "mod"])
_CONVERSIONS = {"/": "Real", "to_real": "Real", "to_int": "Int"}


@dataclass(frozen=True)
class Rank:
    arguments: tuple[str, ...]
    result: str


@dataclass(frozen=True)
class Constructor:
    name: str
    sort: str
    selectors: tuple[str, ...]


class Sorts:
    def __init__(self, commands: Iterable[Command]) -> None:
        self.declarations = [c for c in commands if is_declaration(c)]
        self._declared = {c.subject: c for c in self.declarations}
        self._ranks: dict[str, Rank | None] = {}

    def declares(self, symbol: str) -> bool:
        """Whether the script itself has the symbol. One that was only added is not."""
        return symbol in self._declared or symbol in self._datatypes[1]

    def add(self, symbol: str, rank: Rank) -> None:
        self._ranks[symbol] = rank

    def rank(self, symbol: str) -> Rank | None:
        if symbol not in self._ranks:
            command = self._declared.get(symbol)
            self._ranks[symbol] = rank_of(command.node) if command else self._datatypes[1].get(symbol)
        return self._ranks[symbol]

    @property
    def constructors(self) -> dict[str, Constructor]:
        return self._datatypes[0]

    def test_for(self, field: Term) -> Term | None:
        """That a value is of the variant which has a field, if a term reads one of an enum."""
        variants = self.variants(self.of(field.args[0])) if len(field.args) == 1 else []
        owner = next((variant for variant in variants if field.op in variant.selectors), None)
        return app(f"is-{owner.name}", field.args[0]) if owner and variants[1:] else None

    def variants(self, sort: str) -> list[Constructor]:
        return self._variants.get(sort, [])

    @cached_property
    def _variants(self) -> dict[str, list[Constructor]]:
        found: dict[str, list[Constructor]] = {}
        for constructor in self.constructors.values():
            found.setdefault(constructor.sort, []).append(constructor)
        return found

    def of(self, term: Term) -> str:
        if (rank := self._ranks.get(term.op)) and not isinstance(term, Variable):
            return rank.result
        while term.op == "ite" or (term.op in ARITHMETIC and term.args):
            term = term.args[-1]
        if isinstance(term, Variable):
            return term.sort
        if term.op.isdecimal():
            return "Int"
        if term.op in _CONVERSIONS:
            return _CONVERSIONS[term.op]
        rank = None if isinstance(term, Binder) else self.rank(term.op)
        return rank.result if rank else "Real" if term.op[0].isdecimal() else "Bool"

    @cached_property
    def _datatypes(self) -> tuple[dict[str, Constructor], dict[str, Rank]]:
        constructors, ranks = {}, {}
        for command in self.declarations:
            if command.head != "declare-datatypes":
                continue
            for declared, variants in zip(command.node[1], command.node[2], strict=True):
                sort = str(declared[0])
                for variant in variants:
                    name, fields = str(variant[0]), {str(part[0]): write(part[1]) for part in variant[1:]}
                    constructors[name] = Constructor(name, sort, tuple(fields))
                    ranks[name] = Rank(tuple(fields.values()), sort)
                    ranks[f"is-{name}"] = Rank((sort,), "Bool")
                    ranks |= {field: Rank((sort,), result) for field, result in fields.items()}
        return constructors, ranks


def is_declaration(command: Command) -> bool:
    return command.head.startswith(("declare-", "define-"))


def rank_of(declaration: Sexpr) -> Rank | None:
    match declaration:
        case ["declare-const", _, result]:
            return Rank((), write(result))
        case ["declare-fun", _, list(arguments), result]:
            return Rank(tuple(map(write, arguments)), write(result))
        case ["define-fun", _, list(parameters), result, _]:
            return Rank(tuple(write(parameter[1]) for parameter in parameters), write(result))
    return None


def declaration(symbol: str, rank: Rank) -> str:
    return f"(declare-fun {symbol} ({' '.join(rank.arguments)}) {rank.result})"
