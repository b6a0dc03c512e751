"""The spelling that a term takes from the equations around it."""

import pytest

from lift.chain.expressions import Form, node
from lift.chain.steps import Choose, Kind, Step, reworded
from lift.lifter.plan.naming import Namer
from lift.smt.reader import parse_term
from lift.smt.script import commands
from lift.smt.sorts import Sorts
from lift.verus.types import BOOL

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


def test_a_step_that_chooses_keeps_its_choose_when_that_term_gets_a_name():
    inner, short, name = (node(Form.VARIABLE, BOOL, label) for label in ("inner", "short", "name"))
    choose = node(Form.BINDER, BOOL, "choose", inner)
    steps = [Choose(id="a", expr=choose), Step(id="b", kind=Kind.CHOOSE, expr=choose)]
    chooses, uses = reworded(steps, {choose: name, inner: short})
    assert (chooses.expr, uses.expr) == (node(Form.BINDER, BOOL, "choose", short), name)
