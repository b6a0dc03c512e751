"""Made-up chains, put to the checker in a query that has Verus's own prelude and can be satisfied."""

from contextlib import closing

from lift.chain.checking import QueryChecker
from lift.chain.steps import Assert, Chain, Kind, Premise
from lift.chain.uses import Use
from lift.smt.reader import parse_term
from lift.smt.sorts import Rank
from lift.smt.terms import TRUE
from lift.verus.encoding.axioms import Axioms
from lift.verus.obligations import read_units
from lift.verus.runs import Log

#: All of these are true, or are not switched on.
AXIOMS = """
(declare-const n Int) (declare-const fuel%off. FuelId)
(assert (forall ((x Int) (y Int)) (! (exists ((x Int)) (= x y)) :qid user_shadowing)))
(assert (forall ((x Int)) (! (let ((y x)) (exists ((x Int)) (not (= x y)))) :qid user_let)))
(declare-fun small (Int) Int)
(assert (forall ((x Int)) (! (<= 0 (small x) 9) :pattern ((small x)) :qid user_small)))
(assert (=> (fuel_bool fuel%off.) (forall ((x Int)) (! (< x x) :qid user_off))))
(assert (forall ((x Poly)) (! (not (and (has_type x BOOL) (has_type x INT))) :qid user_apart)))
"""
GOAL = """(push) (declare-const %%location_label%%0 Bool) (assert fuel_defaults)
(assert (not (=> %%location_label%%0 (> n 0)))) (check-sat) (pop)"""
SYMBOLS = {f"{name}!skolem_q!0": Rank((), "Int") for name in "abcdefgh"}
SYMBOLS["two!skolem_q!0"] = Rank(("Int", "Int"), "Int")


def term(text):
    """`?a` is short for one of the symbols that a chain may take as witnesses."""
    for symbol in SYMBOLS:
        text = text.replace(f" ?{symbol.partition('!')[0]}", f" {symbol}")
        text = text.replace(f"(?{symbol.partition('!')[0]}", f"({symbol}")
    return parse_term(text)


def use(quantifier, *values, **kind):
    quantifier = term(quantifier) if isinstance(quantifier, str) else quantifier
    return Premise(TRUE, Use(quantifier, tuple(term(f" {value}") for value in values), None, **kind))


def witness(quantifier, *values):
    return use(quantifier, *values, is_witness=True)


def claiming(claim, *premises, name="o1.1"):
    return Assert(
        id=name, kind=Kind.FACT, claim=term(claim) if isinstance(claim, str) else claim, premises=premises
    )


class Context:
    def __init__(self, log):
        """`log` is the text of one of Verus's, of which this takes all that is ahead of the first query."""
        (self.unit,) = read_units(Log("log", log.partition("(push)")[0] + AXIOMS + GOAL, None, None), None)
        self.axioms = Axioms()
        self.axioms.extend(self.unit.query)

    def axiom(self, qid, *values):
        return use(self.axioms.named(qid)[0], *values, is_axiom=True)

    def verdicts(self, *steps):
        chain = Chain("o1", steps, None, 1, SYMBOLS)
        with closing(QueryChecker(self.unit.query, self.axioms)) as checker:
            return checker.check(chain, self.unit.obligations[0])
