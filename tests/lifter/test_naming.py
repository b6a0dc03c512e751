"""The spelling that a term takes from the equations around it."""

import pytest

from lift.lifter.plan.naming import Namer
from lift.smt.reader import parse_term
from lift.smt.script import commands
from lift.smt.sorts import Sorts

DECLARED = """(declare-sort S 0) (declare-const hidden S) (declare-const v S) (declare-const w S)
(declare-fun f (S) S) (declare-fun g (S) S)"""


def equations(*texts):
    return [parse_term(f"(= {text})").args for text in texts]


@pytest.mark.parametrize(
    ("defining", "stated", "term", "named"),
    [
        (["v (f w)"], [], "(g (f w))", "(g v)"),
        ([], ["v (f w)"], "(g (f w))", "(g (f w))"),  # to write `v` would hide that the clause is used
        ([], ["w (f hidden)"], "(g (f hidden))", "(g w)"),
        ([], [], "(g (f hidden))", None),
    ],
)
def test_an_authors_equation_names_only_what_has_no_other_name(defining, stated, term, named):
    def cost(part):
        return None if part.op == "hidden" else 1.0

    namer = Namer(equations(*defining), equations(*stated), cost, Sorts(commands(DECLARED, "")), ())
    assert namer.name(parse_term(term)) is (named and parse_term(named))
