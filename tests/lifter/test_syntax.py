"""Types, parentheses, triggers and line breaks of single expressions."""

import pytest

from lift.chain.expressions import BOUND, Form, node
from lift.chain.steps import Assert, Case, Kind, Lemma
from lift.lifter.bind import triggers
from lift.lifter.bind.typing import (
    UNINFERRED,
    Unwritable,
    arithmetic,
    cast,
    coerced,
    comparison,
    integer,
    is_evident,
    joined,
    method,
    path,
)
from lift.lifter.passes.spell import takes_range_on_trust
from lift.lifter.printer.expressions import text
from lift.lifter.printer.lines import lines_of
from lift.lifter.printer.wrapping import WIDTH, wrapped
from lift.smt.reader import parse_term
from lift.verus.encoding.library import constructed
from lift.verus.source import tokenize, walk
from lift.verus.types import BOOL, INT, NAT, UNKNOWN, Type

USIZE, CHAR = Type("usize"), Type("char")


def atom(name, type_, origin=None):
    return node(Form.VARIABLE, type_, name, origin=origin)


def call(name, *args):
    return node(Form.CALL, INT, "", path(name), *args, origin=name)


i, n, k = atom("i", USIZE), atom("n", NAT), atom("k", INT, BOUND)
reference = atom("r", Type("&", (USIZE,)))


@pytest.mark.parametrize(
    ("expr", "written"),
    [
        (coerced(i, INT), "i as int"),
        (coerced(arithmetic(i, "+", integer(1)), INT), "i + 1"),
        (coerced(arithmetic(n, "+", integer(1)), INT), "(n + 1) as int"),
        (coerced(integer(0), INT), "0"),
        (coerced(reference, INT), "*r as int"),
        (coerced(i, reference.type), "&i"),
        (coerced(atom("g", Type("Ghost", (INT,))), INT), "g@"),
        (arithmetic(k, "-", arithmetic(i, "-", n)), "k - (i - n)"),
        (arithmetic(arithmetic(k, "+", i), "*", n), "(k + i) * n"),
        (arithmetic(i, "%", integer(2)), "i % 2"),
        (arithmetic(integer(7), "%", k), "7int % k"),
        (arithmetic(i, "/", k), "i as int / k"),
        (arithmetic(atom("c", USIZE, UNINFERRED), "+", i), "c as int + i"),
        (method(integer(3), "abs", INT, origin="abs"), "3int.abs()"),
        (comparison(cast(k, USIZE), "<", i), "(k as usize) < i"),
        (comparison(cast(k, USIZE), "<=", i), "k as usize <= i"),
        (comparison(atom("c", CHAR), "==", integer(97)), "c == 'a'"),
        (comparison(atom("c", CHAR), "!=", integer(39)), "c != '\\''"),
        (integer(2**32 - 1), "u32::MAX"),
        (joined([joined([atom("a", BOOL), atom("b", BOOL)], "||"), atom("c", BOOL)], "||"), "a || b || c"),
    ],
)
def test_casts_and_parentheses(expr, written):
    assert text(expr) == written


def option(held):
    return Type("core::option::Option", (held,))


@pytest.mark.parametrize("other", [Type("m::Status"), INT, Type("tuple"), option(Type("m::Message"))])
def test_a_value_of_another_generic_instance_is_not_written(other):
    wanted = option(Type("m::Message"))
    with pytest.raises(Unwritable):
        coerced(atom("x", option(other)), wanted)
    with pytest.raises(Unwritable):
        comparison(atom("x", option(other)), "==", atom("y", wanted))


@pytest.mark.parametrize(
    ("module", "result", "holder"),
    [
        ("vstd::set", option(Type("vstd::set::Set", (INT,))), "vstd::set::Set"),
        ("vstd::seq_lib", Type("vstd::seq::Seq", (Type("vstd::set::Set"),)), "vstd::seq::Seq"),
        ("vstd::map", option(INT), None),
    ],
)
def test_a_librarys_function_without_self_belongs_to_its_modules_type(module, result, holder):
    assert constructed(module, result) == holder


def test_a_type_that_is_not_known_may_fit():
    assert text(coerced(atom("x", option(UNKNOWN)), option(Type("m::Message")))) == "x"


@pytest.mark.parametrize(
    ("term", "is_legal"),
    [
        (call("f", k), True),
        (call("f", arithmetic(k, "+", integer(1))), True),
        (arithmetic(n, "%", k), True),
        (k, False),
        (cast(k, NAT), False),
        (comparison(k, "<=", n), False),
        (call("f", comparison(k, "<=", n)), False),
        (call("f", n), False),
        (call("f", k, node(Form.ARRAY, Type("array"), "", n)), False),
    ],
    ids=lambda value: value if isinstance(value, bool) else text(value),
)
def test_a_trigger_is_an_operation_on_the_variable_with_no_logic_inside(term, is_legal):
    assert triggers.covers((term,), [k]) is is_legal


@pytest.mark.parametrize(
    ("left", "operator", "right", "evident"),
    [(k, "==", k, True), (k, "<", k, False), (k, "==", n, False), (integer(1), "<", integer(2), True)],
)
def test_what_says_nothing_is_known_by_its_form(left, operator, right, evident):
    assert is_evident(comparison(left, operator, right)) is evident


def test_a_trigger_that_calls_a_closure_is_marked_as_verus_would_not_choose_it():
    plain = call("f", k, call("g", n))
    through_a_closure = call("f", k, node(Form.CALL, INT, "", atom("g", Type("fn")), n, origin="g"))
    assert triggers.goes_without_saying([(plain,)], plain, [k])
    assert not triggers.goes_without_saying([(through_a_closure,)], through_a_closure, [k])


def test_calls_nested_past_the_stack_are_printed():
    expr = k
    for _ in range(5_000):
        expr = call("f", expr)
    assert text(expr) == "f(" * 5_000 + "k" + ")" * 5_000


@pytest.mark.parametrize("joint", [" && ", " + ", ".push(0).", ", "])
@pytest.mark.parametrize("indent", [0, 40])
def test_a_long_line_is_broken_between_its_tokens(joint, indent):
    line = f"assert({joint.join(f'value_{number}(x)' for number in range(60))});"
    pieces = wrapped(line, indent)
    assert max(map(len, pieces)) + indent + 4 <= WIDTH
    assert [t.text for t in walk(tokenize("\n".join(pieces))[0])] == [t.text for t in walk(tokenize(line)[0])]


@pytest.mark.parametrize(
    ("argument", "term", "is_trusted"),
    [
        (cast(arithmetic(n, "-", k), Type("u8")), "(f (- n k))", True),
        (cast(arithmetic(n, "-", k), Type("u8")), "(f (uClip 8 (- n k)))", False),
        (cast(n, Type("u8")), "(f n)", False),
        (arithmetic(n, "-", k), "(f (- n k))", False),
    ],
)
def test_a_lemma_may_not_narrow_a_difference_that_its_terms_leave_whole(argument, term, is_trusted):
    lemma = Lemma(id="o1.1", claim=parse_term(term), expr=call("f", argument))
    assert takes_range_on_trust(lemma) is is_trusted


@pytest.mark.parametrize(("prover", "is_inlined"), [("", True), ("nonlinear_arith", False)])
def test_a_lone_case_becomes_an_implication_unless_its_assertion_names_a_prover(prover, is_inlined):
    claim = Assert(id="o1.2", kind=Kind.ARITHMETIC, expr=path("x * x > 0"), prover=prover)
    case = Case(id="o1.1", expr=path("x > 0"), body=(claim,))
    text = "\n".join(line.text for line in lines_of([case], ghost=True, room=100))
    assert ("x > 0 ==> x * x > 0" in text, prover in text) == (is_inlined, True)
