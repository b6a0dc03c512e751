"""The axioms that a module's queries share, looked up without parsing them all."""

import re
from collections.abc import Iterable, Iterator

from lift.kernel.axioms import asserted
from lift.kernel.symbols import closure_defined
from lift.smt.script import Command, Query
from lift.smt.terms import Binder, Term, subterms
from lift.verus.encoding.quantifiers import FUELLED, QID, contract_qid, defined_by, is_about_fuel
from lift.verus.encoding.symbols import TEMPORARY, rust_path

_SUBJECT = re.compile(r"\(assert\s*(?:\((?:=|or)\s+)*\(?([^\s()]+)")
_DEFAULT = re.compile(r"\(fuel_bool_default\s+(fuel%[^\s()]+)")
_WORD_SIZES = ("SZ", "uHi", "iLo", "iHi")


class Axioms:
    """Each is given without the fuel that switches it on. The checker asks for that."""

    def __init__(self) -> None:
        self._seen = 0
        self._by_qid: dict[str, list[Command]] = {}
        self._by_closure: dict[str, Command] = {}
        self._ground: list[tuple[str, Command]] = []
        self._stated: dict[Term, Command] = {}
        #: The switches that each group turns on. Under "" are those that are on anyway.
        self._groups: dict[str, list[str]] = {}

    def extend(self, query: Query) -> None:
        """Take in a query's context, which starts with that of the query before, and its own closures."""
        shared = query.scope or 0
        for command in query.commands[self._seen : shared]:
            if command.head == "assert":
                self._index(command)
        self._seen = max(self._seen, shared)
        for command in query.commands[shared:]:
            if symbol := closure_defined(command):
                self._by_closure[symbol] = command

    def until(self, query: Query) -> "Axioms":
        """These, less any that come after a query."""
        if self._seen > (query.scope or 0):
            self._seen, self._by_qid, self._by_closure, self._ground, self._stated = 0, {}, {}, [], {}
            self._groups = {}
        return self

    def _index(self, command: Command) -> None:
        text = command.text
        for qid in dict.fromkeys(QID.findall(text)):
            self._by_qid.setdefault(qid, []).append(command)
        if symbol := closure_defined(command):
            self._by_closure[symbol] = command
        if switches := _DEFAULT.findall(text):
            self._groups.setdefault(switches.pop(0) if "(=>" in text else "", []).extend(switches)
        fuelled = FUELLED.match(text)
        if fuelled and not fuelled[2]:
            self._ground.append((f"(fuel_bool {fuelled[1]})", command))
        elif "(forall" not in text and not is_about_fuel(text) and (subject := _SUBJECT.match(text)):
            self._ground.append(("" if subject[1] in _WORD_SIZES else subject[1], command))

    def named(self, qid: str) -> list[Binder]:
        """The quantifiers with this qid that are asserted outright."""
        return [q for q in self._quantifiers(self._by_qid.get(qid, ())) if q.qid == qid]

    def lemma(self, qid: str) -> str | None:
        """The path of the broadcast lemma that a quantifier comes from."""
        return (switch := self.switch(qid)) and rust_path(switch.removeprefix("fuel%"))

    def switch(self, qid: str) -> str | None:
        """The constant by which Verus switches a quantifier on."""
        found = (FUELLED.match(command.text) for command in self._by_qid.get(qid, ()))
        return next((fuelled[1] for fuelled in found if fuelled), None)

    def switched_on(self, revealed: Iterable[str]) -> set[str]:
        """The switches that are on once some are revealed: those, the defaults, and groups' members."""
        found, todo = set[str](), ["", *revealed]
        while todo:
            if (switch := todo.pop()) not in found:
                found.add(switch)
                todo += self._groups.get(switch, ())
        return found

    def closure(self, symbol: str) -> Term | None:
        """The axiom that defines a `%%lambda%%N`, `%%choose%%N` or `%%array%%N`."""
        command = self._by_closure.get(symbol)
        return self._formulas(command)[0] if command else None

    def binds_locals(self, symbol: str) -> bool:
        """Whether a closure has a `let`, which its terms no longer show."""
        return "(let" in self._by_closure[symbol].text

    def chained_operands(self, symbol: str) -> int | None:
        """The operands of a closure's chains like `0 <= i < n`, each a `let`. None if it has others."""
        names = re.findall(r"\(let\s*\(\s*\(([^\s()]+)", self._by_closure[symbol].text)
        return len(names) if all(name.startswith(TEMPORARY) for name in names) else None

    def unnamed(self, pattern: tuple[Term, ...]) -> list[Binder]:
        """The closure axioms that mention the symbols of a pattern."""
        commands = [self._by_closure[t.op] for t in subterms(*pattern) if t.op in self._by_closure]
        return [q for q in self._quantifiers(commands) if q.patterns[:1] == (pattern,)]

    def definition(self, symbol: str) -> Binder | None:
        """The axiom that defines a contract's predicate, `req%f` or `ens%f`."""
        found = self.named(contract_qid(symbol))
        return next((q for q in found if (head := defined_by(q)) and head.op == symbol), None)

    def ground(self, proof_text: str) -> list[Term]:
        """The unquantified axioms about symbols that a proof mentions."""
        mentioned = {key: key in proof_text for key in {key for key, _ in self._ground}}
        found = [(f, c) for key, c in self._ground if mentioned[key] for f in self._formulas(c)]
        self._stated.update(found)
        return [formula for formula, _ in found]

    def source(self, formula: Term) -> Command | None:
        """The command that asserts an axiom."""
        if isinstance(formula, Binder):
            closures = (self._by_closure.get(term.op) for term in subterms(*formula.args[1:]))
            commands = self._by_qid.get(formula.qid) or filter(None, closures)
            return next((command for command in commands if formula in self._formulas(command)), None)
        if formula not in self._stated:
            self._stated.update((f, command) for _, command in self._ground for f in self._formulas(command))
        return self._stated.get(formula)

    def _quantifiers(self, commands: Iterable[Command]) -> Iterator[Binder]:
        for command in commands:
            yield from (f for f in self._formulas(command) if isinstance(f, Binder) and f.op == "forall")

    @staticmethod
    def _formulas(command: Command) -> list[Term]:
        return asserted(command, frozenset())[1]
