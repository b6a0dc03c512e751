"""The programs in `live/`, which Verus records and then checks: a step that it rejects is a bug."""

import gzip
import re
import shutil
from functools import cache
from pathlib import Path

import pytest
from lifts import executable_tokens, has_lines, text_of

from lift.lifter.arrange import budget
from lift.pipeline.lifting.manifest import read_lifted
from lift.pipeline.lifting.stage import lift_run
from lift.verus.programs import load_program
from lift.verus.record import record

pytestmark = pytest.mark.verus

FOLDER = Path(__file__).parent / "live"
#: The functions that keep a leap, in the programs that have one.
INLINE = {"equated", "side_by_side", "nested", "nested_for_each", "nested_on_both_sides"}
LEAPS = {
    "comprehensions": {"with_a_captured_value"},
    "inline_quantifiers": INLINE,
}
LINES = {
    "quantifiers under conditions become one": (
        "several_quantifiers::under_conditions",
        "assert forall|k: int|",
        "(low ==> 0 <= k < s.len() ==> s[k] < 6) && (high ==> 0 <= k < s.len() ==> s[k] > 0) by {",
    ),
    "a quantifier inside another moves out": (
        "several_quantifiers::one_inside_another",
        "assert forall|i: int, j: int| 0 <= i < s.len() && 0 <= j < t.len()",
    ),
    "a variable that holds a quantifier is asserted": (
        "several_quantifiers::in_a_variable",
        "assert(all); // what it was set to",
    ),
    "a function named `has` is not taken for the operator": (
        "inline_quantifiers::equated_by_name",
        "assert(!(has(s, s.len() as int, 7))); // definition of has",
    ),
    "the elements of an array are written out": (
        "built_sequences::pair",
        "assert([a, b]@.len() == 2); // length of an array",
    ),
    "a deep view goes by its name": (
        "built_sequences::lemma_rows_deep_view_tail_after_add",
        "assert(rows[0].deep_view().len() == rows[0].len()); // length of deep_view",
    ),
    "a field that is set to its namesake": (
        "plain_words::with_its_fields",
        "== 2 * (border((Size { rows, columns })) / 2) + border((Size { rows, columns })) % 2);",
    ),
    "the other of two variants": ("plain_words::unless_none", "if least is Some {"),
    "a definition is unfolded at the goal's own arguments": (
        "plain_words::found_again",
        "assert(find(v, x, at) == at); // definition of find",
    ),
    "the result of a nested call is kept": (
        "nested_calls::repeated",
        "let ghost mut row_copy;",
        "rows.push({ let value = row.clone(); proof { row_copy = value; } value });",
    ),
    "steps for a precondition follow the last call among its arguments": (
        "nested_calls::in_a_precondition",
        "}, {",
        "let value = y.clone();",
        "proof { y_copy = value; }",
        "assert forall|k: int| 0 <= k < y.len() implies #[trigger] y[k] == y_copy[k] by {",
    ),
    "factors that are equal change places": (
        "lucky_products::equal_factors",
        "assert(b * a == a * b) by (nonlinear_arith); // the same factors",
    ),
    "a square is worked out whole": (
        "lucky_products::negative_square",
        "assert(s.push(-1).last() == -1 ==> s.push(-1).last() * s.push(-1).last() == 1)"
        " by (nonlinear_arith);",
    ),
    "a small dividend is its own remainder": (
        "lucky_products::nothing_to_divide",
        "assert(0 < n ==> 0int % n == 0) by (nonlinear_arith); // the divisor is the larger",
    ),
    "a closure with a quantifier is named and called": (
        "comprehensions::first_is_held",
        "let condition = |x: u8| exists|i: int| 0 <= i < s.len() && #[trigger] s[i] == x;",
        "assert(held(s).contains(s[0]) == condition(s[0])); // membership in new",
    ),
    "a definition is unfolded in one branch only": (
        "plain_words::in_each_branch",
        "} else if c > 60 {",
        "assert(!is_digit(c));",
    ),
    "a struct around a closure is not taken apart": (
        "plain_words::both",
        "{",
        "assert forall|x: T| p.and(q).holds(x) by {",
        "assert(p.holds(x)); // precondition at x",
    ),
    "shifts in a row need no parentheses": (
        "plain_words::shifted",
        "assert(s.push(x >> 1 >> 2).len() == s.len() + 1); // push adds one element",
    ),
    "a chosen value goes by its name": (
        "plain_words::chosen",
        "assert(0 <= at < v.len() && least == v[at]); // the chosen value meets its condition",
    ),
    "a variable that a pattern borrows": (
        "typed_values::borrowed_by_a_pattern",
        "assert(seen.push(*key).len() == seen.len() + 1); // push adds one element",
    ),
    "one that the code never uses, and so may be borrowed": (
        "typed_values::borrowed_by_a_pattern",
        "assert(seen.push(request->Get_key).len() == seen.len() + 1); // push adds one element",
    ),
    "a field of an enum that the code builds, only in its variant": (
        "typed_values::built_in_branches",
        "assert(is_there ==> (Seq::<u8>::empty().push(1) + item->Some_0.code()).len()",
    ),
    "a trigger that the conclusion may not reach": (
        "triggers::in_one_branch",
        "let _ = kept(at); // a trigger for the next step",
    ),
    "a sum that is a trigger is not collected": (
        "triggers::plus_zero",
        "let _ = i + 0; // a trigger for the next step",
    ),
    "a trait's type arguments go into a path": (
        "traits_and_modes::by_the_trait",
        "assert(<Length as Scaled<u8>>::doubled(length) == 2 * length.inches); // definition of doubled",
    ),
    "a tracked result stays tracked": ("traits_and_modes::renewed", "let tracked result = any_two();"),
    "a ghost tail ends before the code matches on it": (
        "ghost_tails::grown_in_an_arm",
        "None => { assert(item is None); },",
    ),
}


@cache
def lifted(name):
    return lift_run(record(load_program(FOLDER / f"{name}.rs")), verify=True, detail="complete")


@pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.glob("*.rs")))
def test_verus_accepts_every_step(name):
    result = lifted(name)
    assert [warning for warning in result.warnings if "a line restates" not in warning] == []
    assert "failed" not in {row["certificate"] for row in (*result.steps, *result.obligations)}
    assert executable_tokens(text_of(result)) == executable_tokens((FOLDER / f"{name}.rs").read_text("utf-8"))
    leaping = {row["function"].rpartition("::")[2] for row in result.obligations if row["leap"]}
    assert leaping == LEAPS.get(name, set())


@pytest.mark.parametrize("case", LINES)
def test_a_function_has_its_lines(case):
    path, *lines = LINES[case]
    name, function = path.split("::")
    assert has_lines(text_of(lifted(name)), function, *lines)


def test_no_step_stands_inside_a_repetition():
    result = lifted("repetitions")
    unplaced = {row["function"] for row in result.steps if row["status"] == "unplaced"}
    assert unplaced == {"repetitions::operands"}
    text = text_of(result)
    assert text.index("s.push(1).push(shape->Line_0)") < text.index("match shape {")


def test_a_leap_that_no_step_can_remove_is_told_apart():
    rows = [row for name in LEAPS for row in lifted(name).obligations if row["inline"]]
    assert {row["function"].rpartition("::")[2] for row in rows} == INLINE
    assert all(row["leaps"] == 1 and "stands inline" in (row["gap"] or row["why_none"]) for row in rows)


def test_no_value_is_chosen_only_to_move_a_leap():
    steps = lifted("inline_quantifiers").steps
    assert [row["function"] for row in steps if row["kind"] == "choose"] == [
        "inline_quantifiers::equated_by_name"
    ]


def test_the_summary_counts_those_leaps(vcot, tmp_path):
    said = vcot("lift", FOLDER / "inline_quantifiers.rs", "--out", tmp_path, "--jobs", 0).stdout
    assert "leaps at a line that restates a quantifier 5" in " ".join(said.split())
    assert "(inline_quantifiers::equated): a quantifier that stands inline in the goal" in said


def test_a_goal_that_is_only_turned_round_gets_no_step():
    assert lifted("plain_words").stepless["plain_words::turned_round"] == ""


def test_two_chains_that_read_the_same_in_one_place_are_written_once():
    result = lifted("plain_words")
    rows = [
        row for row in result.steps if row["function"].endswith("never_reached") and row["kind"] == "choose"
    ]
    first, second = ((row["status"], row["line"], row["source_line"]) for row in rows)
    assert first == second
    assert first[0] == "inserted"
    assert text_of(result).partition("fn never_reached")[2].count("choose|") == 1


@pytest.mark.parametrize("crate", ["a", "b", "escaping", "words"])
def test_an_array_has_its_type_in_whichever_form_z3_takes_it(tmp_path, crate):
    """Whether Z3's proof has the array with its wrapper or without turns on names, such as the crate's."""
    path = Path(shutil.copy(FOLDER / "array_in_a_definition.rs", tmp_path / f"{crate}.rs"))
    result = lift_run(record(load_program(path)), verify=False)
    assert [warning for warning in result.warnings if "a line restates" not in warning] == []
    assert "assert([mark, bytes.last()]@.len() == 2);" in text_of(result)


def test_a_united_quantifier_passes_when_a_part_has_lost_its_steps(vcot, tmp_path, monkeypatch, empty_cache):
    monkeypatch.setattr(budget, "allowance", lambda _: 0)
    lift = vcot(
        "lift", FOLDER / "united_without_steps.rs", "--out", tmp_path / "out", "--no-verify", "--jobs", 0
    )
    assert lift.status == 0
    (done,) = read_lifted(tmp_path / "out")
    assert [(row["kind"], row["status"]) for row in done.steps] == [
        (kind, "inserted") for kind in ("forall", "case", "fact")
    ]
    assert vcot("check", tmp_path / "out", "--jobs", 0).status == 0


def test_a_united_quantifier_that_was_stored_without_its_conditions_passes(vcot, tmp_path):
    assert vcot("lift", FOLDER / "united_without_steps.rs", "--out", tmp_path, "--no-verify").status == 0
    (path,) = tmp_path.glob("chains/*")
    older, count = re.subn(rb',"conditions":\[[\d,]+\]', b"", gzip.decompress(path.read_bytes()))
    path.write_bytes(gzip.compress(older))
    assert (count, vcot("check", tmp_path, "--jobs", 0).status) == (1, 0)


def test_a_witness_is_given_once():
    assert text_of(lifted("several_quantifiers")).count("// 1 is a witness") == 1


@pytest.mark.parametrize(
    "name",
    [
        "several_quantifiers",
        "built_sequences",
        "nested_calls",
        "comprehensions",
        "ghost_tails",
        "lucky_products",
        "plain_words",
    ],
)
def test_the_checker_passes_the_stored_output(vcot, tmp_path, name):
    assert vcot("lift", FOLDER / f"{name}.rs", "--out", tmp_path, "--no-verify", "--jobs", 0).status == 0
    assert vcot("check", tmp_path, "--jobs", 0).status == 0


def test_a_lemma_that_serves_in_three_functions_is_written_once_under_its_own_name():
    text = text_of(lifted("lemma_name_ends_in_o"))
    (name,) = set(re.findall(r"lemma_\w+", text))
    assert (text.count(f"proof fn {name}<"), text.count(f"    {name}("), name[-1]) == (1, 3, "o")
