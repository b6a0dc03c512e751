from importlib.resources import files

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lark import Lark, LarkError, Token

from lift.errors import ParseError, VcotError
from lift.smt.proof import Proof
from lift.smt.reader import parse_term
from lift.smt.script import commands, queries
from lift.smt.sexpr import read, write
from lift.smt.terms import app, conjuncts, smtlib, subterms
from lift.verus.obligations import read_units
from lift.verus.runs import Log
from lift.verus.sst import Sst

REFERENCE = Lark((files("lift.grammars") / "sexpr.lark").read_text(), parser="lalr")
PIECES = [
    "(",
    ")",
    "(",
    ")",
    " ",
    "\n",
    '"',
    "|",
    ";",
    "\\",
    "é",
    "x",
    "1",
    "!",
    "_",
    "let",
    "forall",
    "assert",
]
PIECES += [
    "(push)",
    "(pop)",
    "(check-sat)",
    "(proof ",
    "(_ quant-inst ",
    "(sk ",
    "$x1",
    "(let (($x1 ",
    ":qid",
]
PIECES += ["(assert (not ", "(=> ", "(declare-const %%location_label%%0 Bool)", "%%location_label%%0 "]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)


def plain(tree):
    return [str(child) if isinstance(child, Token) else plain(child) for child in tree.children]


@given(TEXTS)
def test_the_fast_reader_agrees_with_the_grammar(text):
    try:
        expected = plain(REFERENCE.parse(text))
    except LarkError:
        with pytest.raises(ParseError):
            read(text)
    else:
        assert read(text) == expected
        assert read(" ".join(map(write, expected))) == expected


def test_the_fast_reader_agrees_with_the_grammar_on_real_logs(case_runs):
    for path in (case_runs / "mixed_provers").glob(".verus-log/root.*"):
        text = "\n".join(command.text for command in list(commands(path.read_text()))[-40:])
        assert read(text) == plain(REFERENCE.parse(text))


@given(TEXTS | st.binary(max_size=60).map(lambda data: data.decode("latin-1")))
@pytest.mark.parametrize(
    "parse",
    [
        parse_term,
        queries,
        Sst,
        lambda text: Proof(text).root,
        lambda text: [
            *Proof(text).instantiations(),
            *Proof(text).skolemizations,
            Proof(text).declarations(),
        ],
        lambda text: list(read_units(Log("root", text, None, None), None)),
    ],
)
def test_any_text_gives_a_result_or_our_error(parse, text):
    try:
        assert parse(text) is not None
    except VcotError as error:
        assert error.problem


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(let ((a b) (b a)) (f a b))", "(f b a)"),
        ("(let ((a 1)) (let ((a (g a)) (c a)) (f a c)))", "(f (g 1) 1)"),
        ("(f (let ((a 1)) a) a)", "(f 1 a)"),
        ("(let ((x 1)) (forall ((x Int)) (p x)))", "(forall ((x Int)) (p x))"),
        ("((_ extract 7 0) (_ bv1 32))", "((_ extract 7 0) (_ bv1 32))"),
        (
            "(exists ((x Int)) (! (p x) :pattern ((p x)) :qid q :skolemid s))",
            "(exists ((x Int)) (! (p x) :pattern ((p x)) :qid q))",
        ),
    ],
)
def test_terms(text, expected):
    assert smtlib(parse_term(text)) == expected


def test_equal_terms_are_one_object():
    assert parse_term("(f (g a) (g a))").args[0] is app("g", app("a"))
    assert conjuncts(parse_term("(and a (and true b) a)")) == [app("a"), app("b")]


def test_fifty_thousand_nested_lets():
    depth = 50_000
    lets = "".join(f"(let ((@x{n + 1} (symm @x{n} p)))\n" for n in range(depth))
    proof = Proof(f"((proof (let ((@x0 (asserted p))) {lets} @x{depth}{')' * depth})))")
    node, length = proof.root, 0
    while node.premises:
        node, length = node.premises[0], length + 1
    assert (length, node.rule, node.name, proof.size) == (depth, "asserted", "@x0", depth + 1)
    nested = parse_term("(f " * depth + "a" + ")" * depth)
    assert sum(1 for _ in subterms(nested)) == depth + 1


def test_each_query_has_what_is_in_force_at_its_first_check():
    script = """(set-option :smt.mbqi false) (declare-const a Bool)
    ;; first
    (push) (assert a) (set-option :rlimit 5) (check-sat) (assert b) (check-sat) (pop)
    (set-option :smt.arith.solver 6) (set-option :regular-output-channel "file")
    (push) (assert c) (check-sat) (pop)"""
    first, second = queries(script)
    assert first.text == "(set-option :smt.mbqi false)\n(declare-const a Bool)\n(push)\n(assert a)"
    assert (first.comments, first.rlimit) == (("first",), 5)
    assert second.text.endswith("(set-option :smt.arith.solver 6)\n(push)\n(assert c)")


@pytest.mark.parametrize(
    ("after", "passed"),
    [
        ("(set-option :rlimit 0) (get-info :all-statistics) (pop)", True),
        ("(get-model) (pop)", False),
        ("(get-info :reason-unknown) (pop)", False),
        ("(assert b) (check-sat) (pop)", False),
    ],
)
def test_a_query_has_passed_only_if_its_scope_ends_with_no_further_question(after, passed):
    found = queries(f"(push) (check-sat) {after} (push) (check-sat) (pop) (push) (check-sat)")
    assert [query.passed for query in found] == [passed, True, False]


@pytest.mark.parametrize("text", ["(a)\n(assert (f", "(a)\n(pop)", "(a)\nstray", '(a)\n(echo "open)'])
def test_a_damaged_script_is_refused_with_its_name_and_a_remedy(text):
    with pytest.raises(ParseError, match=r"root\.smt2:\d+: .* record the run again"):
        queries(text, "root.smt2")
