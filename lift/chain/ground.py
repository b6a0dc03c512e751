"""Entailment between formulas, with every quantified subformula read as an uninterpreted atom."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial

from lift.chain.abstraction import Abstraction
from lift.errors import LimitError, VcotError
from lift.limits import CHAIN_CHECKS, CHAIN_RLIMIT
from lift.smt.script import Query
from lift.smt.solver import LazySolver, SolverFailure, resource_count
from lift.smt.sorts import Rank, declaration, is_declaration
from lift.smt.terms import TRUE, Term, fold, negate, spell

_RLIMIT = 2_000_000
# A limit that is in force at a `push` bounds all the work until its `pop`. One set later bounds each check.
_UNLIMITED = "(set-option :rlimit 0)"
_INLINE_CHARACTERS = 240
#: Most chains take fewer checks, and are spared the question of what they cost.
_FREE_CHECKS = 200
# Arithmetic is as Verus has it. Relevancy only steers quantifiers, and there are none here.
_OPTIONS = "".join(
    f"(set-option :{option})"
    for option in (
        "produce-unsat-cores true",
        "model false",
        "auto_config false",
        "smt.arith.solver 2",
        "smt.arith.nl false",
        "smt.relevancy 0",
    )
)


class Workbench:
    """The solver that the queries of one log share. Each one's context starts with that of the one before."""

    def __init__(self) -> None:
        self._solver = LazySolver(_OPTIONS)
        self._query: Query | None = None
        self._declared = 0

    def ask(self, query: Query, script: str) -> str:
        if query is not self._query:
            shared = query.scope or 0
            new, own = (
                "\n".join(command.text for command in part if is_declaration(command))
                for part in (query.commands[self._declared : shared], query.commands[shared:])
            )
            script = f"{_UNLIMITED}{'(pop 2)' if self._query else ''}{new}(push){own}(push){script}"
            self._query, self._declared = query, shared
        try:
            return self._solver.ask(script)
        except SolverFailure:
            self._query, self._declared = None, 0
            raise

    def close(self) -> None:
        self._solver.close()


class Ground:
    """Answers for one query. Each formula gets a switch, so a question is one `check-sat-assuming`."""

    def __init__(self, query: Query, abstract: Abstraction, bench: Workbench) -> None:
        self.sorts = abstract.sorts
        self.abstract = abstract
        self._ask = partial(bench.ask, query)
        self._checks = 0
        self._start: int | None = None
        #: Whether a check since `restart` was past its limit, and so counted as not entailed.
        self.has_given_up = False
        self._pending: list[str] = []
        #: Each term's text, and the commands that define the names in it.
        self._texts: dict[Term, tuple[str, tuple[str, ...]]] = {}
        self._defined: set[str] = set()
        self._switches: dict[Term, str] = {}
        self._formulas: dict[str, Term] = {}
        #: For each claim, premises that gave it and premises that did not. They settle many later questions.
        self._enough: dict[Term, list[frozenset[Term]]] = {}
        self._cores: dict[Term, list[frozenset[Term]]] = {}
        self._too_few: dict[Term, list[frozenset[Term]]] = {}

    def restart(self, symbols: Mapping[str, Rank]) -> None:
        """Forget the formulas so far, and declare the symbols that a proof made up."""
        self._switches, self._formulas, self._defined = {}, {}, set()
        self._enough, self._cores, self._too_few = {}, {}, {}
        self._pending, self._checks = [f"{_UNLIMITED}(pop)(push)(set-option :rlimit {_RLIMIT})"], 0
        self._start, self.has_given_up = None, False
        for symbol, rank in symbols.items():
            self.sorts.add(symbol, rank)
            self._pending.append(declaration(symbol, rank))

    def is_spent(self) -> bool:
        """Whether the checks since `restart` have used up the resource count of one chain."""
        if self._checks < _FREE_CHECKS:
            return False
        count = resource_count(self._ask)
        self._start = self._start or count
        return count - self._start >= CHAIN_RLIMIT

    def entails(self, premises: Collection[Term], claim: Term) -> bool:
        given = frozenset(premises)
        if claim is TRUE or any(known <= given for known in self._enough.get(claim, ())):
            return True
        return self._check(premises, given, claim)

    def core(self, premises: Collection[Term], claim: Term) -> list[Term] | None:
        """Some of the premises that imply the claim, in their order; None if all of them do not."""
        used = self._core(premises, claim)
        return None if used is None else list(dict.fromkeys(filter(used.__contains__, premises)))

    def fewest(self, fixed: Sequence[Term], optional: Sequence[Term], claim: Term) -> list[Term] | None:
        """A set of the optional premises from which none can be left out. Later ones are dropped first."""
        core = self._core([*fixed, *optional], claim)
        if core is None:
            return None
        given = set(fixed)
        kept = [premise for premise in dict.fromkeys(optional) if premise in core and premise not in given]
        for candidate in kept[::-1]:
            if candidate in kept:
                rest = [premise for premise in kept if premise is not candidate]
                if (core := self._core([*fixed, *rest], claim)) is not None:
                    kept = [premise for premise in rest if premise in core]
        return kept

    def _core(self, premises: Collection[Term], claim: Term) -> frozenset[Term] | None:
        given = frozenset(premises)
        for known in self._cores.get(claim, ()):
            if known <= given:
                return known
        if not self._check(premises, given, claim):
            return None
        used = self._ask("(get-unsat-core)").strip("()\n ").split()
        core = given.intersection(map(self._formulas.__getitem__, used))
        self._cores.setdefault(claim, []).append(core)
        self._enough[claim][-1] = core
        return core

    def _check(self, premises: Collection[Term], given: frozenset[Term], claim: Term) -> bool:
        if any(given <= known for known in self._too_few.get(claim, ())):
            return False
        self._checks += 1
        if self._checks > CHAIN_CHECKS:
            raise LimitError(f"it takes more than {CHAIN_CHECKS:,} checks")
        known = self._switches
        switches = " ".join([known.get(f) or self._switch(f) for f in (*premises, negate(claim))])
        script, self._pending = "\n".join([*self._pending, f"(check-sat-assuming ({switches}))"]), []
        verdict = self._ask(script).strip()
        if verdict not in ("sat", "unsat", "unknown") and "canceled" not in verdict:
            raise VcotError(f"Z3 did not take a formula: {verdict.splitlines()[0]}")
        self.has_given_up |= verdict not in ("sat", "unsat")
        (self._enough if verdict == "unsat" else self._too_few).setdefault(claim, []).append(given)
        return verdict == "unsat"

    def _switch(self, formula: Term) -> str:
        text, definitions = fold(self.abstract(formula), self._spell, self._texts)
        if definitions:
            self._pending += [command for command in definitions if command not in self._defined]
            self._defined.update(definitions)
        switch = self._switches[formula] = f"s%{len(self._switches)}"
        self._formulas[switch] = formula
        self._pending.append(f"(declare-const {switch} Bool)(assert (=> {switch} {text}))")
        return switch

    def _spell(self, term: Term, below: list[tuple[str, tuple[str, ...]]]) -> tuple[str, tuple[str, ...]]:
        text = spell(term, [inner for inner, _ in below])
        definitions = [command for _, commands in below for command in commands]
        if term.op.startswith(("forall%", "exists%")):
            definitions.append(declaration(term.op, self.sorts.rank(term.op) or Rank((), "Bool")))
        if len(text) > _INLINE_CHARACTERS and below:
            name = f"t%{len(self._texts)}"
            definitions.append(f"(define-fun {name} () {self.sorts.of(term)} {text})")
            text = name
        return text, tuple(dict.fromkeys(definitions))
