"""Put questions to Z3. Each is some formulas, and is answered by whether they can all hold."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from lift.kernel.abstraction import Abstraction
from lift.smt.sorts import Rank, Sorts, declaration
from lift.smt.terms import Term

UNSAT, SAT, UNKNOWN = "unsat", "sat", "unknown"
_NEXT = "vcot next"


class Z3(NamedTuple):
    #: Runs commands and gives what they print. At first, and after it raises, the solver has the query's
    #: declarations, no assertion, and an empty scope.
    ask: Callable[[str], str]
    #: Forms of `(check-sat)`. Each is tried if those before leave a question open.
    checks: Sequence[str]


class Questions:
    def __init__(self, sorts: Sorts, z3: Z3) -> None:
        self._sorts, self._z3 = sorts, z3
        self._abstraction = Abstraction(sorts)
        #: The symbols of all chains since that was made, and the declarations of the last chain's.
        self._ranks: dict[str, Rank] = {}
        self._declarations: list[str] = []
        #: The declarations and definitions that Z3 has. If there are none, its scope is cleared.
        self._sent: set[str] = set()

    def declare(self, symbols: Mapping[str, Rank]) -> None:
        """Take in the symbols of the next chain. One may have the name of an earlier chain's."""
        if any(self._ranks.get(symbol, rank) != rank for symbol, rank in symbols.items()):
            self._abstraction, self._ranks, self._sent = Abstraction(self._sorts), {}, set()
        self._ranks |= symbols
        for symbol, rank in symbols.items():
            self._sorts.add(symbol, rank)
        self._declarations = [declaration(*symbol) for symbol in symbols.items()]

    def answers(
        self, questions: Sequence[Iterable[Term]], given: Iterable[Term] = (), axioms: Iterable[str] = ()
    ) -> list[str]:
        """`UNSAT`, `SAT`, `UNKNOWN` or Z3's complaint for each. `given` and `axioms` are a part of all."""
        definitions = dict.fromkeys(self._declarations)

        def asserted(formulas: Iterable[Term]) -> str:
            written = [self._abstraction.written(formula) for formula in formulas]
            definitions.update((command, None) for _, commands in written for command in commands)
            return "".join(f"(assert {text})" for text, _ in written)

        shared, scripts = "\n".join([*axioms, asserted(given)]), list(map(asserted, questions))
        answers = [UNKNOWN] * len(scripts)
        for check in self._z3.checks:
            if left := [number for number, answer in enumerate(answers) if answer == UNKNOWN]:
                replies = self._ask(definitions, shared, [scripts[number] + check for number in left])
                for number, reply in zip(left, replies, strict=True):
                    answers[number] = UNKNOWN if "canceled" in reply else reply
        return answers

    def _ask(self, definitions: Iterable[str], shared: str, scripts: Sequence[str]) -> list[str]:
        """What each script prints, or the complaint about what they share."""
        sent, self._sent = self._sent, set()
        new = [command for command in definitions if command not in sent]
        asked = "".join(f'(echo "{_NEXT}")(push){script}(pop)' for script in scripts)
        said = self._z3.ask("\n".join(["" if sent else "(pop)(push)", *new, f"(push){shared}{asked}(pop)"]))
        complaint, *replies = (part.strip() for part in said.split(f"{_NEXT}\n"))
        if not complaint:
            self._sent = sent
            sent.update(new)
        return [complaint or reply for reply in replies]
