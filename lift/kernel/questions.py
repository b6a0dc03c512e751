"""Put questions to Z3. Each is some formulas, and is answered by whether they can all hold."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from lift.kernel.abstraction import Abstraction
from lift.smt.sorts import Rank, Sorts, declaration
from lift.smt.terms import Term

UNSAT, SAT, UNKNOWN = "unsat", "sat", "unknown"
#: Is given definitions, whether to forget the earlier ones first, assertions, and some questions that each
#: add to those. Gives `UNSAT`, `SAT`, `UNKNOWN` or Z3's complaint for each. Z3 has the query's declarations.
Z3 = Callable[[str, bool, str, Sequence[str]], list[str]]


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
        if not questions:
            return []
        definitions = dict.fromkeys(self._declarations)

        def asserted(formulas: Iterable[Term]) -> str:
            written = [self._abstraction.written(formula) for formula in formulas]
            definitions.update((command, None) for _, commands in written for command in commands)
            return "".join(f"(assert {text})" for text, _ in written)

        shared, scripts = "\n".join([*axioms, asserted(given)]), list(map(asserted, questions))
        sent, self._sent = self._sent, set()
        new = "\n".join(command for command in definitions if command not in sent)
        answers = self._z3(new, not sent, shared, scripts)
        if set(answers) <= {UNSAT, SAT, UNKNOWN}:
            self._sent = sent
            sent.update(definitions)
        return answers
