"""What a use of a quantifier gives, rebuilt from the quantifier and the values alone."""

from collections.abc import Container, Iterable

from lift.chain.uses import Use
from lift.smt.sorts import Sorts
from lift.smt.terms import Binder, Term, app, implies, subterms
from lift.verus.encoding.axioms import Axioms
from lift.verus.encoding.building import as_choice, chosen_values
from lift.verus.encoding.normal import instance
from lift.verus.encoding.symbols import Sense, sense


class Unjustified(Exception):
    """A step breaks a rule. The message says which."""


class Instances:
    """Serves one proof, in which no value may be the witness of two quantifiers."""

    def __init__(self, axioms: Axioms, sorts: Sorts) -> None:
        self._axioms, self._sorts = axioms, sorts
        #: For each Skolem symbol, the uses that it is a witness in, and the symbols that those depend on.
        self._served: dict[str, list[tuple[Use, Term]]] = {}
        self._needs: dict[str, set[str]] = {}
        self._formulas: dict[Use, Term] = {}

    def formula(self, use: Use) -> Term:
        if use not in self._formulas:
            self._formulas[use] = self._formula(use)
        return self._formulas[use]

    def _formula(self, use: Use) -> Term:
        quantifier, values = use.quantifier, use.values
        if quantifier.op not in ("forall", "exists") or any(term.free for term in (quantifier, *values)):
            raise Unjustified("an instance is not of a closed quantifier at closed terms")
        if [variable.sort for variable in quantifier.variables] != list(map(self._sorts.of, values)):
            raise Unjustified(f"the values do not fit the variables of {quantifier.qid}")
        body = instance(quantifier, values)[0]
        if use.is_witness:
            self._take_fresh(use)
        elif use.is_axiom:
            if not self._axioms.asserts(quantifier):
                raise Unjustified(f"the run has no such axiom as {quantifier.qid or 'this one'}")
            return _chosen(body) or body
        # `forall => body` and `body => exists` hold at any value, and their converses at a witness.
        is_forward = (quantifier.op == "forall") != use.is_witness
        return implies(quantifier, body) if is_forward else implies(body, quantifier)

    def _take_fresh(self, use: Use) -> None:
        """Under other quantifiers, a witness is a function of their values, such as `sk(a)`."""
        symbols = [value.op for value in use.values]
        for value in use.values:
            if (
                sense(value) is not Sense.SKOLEM
                or self._sorts.declares(value.op)
                or symbols.count(value.op) > 1
            ):
                raise Unjustified(f"the value {value.op} is not fresh")
            for other, taken in self._served.setdefault(value.op, []):
                if [v.op for v in other.values] != symbols or not _agree(use, value, other, taken):
                    raise Unjustified(f"the value {value.op} is not fresh: it serves two quantifiers")
            needs = [part.op for part in strays([use.quantifier], value.args)]
            for symbol in needs:
                needs += self._needs.get(symbol, set()).difference(needs)
            if not set(symbols).isdisjoint(needs):
                raise Unjustified(f"the value {value.op} is not fresh: its own quantifier depends on it")
            self._served[value.op].append((use, value))
            self._needs.setdefault(value.op, set()).update(needs)


def strays(terms: Iterable[Term], named: Container[Term]) -> list[Term]:
    """The values of Z3's own making in some terms, outside those that are `named`."""
    parts = subterms(*terms, children=lambda term: () if term in named else term.args)
    return [part for part in parts if sense(part) is Sense.SKOLEM and part not in named]


def _agree(use: Use, value: Term, other: Use, taken: Term) -> bool:
    """Whether two quantifiers, and their other witnesses, differ only as the arguments of these two do."""
    seen = set(zip(value.args, taken.args, strict=True))
    todo: list[tuple[Term, Term]] = [(use.quantifier, other.quantifier)]
    for mine, theirs in todo:
        if mine is not theirs and (mine, theirs) not in seen:
            seen.add((mine, theirs))
            binds = [term.variables if isinstance(term, Binder) else () for term in (mine, theirs)]
            if not mine.args or (mine.op, len(mine.args), binds[0]) != (
                theirs.op,
                len(theirs.args),
                binds[1],
            ):
                return False
            todo += zip(mine.args, theirs.args, strict=True)
    return all(v.args == value.args for v in use.values) or use.values == other.values


def _chosen(body: Term) -> Term | None:
    """The axiom of `choose` is `(exists x. P) => exists x. P && c == x`, which is to say `P` at `c`."""
    if body.op != "=>" or not all(isinstance(part, Binder) and part.op == "exists" for part in body.args):
        return None
    exists, then = body.args
    assert isinstance(exists, Binder) and isinstance(then, Binder)
    for term in subterms(then.body):
        if not term.free and then.body is app(
            "and", exists.body, app("=", term, as_choice(exists.variables))
        ):
            return implies(exists, exists.at(chosen_values(term, exists.variables))[0])
    return None
