"""A quantifier hides the variables of its own names, and captures no other."""

import pytest

from lift.smt.reader import parse_term
from lift.smt.terms import variable

NAMES = {"x": variable("x", "Int")}


@pytest.mark.parametrize(
    ("quantifier", "values", "body"),
    [
        ("(forall ((x Int) (y Int)) (exists ((x Int)) (= x y)))", ["0", "1"], "(exists ((x Int)) (= x 1))"),
        (
            "(forall ((x Int)) (and (p x) (exists ((x Int)) (p x))))",
            ["0"],
            "(and (p 0) (exists ((x Int)) (p x)))",
        ),
        (
            "(forall ((y Int)) (exists ((x Int)) (< x y)))",
            ["(+ x 1)"],
            "(exists ((x~1 Int)) (< x~1 (+ x 1)))",
        ),
    ],
)
def test_an_instance_replaces_only_its_own_variables(quantifier, values, body):
    found = parse_term(quantifier).at([parse_term(value, names=NAMES) for value in values])[0]
    assert found is parse_term(body, names=NAMES)


@pytest.mark.parametrize(
    ("inner", "meaning"),
    [
        ("(exists ((x Int)) (< x y))", "(exists ((x~1 Int)) (< x~1 x))"),
        ("(and (p y) (exists ((x Int)) (p x)))", "(and (p x) (exists ((x Int)) (p x)))"),
    ],
)
def test_a_let_keeps_the_variable_that_it_names(inner, meaning):
    assert parse_term(f"(forall ((x Int)) (let ((y x)) {inner}))").body is parse_term(meaning, names=NAMES)
