"""Changes to the terms of a proof, on terms that are written out here."""

from unittest.mock import Mock

import pytest

from lift.chain.uses import Use
from lift.lifter.bind.calls import is_nested_choice
from lift.lifter.plan.extract import _at_witnesses
from lift.lifter.plan.likeness import shape
from lift.lifter.plan.triggers import can_be_restated
from lift.lifter.printer.wrapping import wrapped
from lift.smt.reader import parse_term
from lift.verus.encoding.laws import distributed, is_identity


def witness(quantifier, value):
    return Use(parse_term(quantifier), (parse_term(value),), None, is_witness=True)


def test_a_witness_inside_another_takes_the_arguments_that_have_a_name():
    named, other = (witness("(exists ((y Int)) (p y))", f"(sk (f {arg} c))") for arg in ("a", "(g d)"))
    inner = witness("(exists ((z Int)) (q z (sk (f b c))))", "(inner (sk (f b c)))")
    moved = _at_witnesses([other, named, inner])[-1]
    assert moved.values == (parse_term("(inner (sk (f a c)))"),)
    assert moved.quantifier is parse_term("(exists ((z Int)) (q z (sk (f a c))))")


@pytest.mark.parametrize(
    ("product", "sum_"),
    [
        ("(Mul x (+ i 1))", "(+ (Mul x i) x)"),
        ("(Mul (- i 2) x)", "(- (Mul i x) (* 2 x))"),
        ("(Mul x (+ i j))", None),
    ],
)
def test_a_product_is_multiplied_out_by_a_numeral(product, sum_):
    law = distributed(parse_term(product))
    assert law is (sum_ and parse_term(f"(= {product} {sum_})"))
    assert law is None or is_identity(law)
    assert not is_identity(parse_term(f"(= {product} (+ (Mul x i) 1))"))


@pytest.mark.parametrize(
    ("body", "can"),
    [
        ("(=> (> k 0) (p (f k)))", True),
        ("(and (> k 0) (p (f k)))", False),
        ("(=> (p (f k)) (and a b))", True),
    ],
)
def test_a_forall_is_restated_only_if_each_part_has_its_trigger(body, can):
    assert can_be_restated(parse_term(f"(forall ((k Int)) (! {body} :pattern ((f k))))")) is can


def test_quantifiers_have_one_shape_whatever_they_call_their_variables():
    one, same, swapped = (
        shape(parse_term(f"(forall (({a} Int)) (exists (({b} Int)) (< {left} {right})))"))
        for a, b, left, right in ("abab", "xyxy", "xyyx")
    )
    assert one is same is not swapped


def test_a_line_is_not_broken_inside_the_arguments_of_a_type():
    empty = "IMap::<(), Sum<Left, Right>>::empty()"
    pieces = wrapped(f"let all = {empty}.union_prefer_right({empty}).remove_keys({empty}.dom());", 50)
    assert len(pieces) > 1
    assert all(piece.count("<") == piece.count(">") for piece in pieces)


@pytest.mark.parametrize(
    ("condition", "is_nested"), [("(p s h)", False), ("(forall ((j Int)) (q s j h))", True)]
)
def test_a_choice_with_a_quantifier_in_its_condition_is_told_apart(condition, is_nested):
    exists = f"(exists ((s Int)) {condition})"
    axiom = parse_term(f"(forall ((h Int)) (=> {exists} (exists ((s Int)) (and {condition} (= (c h) s)))))")
    assert is_nested_choice(Mock(closure=lambda _: axiom), "c") is is_nested
