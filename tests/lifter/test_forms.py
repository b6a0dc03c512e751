"""Steps in each form of code: macros, definitions, closures, borrows and state machines."""

import pytest
from lifts import has_lines, text_of

from lift.chain.steps import Assert, Case, Kind
from lift.lifter.bind.typing import path
from lift.lifter.printer.lines import lines_of
from lift.verus.obligations import read_units
from lift.verus.runs import load_run
from lift.verus.scopes.locals import Locals
from lift.verus.scopes.sources import Sources
from lift.verus.source import parse
from lift.verus.sst import Sst

PLACES = {
    "a step of calc! is proved in its own block": (
        "proof_macros",
        "with_relations",
        "s[0]; (<) {",
        "assert(s.push(x)[s.len() as int] == x); // the pushed element is last",
        "assert(s[0] < x); // precondition at 0",
        "}",
    ),
    "the author's assertion inside calc!": (
        "proof_macros",
        "in_a_calculation",
        "assert(s.push(x).push(y).len() == s.push(x).len() + 1); // push adds one element",
        "assert(s.push(x).push(y).len() > 2);",
    ),
    "elements, by the index that the author names": (
        "proof_macros",
        "equal_sequences_by_index",
        "assert(i < s.len());",
        "assert((s + t).subrange(0, s.len() as int)[i] == (s + t)[i]); // element of a subrange",
        "assert((s + t)[i] == s[i]); // element of a concatenation",
        "});",
    ),
    "lengths, ahead of the call": (
        "proof_macros",
        "equal_sequences_by_index",
        "assert((s + t).subrange(0, s.len() as int).len() == s.len()); // length of a subrange",
        "assert_seqs_equal!((s + t).subrange(0, s.len() as int) == s, i => {",
    ),
    "without a block, for every index": (
        "proof_macros",
        "equal_sequences",
        "assert(s.push(x)[k] == s[k]); // push keeps earlier elements",
        "}",
        "assert_seqs_equal!(s.push(x).subrange(0, s.len() as int), s);",
    ),
    "each of two calls has its own steps": (
        "proof_macros",
        "one_after_another",
        "assert_seqs_equal!((s1 + s2).skip(s1.len() as int), s2);",
        "assert(s2.push(idx).len() == s2.len() + 1); // push adds one element",
    ),
    "a contradiction": (
        "proof_macros",
        "by_contradiction",
        "assert(s.push(x)[0] == s[0]); // push keeps earlier elements",
        "});",
    ),
    "a macro of the program's own": (
        "proof_macros",
        "with_a_macro_of_its_own",
        "assert(1 < v.len()); // from the steps above",
        "let second = read!(v, 1);",
    ),
    "termination, ahead of the recursive call": (
        "termination",
        "rotated",
        "let rest = s.skip(2).push(s[0]);",
        "proof {",
        "assert(s.subrange(2, s.len() as int).len() == s.len() - 2); // length of a subrange",
        "assert(rest.len() == s.len() - 1); // push adds one element",
    ),
    "termination, in the author's own proof": (
        "termination",
        "with_block",
        "assert(s.subrange(2, s.len() as int).push(0).len() == s.len() - 1); // push adds one element",
        "assert(s.skip(2).push(0).len() < s.len());",
    ),
    "termination, in an arm": ("termination", "in_an_arm", "Some(x) => {", "proof {"),
    "termination, in a closure": ("termination", "in_a_closure", "Seq::new(s.len(), |k: int| {", "proof {"),
    "termination, for all that a quantifier ranges over": (
        "termination",
        "under_a_quantifier",
        "proof {",
        "assert forall|k: int| 0 <= k < s.len() - 1",
    ),
    "a mapped sequence in a for loop is not taken for its range": (
        "for_loops",
        "widened",
        "assert(after[i as int] == xs@.subrange(0, i + 1)[i as int]); // element of Seq::new",
    ),
    "a closure is named, so that a trigger can hold it": (
        "rules",
        "closure_in_a_trigger",
        "implies #[trigger] s_mapped[k] == s_prefix.map_values(|x: u8| x as int)[k] by {",
    ),
    "a float is written as one": ("rules", "floats", "assert(v[k] == 0.1f32); // the pushed element is last"),
    "what the result borrows is named through old": (
        "borrows",
        "either_side",
        "assert(total(*final(old(p))) == final(old(p)).left.len() + final(old(p)).right); "
        "// definition of total",
    ),
    "a variable has its name again once its borrow has ended": (
        "borrows",
        "given_back",
        "assert(v[old(v).len() as int] == all[old(v).len() as int]); // push keeps earlier elements",
    ),
    "a method that std has too is called by its trait": (
        "borrows",
        "at_most",
        "assert(<Self as Ordered>::le(*self, *other) <==> *self <= *other); // definition of le",
    ),
    "a fact is put about the goal's own term, not one that happens to equal it": (
        "borrows",
        "by_a_prophecy",
        "assert(s@.update(0, 0)[0] == 0); // the updated element has the new value",
    ),
    "one instance does not open a proof in a definition": (
        "termination",
        "by_one",
        "{",
        "if s.len() == 0 { 0 } else { s.last() + by_one(s.drop_last()) }",
    ),
}


@pytest.mark.parametrize("case", PLACES)
def test_where_steps_go(lifted, case):
    program, function, *lines = PLACES[case]
    assert has_lines(text_of(lifted(program)), function, *lines)


def test_a_check_that_a_macro_writes_has_the_line_of_the_call(lifted, case_runs):
    rows = [row for row in lifted("proof_macros").obligations if row["function"].endswith("::equal_sets")]
    lines = (case_runs / "proof_macros" / "proof_macros.rs").read_text("utf-8").splitlines()
    quoted = [lines[row["line"] - 1].strip() for row in rows if row["kind"] == "assertion"]
    assert quoted == ["assert_sets_equal!(s.insert(x).remove(x) == s);"] * 3


def test_the_functions_of_a_state_machine_have_modes_and_a_module(case_runs):
    source = parse((case_runs / "machines" / "machines.rs").read_text("utf-8"))
    assert [(f.module, f.owner.self_type, f.name, f.mode) for f in source.templates[3:]] == [
        (("Tickets",), "State<T>", "all_are_earlier", "spec"),
        (("Tickets",), "State<T>", "start_inductive", "proof"),
        (("Tickets",), "State<T>", "issue_inductive", "proof"),
    ]


def test_an_inductive_proof_gets_the_steps_for_its_invariants(lifted):
    steps = [row for row in lifted("machines").steps if row["function"].endswith("::empty_inductive")]
    assert [(row["status"], row["text"]) for row in steps] == [
        ("inserted", "assert(Seq::<int>::empty().len() == 0);"),
        ("inserted", "assert(post.entries == Seq::<int>::empty());"),
    ]


@pytest.mark.parametrize(
    ("function", "is_lent"),
    [("while_lent", [False, False, False, True, True, False]), ("given_back", [False, True, False, False])],
)
def test_a_borrow_lasts_until_its_reference_is_last_used(case_runs, function, is_lent):
    run = load_run(case_runs / "borrows")
    (unit,) = (u for u in read_units(run.logs[0], Sst(run.logs[0].sst)) if u.function.endswith(function))
    layout = Sources(run).layout(unit)
    parameter = next(local for local in unit.locals.values() if local.kind == "Param")
    assert [Locals(layout).is_lent(parameter, *point) for point in points_of(layout)] == is_lent


def points_of(layout):
    """Ahead of each statement, and at the end."""
    body = layout.function.body
    return [
        *((s.start, layout.first_event(s)) for s in body.statements),
        (body.end - 1, layout.unit.events[-1]),
    ]


def test_no_step_builds_a_value_that_has_a_type_invariant(lifted):
    assert text_of(lifted("borrows")).count("Sorted { items") == 1


@pytest.mark.parametrize(("condition", "closer"), [("*final(p) == 1", "};"), ("*p == 1", "}")])
def test_a_case_on_a_prophecy_is_never_the_value_of_its_block(condition, closer):
    steps = tuple(Assert(id=f"o1.{n}", kind=Kind.FACT, expr=path(f"p{n}"), reason=("why",)) for n in (2, 3))
    case = Case(id="o1.1", expr=path(condition), body=steps)
    assert [line.text for line in lines_of([case], ghost=False, room=100)][-2:] == [closer, "}"]


@pytest.mark.verus
@pytest.mark.parametrize("program", ["proof_macros", "termination", "machines", "borrows"])
def test_verus_accepts_every_step_and_no_leap_is_left(lifted, program):
    result = lifted(program, verify=True)
    left_out = {row["function"].rpartition("::")[2] for row in result.steps if row["status"] != "inserted"}
    assert left_out <= {"issue_asserts"}  # what a transition asserts has no function around it
    assert {row["leaps"] for row in result.obligations} == {0}
