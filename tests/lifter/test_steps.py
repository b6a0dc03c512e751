"""What the lifts of `programs/` say. Each row is a function and lines that must follow each other in it."""

import os
import re
import subprocess
from contextlib import closing
from dataclasses import replace
from functools import partial
from unittest.mock import Mock

import pytest
from lifts import executable_tokens, has_lines, lifting_of, spoiling, text_of

from lift.chain.numbering import owner
from lift.chain.steps import mapped
from lift.checking.verify import verify
from lift.errors import LimitError
from lift.lifter import chaining
from lift.lifter.proving import Prover
from lift.lifter.sorting import Sorter
from lift.pipeline.execution.runner import Runner
from lift.pipeline.lifting import leaps, withdrawal
from lift.pipeline.lifting.manifest import read_lifted
from lift.pipeline.lifting.stage import lift_run
from lift.smt.solver import Solver
from lift.verus.diagnostics import Diagnostic, Span
from lift.verus.obligations import read_units
from lift.verus.process import Budget
from lift.verus.programs import single_file
from lift.verus.record import record
from lift.verus.runs import load_run
from lift.verus.sst import Sst

NAMES = ["places", "deductions", "awkward_places", "mixed_provers", "long_function", "structs", "arithmetic"]
NAMES += ["drop_order", "rules", "scoping", "Bad_Steps", "field_loop", "attributes"]


PLACES = {
    "a field through &mut": (
        "put",
        "assert(self.items.len() == old(self).items.len() + 1); // push adds one element",
    ),
    "a snapshot": ("doubled", "let ghost out_before = out@;", "out.push(2 * (i as u16));"),
    "before break": ("until_zero", "assert(out_before[k] != 1); // loop invariant at k", "}", "}", "break;"),
    "before continue": ("until_zero", "}", "}", "continue;"),
    "before return": ("until_zero", "}", "}", "return out;"),
    "the code's own value": ("until_zero", "assert(out[k] == 0); // the pushed element is last"),
    "a for loop": ("doubled", "assert forall|k: int| 0 <= k < i + 1 implies out[k] == 2 * k by {"),
    "behind ||": ("first_gap", "assert(i < xs.len() ==> xs[i as int] < 100); // precondition at i"),
    "a loop's condition": (
        "skip_small",
        "while {",
        "assert(i < xs.len() ==> xs[i as int] < 100); // loop invariant at i",
    ),
    "an arm without braces": (
        "pick",
        "Some(n) if n < xs.len() => {",
        "assert(xs[n as int] < 100); // precondition at n",
        "xs[n] + 1",
        "},",
    ),
    "a branch with no name": ("keep_if", "if has_seven(xs) {", "proof { took_branch = true; }"),
    "assert by": ("inside_by", "assert(s.push(x)[1] == s[1]); // push keeps earlier elements", "}"),
}
DEDUCTIONS = {
    "datatype cases": (
        "outline_is_even",
        "if shape is Dot {",
        "assert(outline(shape) == 0); // definition of outline",
        "} else if shape is Line {",
    ),
    "recursion": (
        "total_of_two",
        "assert(total(s) == total(s.drop_last()) + s.last()); // definition of total",
    ),
    "two variables": ("ascending_after_push", "assert(s[i] < s[j]); // definition of ascending at i, j"),
    "choose": ("some_is_positive", "let k = choose|k: int| 0 <= k < s.len() && s[k] > 5;"),
    "the author's choice": (
        "position_of",
        "assert(0 <= found < s.len() && s[found] == x); // the chosen value meets its condition",
    ),
    "a witness": ("some_is_positive", "assert(0 <= k < s.len() && 0 < s[k] < 9); // k is a witness"),
    "a clone": (
        "copy_with_one_more",
        "assert(cloned(v[k], r_before[k])); // postcondition of clone at k",
        "assert(r_before[k] == v[k]); // postcondition of clone",
    ),
    "a choice of two values": (
        "pair_is_kept",
        "assert(0 <= i < j < s.len() && s[i] == s[j]); // the chosen value meets its condition",
    ),
    "a mapped prefix in a for loop": (
        "doubled_so_far",
        "assert(after.len() == i + 1); // length of Seq::new",
    ),
    "a string literal": ("greeting", r"""assert("h\u{e9}\n"@[2] == '\n'); // element of the value"""),
    "a closure": (
        "filtered",
        "assert(s.filter(|x: int| x > 3)[0] > 3); // filter keeps only elements that pass",
    ),
    "a set": (
        "sets_and_maps",
        "assert(set.insert(2).contains(1) == set.contains(1)); // insert keeps the other members",
    ),
    "a map": ("sets_and_maps", "assert(map.insert(2, true)[1] == map[1]); // insert keeps the other keys"),
    "two uses of a broadcast lemma": (
        "twice_twice",
        "assert(twice(x) > x); // by twice_grows",
        "assert(twice(twice(x)) > twice(x)); // by twice_grows",
    ),
    "two quantifiers at once": (
        "bounded_after_push",
        "}",
        "assert(bounded(s.push(1), t.push(-1))); // definition of bounded",
    ),
    "a generic lemma": (
        "copy",
        "proof {",
        "lemma_out_equals_xs_subrange_after_push(out@, xs@, out_before, i);",
    ),
    "a lemma that repeats": ("two_fills", "lemma_each_left_equals_1_after_push(right@, right_before);"),
}
AWKWARD = {
    "a shadowed name": ("framed", "let ghost v_before = v@;"),
    "a contract": ("framed", "assert(v@ == v_before.push(0)); // postcondition of appended"),
    "equal cases merge": ("framed", "assert(r.len() == v.len() + 1); // push adds one element"),
    "nested calls": ("second_last", "assert(v@.push(7)[n as int] == 7); // the pushed element is last"),
    "a bound": ("second_last", "assert(n < v@.push(7).push(9).len()); // from the steps above"),
}
STRUCTS = {
    "a struct that Z3 took apart": (
        "calm_later",
        "assert(calm(stream.from(2))); // postcondition of stays_calm at 2",
    ),
    "a name that would be no shorter": (
        "far_enough",
        "assert(distance_from_the_first_marker(x) > 7); // definition of above",
    ),
}
SCOPING = {
    "a `use` in a comment or another module": (
        "not_imported_here",
        "assert(shapes::area(w) == 2 * w + 1); // definition of area",
        "assert(border(w) == w + 4); // definition of margin",
    ),
    "a `use` in its own module": ("imported_here", "assert(area(w) == 2 * w + 1); // definition of area"),
    "a field's name in a pattern": ("renamed_field", "assert(x[0] < 100); // precondition at 0"),
    "a `push` that is not vstd's": ("own_push", "assert(r.push(1).len() == r.len()); // by full_ring"),
    "a `for` loop has no branch": (
        "counted",
        "assert(i < xs.len()); // from the range of the loop and the loop invariant",
    ),
    "a name that Rust's own temporaries have": (
        "rotated",
        "assert(a_between[0] == old(a)[1]); // an update keeps the other elements",
    ),
    "reals": ("halves", "assert(half(x) == x / 2real); // definition of half"),
}
BAD_STEPS = {
    "a capital in the file's name": (
        "named_after_the_file",
        "assert(even(n) <==> n % 2 == 0); // definition of even",
    ),
    "a trigger of arithmetic": (
        "has_no_divisor",
        "assert forall|e: int| 2 <= e < d + 1 implies #[trigger] (n as int % e) != 0 by {",
    ),
    "a literal's type": (
        "flags",
        "assert(out_before[k] == (if xs[k] == 0 { 1int } else { 0 })); // loop invariant at k",
    ),
    "two sides that read alike": (
        "member_of_its_set",
        "assert(s.to_iset().contains(x) == s.contains(x)); // by to_set_ensures at x",
    ),
}
RULES = {
    "a cast in a trigger": (
        "cast_in_a_trigger",
        "assert forall|x: int| 0 <= x < 5 implies #[trigger] t.contains(x as u32) by {",
    ),
    "a lemma takes a slice or its view, never both": (
        "whole_slice",
        "lemma_both_equals_head_tail_after_add(both, head@, tail);",
    ),
    "a value of no size": ("strings", "assert(s.push(x)[0] == s[0]); // push keeps earlier elements"),
    "a witness ahead of the counter": (
        "witness_ahead_of_the_counter",
        "assert forall|d: int| 2 <= d < i + 1 implies #[trigger] (n as int % d) != 0 by {",
    ),
}
DROPS = {"a tail with a temporary": ("extend", "match grow(v, &Guard { id: 2 }) {", "() => {")}
ATTRIBUTES = {
    "a snapshot stays in scope": ("halves", "proof_decl! { let ghost out_before = out@; }"),
    "the steps of two obligations share a block": (
        "halves",
        "proof! {",
        "assert(out.len() == out_before.len() + 1); // push adds one element",
        "assert forall|k: int| 0 <= k < i + 1 implies #[trigger] out[k] == xs[k] / 2 by {",
    ),
    "a flag": ("below_ten", "if coin() && xs[i] < 10 {", "proof! { took_branch = true; }"),
    "a lemma": ("copied", "proof! {", "lemma_out_equals_xs_subrange_after_push(out@, xs@, out_before, i);"),
}
ARITHMETIC = {
    "an induction hypothesis": (
        "closed_form",
        "if n > 0 {",
        "assert(2 * triangle((n - 1) as nat) == (n - 1) as nat * ((n - 1) as nat + 1)); "
        "// induction hypothesis",
    ),
    "a lemma of vstd": (
        "exact",
        "assert(n == d * (n / d) + n % d); // postcondition of lemma_fundamental_div_mod",
    ),
    "a law of products is called": (
        "regrouped",
        "vstd::arithmetic::mul::lemma_mul_is_distributive_add(a, b, c);",
        "broadcast use group_mul_properties;",
    ),
}
BREVITY = {
    "a view that reads a field is not unfolded": (
        "shelved",
        "{",
        "assert(shelf.items.push(x)[1] == shelf.items[1]); // push keeps earlier elements",
        "assert(shelf@[1] < x); // precondition at 1",
    ),
    "a length that is known": (
        "lemma_ascending_s_remove",
        "assert(s_suffix[j - at] == s[j + 1]); // element of a subrange",
    ),
    "a macro that is given only variables": ("both_ways", "}", "assert_isets_equal!(left, right);"),
    "a block of one line": (
        "last_or_zero",
        "assert(v[v.len() - 1] < 9); // precondition at v.len() - 1",
        "return v[v.len() - 1];",
        "}",
    ),
}
TABLES = {
    "arithmetic": ARITHMETIC,
    "brevity": BREVITY,
    "luck": {
        "factors in another order, beside the range of a remainder": (
            "one_more",
            "assert((x / d + 1) * d == d * (x / d + 1)) by (nonlinear_arith); // the same factors",
        )
    },
    "attributes": ATTRIBUTES,
    "drop_order": DROPS,
    "scoping": SCOPING,
    "Bad_Steps": BAD_STEPS,
    "rules": RULES,
}
TABLES |= {"places": PLACES, "deductions": DEDUCTIONS, "awkward_places": AWKWARD, "structs": STRUCTS}


@pytest.mark.parametrize(
    ("name", "row"),
    [pytest.param(name, row, id=label) for name, table in TABLES.items() for label, row in table.items()],
)
def test_a_step_is_written(lifted, name, row):
    assert has_lines(text_of(lifted(name)), *row)


@pytest.mark.parametrize("name", NAMES)
def test_only_certified_ghost_code_is_added(lifted, case_runs, name):
    result, original = lifted(name), (case_runs / name / f"{name}.rs").read_text("utf-8")
    assert executable_tokens(text_of(result)) == executable_tokens(original)
    assert max(map(len, set(text_of(result).splitlines()) - set(original.splitlines()))) <= 120
    assert not re.search(r"tmp%|Poly|skolem|assume|admit", text_of(result))
    assert {
        row["certificate"] for row in result.steps if row["kind"] not in ("snapshot", "name", "prover")
    } == {"passed"}
    assert all(row["proof_nodes"] for row in result.steps if row["kind"] in ("fact", "definition", "forall"))
    assert all(row["outcome"] == "proved" and (row["steps"] or row["why_none"]) for row in result.obligations)
    assert {row["leap"] for row in result.obligations} == {None}
    unplaced = {row["obligation"] for row in result.steps if row["status"] == "unplaced"}
    # Ahead of a `for` loop its iterator has no name, so one fact about it is left to the last move.
    gaps = [row for row in result.obligations if row["gap"] and (name, row["line"]) != ("field_loop", 55)]
    # No step says how code reads an array, here a literal's element at any index.
    gaps = [row for row in gaps if row["function"] != "Bad_Steps::ordered_by_a_closure"]
    assert {row["obligation"] for row in gaps} <= unplaced


@pytest.mark.parametrize("function", ["arithmetic::at_a_glance", "brevity::twins"])
def test_what_a_reader_sees_at_a_glance_gets_no_step(lifted, function):
    rows = [row for row in lifted(function.partition("::")[0]).obligations if row["function"] == function]
    assert {len(row["steps"]) for row in rows} == {0}
    assert {row["certificate"] for row in rows} <= {"passed", None}


def test_a_step_is_at_its_line(lifted):
    result = lifted("deductions")
    lines = text_of(result).splitlines()
    plain = [row for row in result.steps if row["kind"] in ("definition", "lemma", "witness")]
    assert plain
    assert all(row["text"] in lines[row["line"] - 1] for row in plain)


def test_an_obligation_lists_the_clauses_that_it_used(lifted):
    row = next(
        row for row in lifted("places").obligations if row["function"].endswith("pick") and row["steps"]
    )
    assert [(use["kind"], use["text"]) for use in row["uses"]] == [
        ("requires", "forall|k: int| 0 <= k < xs.len() ==> xs[k] < 100")
    ]


def test_a_long_function_is_proved_from_the_hypotheses_near_each_goal(lifted, case_runs):
    (log,) = load_run(case_runs / "long_function").logs
    unit = next(read_units(log, Sst(log.sst)))
    with closing(Prover(sorter := Sorter(unit))) as prover:
        given = {
            o.origin.span.line: prover.prove(o, needs).given
            for o, needs in sorter.sort(unit.obligations).items()
        }
    assert given[17] is None
    assert len(given[41]) < len(unit.obligations[-1].hypotheses) / 2
    text = text_of(lifted("long_function"))
    assert text.count("// the pushed element is last") == 16
    assert "assert(xs[3] < 100); // precondition at 3" in text


def test_a_ghost_parameter_is_named_without_its_wrapper(lifted):
    text = text_of(lifted("ghost_state"))
    assert "assert(model[0] < 9);" in text
    assert "assert(token.held[1] > 9);" in text


def test_a_function_that_hides_a_definition_has_its_proof(lifted):
    (row,) = [row for row in lifted("ghost_state").obligations if row["function"].endswith("with_one_hidden")]
    assert (row["outcome"], len(row["steps"])) == ("proved", 2)


def test_no_reason_shows_a_name_of_the_encoding(lifted):
    reasons = [row["reason"] for row in lifted("ghost_state").steps]
    assert "definition of everywhere at i" in reasons
    assert "%" not in "".join(reasons)


def test_a_tuple_pattern_adds_no_condition(lifted):
    assert "<==> a is Some && b is Some && a->Some_0 < b->Some_0);" in text_of(lifted("structs"))


def test_a_definition_too_long_to_read_is_left_to_the_solver(case_runs, monkeypatch):
    monkeypatch.setattr("lift.limits.TERM_CHARACTERS", 45)
    result = lift_run(load_run(case_runs / "structs"), verify=False, detail="complete")
    assert {row["function"] for row in result.steps} == {"structs::calm_later", "structs::far_enough"}
    assert ["TERM_CHARACTERS"] in [row["limits"] for row in result.obligations]
    assert {row["certificate"] for row in result.obligations if row["proof_size"]} == {"passed"}


def test_a_chain_past_its_limit_says_so_and_keeps_its_certificate(case_runs, monkeypatch):
    monkeypatch.setattr("lift.limits.CHAIN_RLIMIT", 0)
    result = lift_run(load_run(case_runs / "structs"), verify=False, detail="complete")
    assert result.obligations[-1]["why_none"] == "to order the remaining instances is past Z3's limit"
    assert {row["certificate"] for row in result.obligations if row["proof_size"]} == {"passed"}


def test_a_check_past_its_limit_is_not_taken_for_a_proof_that_does_not_match(case_runs, monkeypatch):
    monkeypatch.setattr("lift.limits.ENTAILMENT_RLIMIT", 100)
    result = lift_run(load_run(case_runs / "structs"), verify=False, detail="complete")
    assert result.obligations[1]["why_none"] == "to check the proof's instances is past Z3's limit"


def test_steps_are_indented_like_their_own_function(case_runs):
    run = load_run(case_runs / "deductions")
    mixed = run.program.files["deductions.rs"].replace("{\n    ", "{\n\t   ", 1)
    result = lift_run(replace(run, program=run.program.with_files({"deductions.rs": mixed})), verify=False)
    assert text_of(result).count("\t") == 1


def test_a_closure_with_a_let_is_never_written(lifted):
    result = lifted("ghost_state")
    assert [row["outcome"] for row in result.obligations if row["function"].endswith("first_even")] == [
        "proved"
    ]
    assert not [row for row in result.steps if "Seq::new" in row["text"]]


@pytest.mark.parametrize(("message", "share"), [("Resource limit (rlimit) exceeded", 0.5), ("failed", 1)])
def test_a_function_past_its_resource_limit_loses_half_its_steps_at_a_time(case_runs, message, share):
    lifting = lifting_of(load_run(case_runs / "long_function"))
    files, where = lifting.printed
    error = Diagnostic("error", message, None, (Span("long_function.rs", 5, 1, 5, 9, "", True),), (), "")
    steps = [name for name in where if lifting.steps[name].verdict]
    blamed = set(withdrawal._blame(error, lifting, files, where, fine=True)).intersection(steps)
    assert len(blamed) / len(steps) == pytest.approx(share, abs=0.1)


def test_a_prover_is_one_step(lifted):
    reasons = [row["reason"] for row in lifted("mixed_provers").steps if row["kind"] == "prover"]
    assert sorted(reasons) == ["left to the bit_vector prover", "left to the nonlinear_arith prover"]


def test_a_prover_keeps_the_released_status_and_is_no_fault(vcot, case_runs, tmp_path):
    done = vcot("lift", case_runs / "mixed_provers", "--no-verify", "--out", tmp_path)
    (program,) = read_lifted(tmp_path)
    assert {row["status"] for row in program.steps if row["kind"] == "prover"} == {"unplaced"}
    assert "no place" not in done.stdout


def test_an_outline_leaves_the_cases_out(lifted):
    outline = text_of(lifted("awkward_places", detail="outline"))
    assert "r[k] == v_before[k] by {}" in outline
    assert len(outline) < len(text_of(lifted("awkward_places")))


def test_line_ends_and_a_bom_are_kept(lifted, case_runs):
    run = load_run(case_runs / "awkward_places")

    def as_saved(text):
        return "\ufeff" + text.replace("\n", "\r\n")

    saved = run.program.with_files({name: as_saved(text) for name, text in run.program.files.items()})
    assert text_of(lift_run(replace(run, program=saved), verify=False, detail="complete")) == as_saved(
        text_of(lifted("awkward_places"))
    )


@pytest.mark.verus
@pytest.mark.parametrize("name", NAMES)
def test_verus_accepts_every_step_and_no_leap_is_left(case_runs, name):
    result = lift_run(record(load_run(case_runs / name).program), verify=True)
    assert result.verified
    assert not [row for row in result.steps if row["status"] == "withdrawn"]
    assert {row["leap"] for row in result.obligations} == {False}


@pytest.mark.verus
def test_a_leap_in_the_run_of_another_release_is_put_down_to_that(case_runs):
    run = record(load_run(case_runs / "macros").program)
    assert lift_run(run, verify=True, detail="complete").warnings == ()
    (warning,) = lift_run(replace(run, verus_version="0.1"), verify=True).warnings
    assert warning.startswith(f"it was recorded with Verus 0.1, and checked with {run.verus_version}.")


@pytest.mark.verus
def test_leaps_past_the_limit_are_null_and_reported(case_runs, monkeypatch):
    monkeypatch.setattr(leaps, "LEAP_RLIMIT", 1)
    result = lift_run(load_run(case_runs / "long_function"), verify=True, detail="complete")
    assert result.verified
    assert {row["leap"] for row in result.obligations if row["steps"]} == {None}
    assert result.warnings == (
        "the leaps of long_function::pairs are not all counted: that is past Z3's limit",
    )


@pytest.mark.verus
def test_a_result_that_a_time_out_shaped_is_not_kept(case_runs, monkeypatch, empty_cache):
    run = load_run(case_runs / "long_function")

    def impatient(program):
        return verify(program, budget=Budget() if program == run.program else Budget(seconds=0))

    monkeypatch.setattr("lift.pipeline.lifting.reverify.verify", impatient)
    result = lift_run(run, verify=True, detail="complete")
    assert {row["status"] for row in result.steps} == {"withdrawn"}
    assert not result.settled


@pytest.mark.verus
def test_verus_accepts_an_outline(lifted):
    assert "withdrawn" not in {row["status"] for row in lifted("places", verify=True, detail="outline").steps}


@pytest.mark.verus
@pytest.mark.parametrize("claim", ["false", "no_such_name"])
def test_a_step_that_verus_rejects_is_withdrawn(case_runs, monkeypatch, claim):
    spoiling(monkeypatch, lambda _, step: step.kind == "fact", claim)
    wrong = f"assert({claim});"
    result = lift_run(load_run(case_runs / "mixed_provers"), verify=True, detail="complete")
    assert [row["text"] for row in result.steps if row["status"] == "withdrawn"] == [wrong]
    assert result.verified
    assert wrong not in text_of(result)
    assert wrong in result.warnings[0]


@pytest.mark.verus
def test_no_flag_is_set_inside_assert_by():
    text = """use vstd::prelude::*;
verus! {
uninterp spec fn good(x: int) -> bool;
uninterp spec fn fine(x: int) -> bool;
#[verifier::external_body]
proof fn all_fine() requires forall|x: int| good(x), ensures forall|x: int| fine(x) {}
proof fn guarded() {
    assert((forall|x: int| good(x)) ==> fine(3)) by {
        if forall|x: int| good(x) {
            all_fine();
        }
    }
}
}
fn main() {}
"""
    result = lift_run(record(single_file("guarded", text)), verify=True)
    assert "withdrawn" not in {row["status"] for row in result.steps}
    assert "took_branch" not in text_of(result)


@pytest.mark.verus
def test_the_lifted_program_drops_in_the_same_order(lifted, tmp_path):
    (tmp_path / "main.rs").write_text(text_of(lifted("drop_order")), "utf-8")
    verus = os.environ.get("VERUS") or "verus"
    subprocess.run([verus, "main.rs", "--compile"], cwd=tmp_path, check=True, capture_output=True)
    assert subprocess.check_output([tmp_path / "main"], text=True) == "drop 1\ndrop 2\n"


@pytest.mark.verus
def test_a_term_nested_past_the_limit_is_reported(monkeypatch):
    monkeypatch.setattr("lift.limits.QUERY_LINES", 10_000)
    steps = "".join(f"let x{n + 1} = up(x{n}); " for n in range(400))
    text = f"""use vstd::prelude::*; verus! {{ spec fn up(x: int) -> int {{ x + 1 }}
        proof fn deep(x: int) ensures ({{ let x0 = x; {steps} x400 > x }}) {{}} }} fn main() {{}}"""
    result = lift_run(record(single_file("deep", text)), verify=False, detail="complete")
    assert "TERM_DEPTH" in result.obligations[0]["limits"]
    assert result.warnings == ()


def test_a_hang_costs_only_the_steps_of_the_function_that_verus_names(case_runs):
    lifting = lifting_of(load_run(case_runs / "arithmetic"))
    files, where = lifting.printed
    owners = {name: query.function for name, query, _ in lifting.outcomes()}
    line = files["arithmetic.rs"].partition("fn weeks")[0].count("\n") + 1
    late = LimitError("Verus took more than 900 s", f"arithmetic.rs:{line}:1")
    assert {owners[owner(name)] for name in withdrawal._suspects(late, files, where)} == {"arithmetic::weeks"}


def test_a_chain_that_the_checker_rejects_is_never_inserted(case_runs, monkeypatch):
    def wrong(chain, _):
        return replace(chain, steps=mapped(chain.steps, lambda step: replace(step, premises=())))

    monkeypatch.setattr(chaining, "PASSES", (*chaining.PASSES, wrong))
    run = load_run(case_runs / "drop_order")
    result = lift_run(run, verify=False, detail="complete")
    assert result.program == run.program
    assert {row["status"] for row in result.steps} == {"withdrawn"}
    assert all("does not follow from its premises" in warning for warning in result.warnings)


def test_a_bug_costs_its_obligations_and_is_reported(case_runs, monkeypatch):
    monkeypatch.setattr(chaining, "PASSES", (lambda *_: 1 / 0,))
    run = load_run(case_runs / "drop_order")
    with pytest.raises(ZeroDivisionError):
        lift_run(run, verify=False, detail="complete")
    monkeypatch.delenv("VCOT_STRICT")
    result = lift_run(run, verify=False, detail="complete")
    assert [row["why_none"] for row in result.obligations] == [
        "it follows from its hypotheses without any fact",
        *["a bug in vcot (ZeroDivisionError: division by zero)"] * 2,
    ]
    assert len(result.warnings) == 2


def test_a_lack_of_memory_is_not_taken_for_a_bug(case_runs, monkeypatch):
    monkeypatch.setattr(chaining, "PASSES", (Mock(side_effect=MemoryError),))
    monkeypatch.delenv("VCOT_STRICT")
    with pytest.raises(MemoryError):
        lift_run(load_run(case_runs / "drop_order"), verify=False, detail="complete")


def test_what_a_solvers_crash_shaped_is_not_kept(case_runs, monkeypatch, empty_cache):
    run, start = load_run(case_runs / "drop_order"), Solver.__init__

    def outcomes():
        ((_, result),) = Runner(0).map(partial(lift_run, verify=False), [("", run)], label="")
        return {row["outcome"] for row in result.obligations}

    with monkeypatch.context() as patch:
        patch.setattr(Solver, "__init__", lambda self, **_: start(self, ["false"]))
        assert outcomes() == {"crash"}
    assert outcomes() == {"proved"}
