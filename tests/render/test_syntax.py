import pytest

from lift.render.scopes import declaration, may_be_uninferred
from lift.render.syntax import Expr, Level, Unsayable, arithmetic, atom, cast, coerced, comparison, integer
from lift.verus.source import parse
from lift.verus.types import INT, NAT, UNKNOWN, Type

USIZE, CHAR = Type("usize"), Type("char")
i, n, k = atom("i", USIZE), atom("n", NAT), atom("k", INT)
reference = atom("r", Type("&", (USIZE,)))


@pytest.mark.parametrize(
    ("expr", "text"),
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
        (arithmetic(i, "/", k), "i as int / k"),
        (arithmetic(Expr("c", Level.ATOM, USIZE, loose=True), "+", i), "c as int + i"),
        (comparison(cast(k, USIZE), "<", i), "(k as usize) < i"),
        (comparison(cast(k, USIZE), "<=", i), "k as usize <= i"),
        (comparison(atom("c", CHAR), "==", integer(97)), "c == 'a'"),
        (comparison(atom("c", CHAR), "!=", integer(39)), "c != '\\u{27}'"),
        (integer(2**32 - 1), "u32::MAX"),
    ],
)
def test_casts_and_parentheses(expr, text):
    assert expr.text == text


def option(held):
    return Type("core::option::Option", (held,))


@pytest.mark.parametrize("other", [Type("m::Status"), INT, Type("tuple"), option(Type("m::Message"))])
def test_a_value_of_another_generic_instance_is_not_written(other):
    wanted = option(Type("m::Message"))
    with pytest.raises(Unsayable):
        coerced(atom("x", option(other)), wanted)
    with pytest.raises(Unsayable):
        comparison(atom("x", option(other)), "==", atom("y", wanted))


@pytest.mark.parametrize("other", [UNKNOWN, Type("param", label="T"), Type("&", (Type("m::Message"),))])
def test_a_type_that_may_fit_is_written(other):
    assert coerced(atom("x", option(other)), option(Type("m::Message"))).text == "x"


SOURCE = parse("""verus! { fn f(x: u8, o: Option<u8>) {
    /*1*/ g();
    let x = { let y = x; /*2*/ y };
    match o { Some(x) => { /*3*/ g() } None => { /*4*/ g() } }
    let mut count = 0;
    /*5*/ g();
    while count < limit { /*6*/ g(); }
} }""")


def at(marker):
    return SOURCE.text.index(f"/*{marker}*/") + 6


@pytest.mark.parametrize(
    ("name", "marker", "declared"),
    [("x", 1, -1), ("x", 2, -1), ("x", 3, "Some(x)"), ("x", 4, "let x"), ("y", 2, "let y"), ("y", 4, None)],
)
def test_a_name_means_its_nearest_declaration(name, marker, declared):
    expected = SOURCE.text.index(declared) if isinstance(declared, str) else declared
    assert declaration(SOURCE, name, at(marker)) == expected


def test_a_counter_has_a_type_once_it_is_compared():
    position = SOURCE.text.index("let mut count")
    assert [may_be_uninferred(SOURCE, "count", position, at(marker)) for marker in (5, 6)] == [True, False]
