"""Each rule and pass, with the lines of a function that are there only because of it."""

import pytest
from lifts import has_lines

from lift.chain.steps import Assert, Case, Chain, Cited, Kind, Premise, Split, walk
from lift.lifter import planner, query
from lift.lifter.driver import lift_queries
from lift.pipeline.lifting.proofs import cached_proofs
from lift.smt.terms import TRUE
from lift.verus.runs import load_run

#: A row is a function and lines that follow each other in it.
RULES = {
    "instance": [
        ("places::pick", "assert(xs[n as int] < 100); // precondition at n"),
        ("awkward_places::framed", "assert(v.len() == v_before.len() + 1); // push adds one element"),
    ],
    "with_its_if": [
        ("rules::open_if", "assert(larger(a, b) == (if a < b { b } else { a })); // definition of larger")
    ],
    "choose": [("deductions::some_is_positive", "let k = choose|k: int| 0 <= k < s.len() && s[k] > 5;")],
    "for_arbitrary": [
        ("places::doubled", "assert forall|k: int| 0 <= k < i + 1 implies out[k] == 2 * k by {")
    ],
    "leave_to_solver": [("ghost_state::later_too", "assert(p(i)); // the body of the closure at i")],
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
    "drop_restatement": [("places::skip_small", "let mut i: usize = 0;", "while {")],
    "extract_lemma": [
        ("deductions::copy", "lemma_out_equals_xs_subrange_after_push::<T>(out@, xs@, out_before, i);")
    ],
    "add_bound": [
        ("awkward_places::second_last", "assert(n < v@.push(7).push(9).len()); // from the steps above")
    ],
}
#: In proofs this small, the second would do the work of the first, so it is left out too.
STAND_INS = {"by_conjuncts": "merge", "against_hypothesis": "by_cases", "for_hypothesis": "by_cases"}


def rows(table):
    return [pytest.param(name, row, id=f"{name} in {row[0]}") for name, own in table.items() for row in own]


@pytest.fixture
def writes(case_runs):
    def check(row):
        program, *_, function = row[0].split("::")
        run = load_run(case_runs / program)
        lifting = lift_queries(run, prover=cached_proofs, wanted=lambda unit: unit.function == row[0])
        return has_lines((run.program.files | lifting.write()[0])[f"{program}.rs"], function, *row[1:])

    return check


@pytest.fixture
def without(monkeypatch):
    def leave_out(name):
        for module, listed in ((planner, "RULES"), (query, "PASSES")):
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
    pruned = query.prune(Chain("o1", steps, citing(closing)), None)
    assert "".join(step.id for step in walk(pruned.steps)) == kept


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
    assert [improve.__name__ for improve in query.PASSES] == list(PASSES)
