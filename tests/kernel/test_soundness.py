"""In a query that can be satisfied, no chain gives `false`."""

import random
from dataclasses import replace
from itertools import count

import pytest
from forging import Context, claiming, term, use, witness

from lift.chain.steps import Basis, Case, Cited, Forall, Premise, Split
from lift.smt.terms import FALSE, TRUE, Binder

SOME = "core!option.Option./Some"
NONE = "(Poly%core!option.Option. core!option.Option./None)"


@pytest.fixture(scope="module")
def context(case_runs):
    return Context((case_runs / "borrows" / ".verus-log" / "root.smt2").read_text())


def identity(text):
    return Premise(term(text), Basis.IDENTITY)


def typing(text):
    return Premise(term(text), Basis.TYPING)


def three_integers():
    return [identity(f"(= (%I (I {n})) {n})") for n in range(3)]


def an_identity_without_its_guard(_):
    return [*three_integers(), *(identity(f"(= (B (%B (I {n}))) (I {n}))") for n in range(3))]


def a_typing_fact_of_the_right_shape(context):
    boxes = [context.axiom("prelude_box_unbox_bool", f"(I {n})") for n in range(3)]
    return [*three_integers(), *boxes, *(typing(f"(has_type (I {n}) BOOL)") for n in range(3))]


def a_variable_that_another_hides(context):
    instance = context.axiom("user_shadowing", "0", "1")
    return [instance, witness(instance.source.clause, "?a")]


def a_let_under_a_variable_of_the_same_name(context):
    instance = context.axiom("user_let", "0")
    return [instance, witness(instance.source.clause, "?a")]


def a_real_for_an_integer(context):
    return [context.axiom("prelude_unbox_box_int", "(ite true 0.5 1)")]


def an_axiom_that_is_switched_off(context):
    return [context.axiom("user_off", "0")]


def a_field_of_none_at_two_types(context):
    premises = [context.axiom("user_apart", f"({SOME}/?0 (%Poly%core!option.Option. {NONE}))")]
    for type_ in ("BOOL", "INT"):
        premises.append(context.axiom("internal_core!option.Option./None_constructor_definition", "$", type_))
        premises.append(context.axiom(f"internal_{SOME}/0_invariant_definition", "$", type_, NONE))
    return premises


def an_unused_variable_named_like_a_placeholder(_):
    """Were the two one formula to the checker, it would both hold and fail."""
    holds = witness("(forall ((z Int) (0 Int)) (exists ((y Int)) (> y z)))", "?a", "?b")
    fails = use("(forall ((z Int) (y Int)) (exists ((0 Int)) (> y z)))", "n", "n")
    return [holds, use(holds.source.clause, "(+ ?a 1)"), fails, witness(fails.source.clause, "?c")]


def a_witness_that_is_another_function_in_each_use(_):
    """`two(a, b)` and `two(b, a)` are both `a`, though `a` and `b` were chosen so that they are not."""
    differ = "(exists ((i Int) (j Int)) (not (and (= (?two i j) i) (= (?two j i) i))))"
    same = "(exists ((k Int)) (= k ?a))"
    picked = [witness(same, "(?two ?a ?b)"), witness(same, "(?two ?b ?a)"), use(same, "?a")]
    return [*picked, use(differ, "0", "1"), use(differ, "1", "0"), witness(differ, "?a", "?b")]


FORGERIES = [
    an_identity_without_its_guard,
    a_typing_fact_of_the_right_shape,
    a_variable_that_another_hides,
    a_let_under_a_variable_of_the_same_name,
    a_real_for_an_integer,
    an_axiom_that_is_switched_off,
    a_field_of_none_at_two_types,
    an_unused_variable_named_like_a_placeholder,
    a_witness_that_is_another_function_in_each_use,
]


@pytest.mark.parametrize("premises", FORGERIES)
def test_false_is_refused(context, premises):
    assert context.verdicts(claiming(FALSE, *premises(context)))["o1.1"].outcome == "failed"


@pytest.mark.parametrize(
    ("law", "outcome"),
    [
        (identity("(= (B (%B (B true))) (B true))"), "passed"),
        (identity("(= (B (%B (I 0))) (I 0))"), "failed"),
        (identity("(=> (uInv 8 n) (= (uClip 8 n) n))"), "passed"),
        (identity("(= (as_type (I n) NAT) (I n))"), "failed"),
        (identity("(= (Mul n (nClip n)) (Mul (nClip n) n))"), "passed"),
        (identity("(= (Mul (Mul n SZ) (nClip n)) (Mul n (Mul SZ (nClip n))))"), "passed"),
        (identity("(=> (and (<= 0 n) (< n SZ)) (= (EucMod n SZ) n))"), "passed"),
        (identity("(=> (and (<= 0 n) (< n (nClip SZ))) (= (EucDiv n (nClip SZ)) 0))"), "passed"),
        (typing("(has_type (I (nClip n)) NAT)"), "passed"),
        (typing("(has_type (I (small n)) (UINT 8))"), "passed"),
        (typing("(has_type (I 0) BOOL)"), "failed"),
        (typing("(sized $slice)"), "failed"),
        (typing("(fuel_bool fuel%off.)"), "failed"),
    ],
    ids=lambda value: value if isinstance(value, str) else repr(value.formula),
)
def test_a_law_passes_only_if_the_axioms_give_it(context, law, outcome):
    assert context.verdicts(claiming(law.formula, law))["o1.1"].outcome == outcome


def test_a_case_may_assume_only_its_condition(context):
    inner = claiming(FALSE, Premise(FALSE, Basis.ASSUMED), name="o1.2")
    case = Case(id="o1.1", claim=term("(> n 0)"), assumed=(FALSE,), body=(inner,))
    assert context.verdicts(Split(id="#0", body=(case,)))["o1.1"].outcome == "failed"


def test_a_forall_may_assume_only_its_guards(context):
    inner = claiming(FALSE, Premise(FALSE, Basis.ASSUMED), name="o1.2")
    uses = (witness("(forall ((k Int)) (> k n))", "?a").source,)
    step = Forall(id="o1.1", implied=term("(= n n)"), uses=uses, assumed=(FALSE,), body=(inner,))
    assert context.verdicts(step)["o1.1"].outcome == "failed"


def test_a_step_inside_an_assertion_does_not_go_without_a_verdict(context):
    outer = replace(claiming(TRUE), body=(claiming(FALSE, name="o1.2"),))
    assert context.verdicts(outer)["o1.2"].outcome == "failed"


def random_premises(context, seed):
    """Laws, instances and witnesses, over so few terms and names that they bear on each other."""
    choose, fresh = random.Random(seed).choice, iter("abcdefgh")

    def integer(*bound):
        return choose(["0", "1", "2", "n", *bound, *bound, *bound])

    def box():
        return choose([f"(I {integer()})", f"(I {integer()})", "(B true)", NONE])

    def formula(*bound):
        if len(bound) < 2:
            name = choose("xy")
            return f"({choose(['forall', 'exists'])} (({name} Int)) {formula(*bound, name)})"
        return f"({choose(['=', '<', 'distinct'])} {integer(*bound)} {integer(*bound)})"

    for _ in range(15):
        value, number, (wrap, type_) = box(), integer(), choose([("B", "BOOL"), ("I", "INT"), ("I", "NAT")])
        yield identity(f"(= ({wrap} (%{wrap} {value})) {value})")
        yield identity(f"(= (%I (I {number})) {number})")
        yield typing(f"(has_type {value} {type_})")
        yield context.axiom(choose(["prelude_box_unbox_bool", "prelude_unbox_int", "user_apart"]), box())
        yield context.axiom("prelude_unbox_box_int", choose([number, "(ite true 0.5 1)"]))
    off = context.axiom("user_off", integer())
    yield replace(off, formula=off.source.formula)
    for outer in (
        context.axiom("user_shadowing", integer(), integer()),
        *(use(formula(), integer()) for _ in range(3)),
    ):
        yield outer
        if isinstance(inner := outer.source.quantifier.at(outer.source.values)[0], Binder):
            yield from (witness(inner, f"?{next(fresh)}"), use(inner, integer()))


@pytest.mark.parametrize("seed", range(8))
def test_premises_that_are_accepted_never_give_false(context, seed):
    names = (f"o1.{number}" for number in count(1))
    steps = [
        claiming(premise.formula, premise, name=next(names)) for premise in random_premises(context, seed)
    ]
    verdicts = context.verdicts(*steps)
    accepted = [step for step in steps if verdicts[step.id].outcome == "passed"]
    assert len(accepted) > len(steps) // 3
    premises = [p for step in accepted for p in (Premise(TRUE, Cited(step.id)), *step.premises)]
    last = claiming(FALSE, *premises, name=next(names))
    assert context.verdicts(*accepted, last)[last.id].why == "its claim does not follow from its premises"
