"""Entailment between formulas, with every quantified subformula read as an uninterpreted atom."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from lift import limits
from lift.errors import LimitError
from lift.kernel.abstraction import Abstraction
from lift.smt.script import Query
from lift.smt.session import CORE, Answer, Status, declaring
from lift.smt.sexpr import read
from lift.smt.sorts import Rank, Sorts, declaration
from lift.smt.terms import TRUE, Term, negate

_Premises = dict[Term, list[frozenset[Term]]]
_OPTIONS = ("produce-unsat-cores true", "model true", "smt.case_split 3")
_WORTH_A_MODEL = 4


class Entailments:
    """Answers for one query, and must be closed. Each formula gets a switch, which a question assumes.

    The premises that questions share are a *background*, which is asserted once, in a scope of its own. Z3
    then has its consequences ready, and leaves it out of its cores.
    """

    def __init__(self, query: Query) -> None:
        self.sorts = Sorts(query.commands)
        self.abstract = Abstraction(self.sorts)
        self._session = declaring(query.commands, *_OPTIONS)
        self._asserted: frozenset[Term] = frozenset()
        self._sent: Sequence[Term] = ()
        self.restart({})

    def restart(self, symbols: Mapping[str, Rank]) -> None:
        """Forget the formulas so far, and declare the symbols that a proof made up."""
        self._switches, self._formulas, self._defined = dict[Term, str](), dict[str, Term](), set[str]()
        #: For each claim, premises that gave it, the cores among those, and premises that did not.
        self._enough, self._cores, self._too_few = _Premises(), _Premises(), _Premises()
        self._checks = self._work = 0
        #: The limits that the work since then has met.
        self.limits: set[str] = set()
        #: The commands that have been sent inside the background's scope, and so go with it.
        self._inside: list[str] = []
        self._background: Sequence[Term] = ()
        self._assert(())
        self._session.pop()
        self._session.push()
        for symbol, rank in symbols.items():
            self.sorts.add(symbol, rank)
            self._session.tell(declaration(symbol, rank))

    def expect(self, background: Sequence[Term]) -> None:
        """Tell which premises the next questions are likely to share. That changes no verdict."""
        self._background = background

    def close(self) -> None:
        self._session.close()

    def is_spent(self) -> bool:
        """Whether the checks since `restart` have used up the resource count of one chain."""
        return self._work >= limits.CHAIN_RLIMIT

    def entails(self, premises: Collection[Term], claim: Term) -> bool:
        return claim is TRUE or self._sufficient(premises, (), claim) is not None

    def observe(self, premises: Sequence[Term], claims: Sequence[Term]) -> None:
        """Find one model of the premises, which answers "no" for each claim or else for its negation.

        A model costs as much as two checks, so none is made for fewer claims than `_WORTH_A_MODEL`.
        """
        given = frozenset(premises)
        open_ = [
            claim for claim in dict.fromkeys(claims) if claim not in given and self._is_open(given, claim)
        ]
        if len(open_) >= _WORTH_A_MODEL:
            self._keep_background(given)
            texts = " ".join(map(self._text, open_))
            answer = self._ask(premises, f"(get-value ({texts}))")
            values = read(answer.reply)[0] if answer.status is Status.SAT else ()
            for claim, value in zip(open_, (pair[-1] for pair in values), strict=False):
                if value in ("true", "false"):
                    self._too_few.setdefault(claim if value == "false" else negate(claim), []).append(given)

    def core(self, premises: Collection[Term], claim: Term) -> list[Term] | None:
        """Some of the premises that imply the claim, in their order; None if all of them do not."""
        given = frozenset(premises)
        if (used := next((known for known in self._cores.get(claim, ()) if known <= given), None)) is None:
            if (used := self._check((), premises, given, claim)) is None:
                return None
            self._cores.setdefault(claim, []).append(used)
        return list(dict.fromkeys(filter(used.__contains__, premises)))

    def fewest(
        self,
        fixed: Sequence[Term],
        optional: Sequence[Term],
        claim: Term,
        tried: Collection[Term] | None = None,
    ) -> list[Term] | None:
        """A set of the optional premises from which none can be left out, or none of those that are `tried`.

        Later ones are dropped first.
        """
        given = set(fixed)
        kept = [premise for premise in dict.fromkeys(optional) if premise not in given]
        if (enough := self._sufficient(fixed, kept, claim)) is None:
            return None
        kept = [premise for premise in kept if premise in enough]
        for candidate in kept[::-1]:
            if candidate in kept and (tried is None or candidate in tried):
                rest = [premise for premise in kept if premise is not candidate]
                if (enough := self._sufficient(fixed, rest, claim)) is not None:
                    kept = [premise for premise in rest if premise in enough]
        return kept

    def _sufficient(
        self, fixed: Collection[Term], optional: Sequence[Term], claim: Term
    ) -> frozenset[Term] | None:
        """Return premises that give the claim, with few of the optional ones. None if all do not."""
        given = frozenset(fixed).union(optional)
        known = next((known for known in reversed(self._enough.get(claim, ())) if known <= given), None)
        return self._check(fixed, optional, given, claim) if known is None else known

    def _check(
        self, fixed: Collection[Term], optional: Iterable[Term], given: frozenset[Term], claim: Term
    ) -> frozenset[Term] | None:
        if any(given <= known for known in self._too_few.get(claim, ())):
            return None
        if fixed:
            self._keep_background(given.difference(optional))
        else:
            self._assert(())
        answer = self._ask([*fixed, *optional, negate(claim)], CORE)
        if not answer.is_unsat:
            self._too_few.setdefault(claim, []).append(given)
            return None
        used = self._asserted | given.intersection(map(self._formulas.__getitem__, answer.core))
        self._enough.setdefault(claim, []).append(used)
        return used

    def _is_open(self, given: frozenset[Term], claim: Term) -> bool:
        is_refuted = any(given <= known for known in self._too_few.get(claim, ()))
        return not (is_refuted or any(known <= given for known in self._enough.get(claim, ())))

    def _ask(self, formulas: Iterable[Term], then: str) -> Answer:
        """Ask whether some formulas can hold together with what is asserted."""
        self._checks += 1
        if self._checks > limits.CHAIN_CHECKS:
            self.limits.add("CHAIN_CHECKS")
            raise LimitError(f"it takes more than {limits.CHAIN_CHECKS:,} checks")
        known, asserted = self._switches, self._asserted
        switches = [known.get(f) or self._switch(f) for f in formulas if f not in asserted]
        answer = self._session.check(rlimit=limits.ENTAILMENT_RLIMIT, assuming=switches, then=then)
        self._work += answer.work
        if answer.status is Status.EXHAUSTED:
            self.limits.add("ENTAILMENT_RLIMIT")
        return answer

    def _keep_background(self, given: frozenset[Term]) -> None:
        """Have as much of the background asserted as is among some premises."""
        if not given.issuperset(self._background):
            self._background = [premise for premise in self._background if premise in given]
        self._assert(self._background)

    def _assert(self, background: Sequence[Term]) -> None:
        """Have just these formulas asserted."""
        if background is self._sent or not (background or self._asserted):
            return
        if self._asserted:
            self._session.pop()
            self._session.tell("".join(self._inside))
        self._asserted, self._inside, self._sent = frozenset(), [], background
        if background:
            switches = [self._switches.get(formula) or self._switch(formula) for formula in background]
            self._session.push()
            self._session.tell(f"(assert (and true {' '.join(switches)}))")
            self._asserted = frozenset(background)

    def _switch(self, formula: Term) -> str:
        text, switch = self._text(formula), f"s%{len(self._switches)}"
        self._switches[formula], self._formulas[switch] = switch, formula
        self._tell(f"(declare-const {switch} Bool)(assert (=> {switch} {text}))")
        return switch

    def _text(self, formula: Term) -> str:
        """Return a formula as the solver reads it, and define the names in it."""
        text, definitions = self.abstract.written(formula)
        if new := [command for command in definitions if command not in self._defined]:
            self._defined.update(new)
            self._tell("".join(new))
        return text

    def _tell(self, commands: str) -> None:
        self._session.tell(commands)
        if self._asserted:
            self._inside.append(commands)
