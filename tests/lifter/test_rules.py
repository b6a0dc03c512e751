"""Each rule and pass, with the lines of a function that are there only because of it."""

from dataclasses import replace
from unittest.mock import Mock

import pytest
from lifts import has_lines, lifting_of

from lift.chain.steps import Assert, Case, Chain, Cited, Kind, Premise, Split, walk
from lift.chain.uses import Use
from lift.lifter import chaining, planner
from lift.lifter.passes import lemma
from lift.lifter.passes.absorb import _Graph
from lift.smt.reader import parse_term
from lift.smt.terms import TRUE, app, negate
from lift.verus.runs import load_run

#: A row is a function, which may be past its budget, and lines that follow each other in it.
RULES = {
    "in_silence": [
        ("terse brevity::one_taken_out", "{", "let s_suffix = s.subrange(at + 1, s.len() as int);")
    ],
    "instance": [
        ("places::pick", "assert(xs[n as int] < 100); // precondition at n"),
        ("awkward_places::framed", "assert(v.len() == v_before.len() + 1); // push adds one element"),
    ],
    "by_induction": [
        ("arithmetic::closed_form", "} else {", "assert(triangle(n) == 0); // definition of triangle")
    ],
    "with_its_if": [
        ("rules::open_if", "assert(larger(a, b) == (if a < b { b } else { a })); // definition of larger")
    ],
    "choose": [("deductions::some_is_positive", "let k = choose|k: int| 0 <= k < s.len() && s[k] > 5;")],
    "for_arbitrary": [
        ("places::doubled", "assert forall|k: int| 0 <= k < i + 1 implies out[k] == 2 * k by {")
    ],
    "with_its_conditions": [
        (
            "terse brevity::one_taken_out",
            "assert(at <= j ==> s.remove(at)[j] == s_suffix[j - at]); // element of a concatenation",
        )
    ],
    "leave_to_solver": [("ghost_state::later_too", "assert(p(i)); // definition of everywhere at i")],
    "by_conjuncts": [
        (
            "rules::two_parts",
            "assert(0 <= i < s.len() ==> s[i] > 0); // precondition at i",
            "assert(0 <= j < t.len() ==> t[j] < 0); // precondition at j",
        )
    ],
    "by_cases": [
        ("deductions::outline_is_even", "if shape is Dot {"),
        ("rules::settled", "assert(!found ==> s[2] != 7); // precondition at 2"),
    ],
    "against_hypothesis": [("rules::settled", "assert(2 < s.len() && s[2] == 7); // 2 is a witness")],
    "for_hypothesis": [
        ("rules::condition_of_a_contract", "assert forall|k: int| 0 <= k < v.len() implies v[k] < 10 by {")
    ],
}
PASSES = {
    "merge": [
        (
            "awkward_places::framed",
            "assert(v[k] == v_before[k]); // push keeps earlier elements",
            "assert(r[k] == v[k]); // push keeps earlier elements",
        )
    ],
    "prune": [],  # proofs this small have no needless step, so it has a table of chains below
    "unite": [],  # its programs are in `live/`
    "absorb": [
        (
            "terse brevity::one_taken_out",
            "assert(j < at ==> s.remove(at)[j] == s.subrange(0, at)[j]); // element of a concatenation",
            "}",
        )
    ],
    "join": [],  # it has a table of chains below
    "drop_restatement": [
        ("termination::by_one", "if s.len() == 0 { 0 } else { s.last() + by_one(s.drop_last()) }")
    ],
    "trim": [],  # its programs are in `cases/`
    "add_products": [
        (
            "arithmetic::no_area",
            "assert(width == 0 ==> width * height == 0) by (nonlinear_arith); // one side has a known value",
        )
    ],
    "as_lemma": [("deductions::copy", "lemma_out_equals_xs_subrange_after_push(out@, xs@, out_before, i);")],
    "add_division": [
        ("arithmetic::weeks", "assert(days == 7 * (days / 7) + days % 7); // division with remainder"),
        (
            "arithmetic::next_is_odd",
            "assert((n + 1) % 2 == (n % 2 + 1) % 2); // remainder of a sum",
            "assert((n + 6) % 2 == n % 2); // a multiple of 2 leaves the remainder alone",
        ),
    ],
    "add_combination": [
        (
            "arithmetic::within_budget",
            "assert(food + 400 <= saved + fun); "
            "// from wage >= 2 * food + rent + 400 and saved == wage - rent - food - fun",
        )
    ],
    "add_bound": [
        ("awkward_places::second_last", "assert(n < v@.push(7).push(9).len()); // from the steps above")
    ],
}
#: In proofs this small, the second would do the work of the first, so it is left out too.
STAND_INS = {
    "in_silence": "absorb",
    "by_conjuncts": "merge",
    "against_hypothesis": "by_cases",
    "for_hypothesis": "by_cases",
}


def rows(table):
    return [pytest.param(name, row, id=f"{name} in {row[0]}") for name, own in table.items() for row in own]


@pytest.fixture
def writes(case_runs, monkeypatch):
    chained = chaining.Chainer.chained

    def check(row):
        is_terse, _, path = row[0].rpartition(" ")
        if is_terse:
            monkeypatch.setattr(
                chaining.Chainer, "chained", lambda *args, **own: chained(*args, **own | {"is_terse": True})
            )
        program, *_, function = path.split("::")
        run = load_run(case_runs / program)
        return has_lines(
            (run.program.files | lifting_of(run, path).printed[0])[f"{program}.rs"], function, *row[1:]
        )

    return check


@pytest.fixture
def without(monkeypatch):
    def leave_out(name):
        if name == "as_lemma":
            monkeypatch.setattr(lemma, name, lambda *_: None)
        for module, listed in ((planner, "RULES"), (chaining, "PASSES"), (chaining, "ARITHMETIC")):
            monkeypatch.setattr(module, listed, [f for f in getattr(module, listed) if f.__name__ != name])

    return leave_out


@pytest.mark.parametrize(("name", "row"), rows(RULES | PASSES))
def test_the_lines_are_there_only_with_it(writes, without, name, row):
    without(STAND_INS.get(name))
    assert writes(row)
    without(name)
    assert not writes(row)


def citing(names):
    return tuple(Premise(TRUE, Cited(name)) for name in names)


def fact(name, cites="", prompts=""):
    return Assert(id=name, kind=Kind.FACT, premises=citing(cites), prompts=tuple(prompts))


SPLIT = Split(id="s", body=(Case(id="y", body=(fact("b", "a"),)), Case(id="n", body=(fact("c"),))))


@pytest.mark.parametrize(
    ("steps", "closing", "kept"),
    [
        ((fact("a"), fact("b")), "b", "b"),
        ((fact("a"), fact("b", "a"), fact("c", "a")), "c", "ac"),
        ((fact("a"), fact("b", prompts="a")), "b", "ab"),
        ((fact("a"), SPLIT), "b", "asyb"),
        ((fact("a"), SPLIT), "a", "a"),
    ],
)
def test_prune_keeps_what_the_last_move_rests_on(steps, closing, kept):
    pruned = chaining.prune(Chain("o1", steps, citing(closing)), None)
    assert "".join(step.id for step in walk(pruned.steps)) == kept


def test_prune_keeps_a_contract_that_is_used_unless_its_step_was_absorbed():
    use = Use(Mock(), (), None, is_axiom=True)
    step = Assert(id="a", kind=Kind.CONTRACT, uses=(use,))
    chain = Chain("o1", (step,), (Premise(TRUE, use),))
    assert chaining.prune(chain, None).steps == (step,)
    assert chaining.prune(replace(chain, absorbed=(step,)), None).steps == ()


def split(*cases):
    sides = ((negate(app(name[1])) if name[0] == "!" else app(name), body) for name, *body in cases)
    return Split(
        id="s", body=tuple(Case(id="c", claim=c, assumed=(c,), body=tuple(body)) for c, body in sides)
    )


def outline(steps):
    return " ".join(
        outline(s.body) if isinstance(s, Split) else f"{s.claim}[{outline(s.body)}]" if s.body else s.id
        for s in steps
    )


A, B, C = fact("a"), fact("b"), fact("c")


@pytest.mark.parametrize(
    ("steps", "joined"),
    [
        ((split(("p", A)), split(("p", B))), "p[a b]"),
        ((split(("p", A)), split(("!p", B), ("p", C))), "p[a c] (not p)[b]"),
        ((split(("p", A)), split(("q", B))), "p[a] q[b]"),
        ((split(("p", A)), C, split(("p", B))), "p[a] c p[b]"),
        ((split(("p", split(("q", A)))),), "(and p q)[a]"),
        ((split(("p", B, split(("q", A)))),), "p[b q[a]]"),
    ],
)
def test_join_puts_cases_together(steps, joined):
    situation = Mock(
        **{"request.entailments.entails.return_value": False, "request.site.flag.return_value": None}
    )
    assert outline(chaining.join(Chain("o1", steps), situation).steps) == joined


def test_a_step_is_not_repeated_for_another_term_that_reads_the_same(writes):
    assert writes(
        (
            "places::Stack::put",
            "self.pushes = self.pushes + 1;",
            "assert(self.items.len() == old(self).items.len() + 1); // push adds one element",
            "assert(self.items[self.items.len() - 1] == item); // the pushed element is last",
        )
    )


def test_steps_are_numbered_as_they_are_written(lifted):
    ids = [row["step"] for row in lifted("drop_order").steps if row["function"].endswith("extend")]
    assert [name.partition(".")[2] for name in ids] == [str(number) for number in range(1, 9)]


def test_each_rule_and_pass_has_a_table():
    assert [rule.__name__ for rule in planner.RULES] == list(RULES)
    assert [improve.__name__ for improve in (*chaining.PASSES, lemma.as_lemma, *chaining.ARITHMETIC)] == list(
        PASSES
    )


@pytest.mark.parametrize("may_leap", [False, True])
def test_a_step_stays_though_what_cites_it_has_a_spare_copy_of_its_fact(may_leap):
    def instance(name):
        fact = parse_term(f"(forall ((x Int)) (! ({name} x) :pattern (({name} x)) :qid user_m__{name}_1))")
        return Premise(TRUE, Use(fact, (app("0"),), None, is_axiom=True))

    first = Assert(id="#0", kind=Kind.FACT, premises=(instance("p"),))
    second = Assert(
        id="#1", kind=Kind.FACT, premises=(Premise(TRUE, Cited("#0")), instance("p"), instance("q"))
    )
    graph = _Graph(Chain("o1", (first, second), (Premise(TRUE, Cited("#1")),)))
    assert graph.absorb(first, may_leap=may_leap) == may_leap
