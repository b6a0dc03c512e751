"""The programs in `cases/`, lifted as a user does. A comment on top of each says what is expected."""

import re
from functools import cache
from pathlib import Path

import pytest
from lifts import executable_tokens, has_lines, text_of

from lift.pipeline.lifting.restatements import restatements
from lift.pipeline.lifting.stage import lift_run
from lift.recheck.placement import placement
from lift.verus.programs import load_program
from lift.verus.record import record
from lift.verus.source import parse

pytestmark = pytest.mark.verus

FOLDER = Path(__file__).parent / "cases"
#: The functions that keep a leap, each with how many of those only restate a quantifier.
LEAPS = {
    "nested_quantifier_gets_no_steps": {"first_is_positive": 1},
    "nested_array_shows_encoding": {"mark": 0},
    "nested_and_joined": {
        "rises": 0,
        "says_it_itself": 1,
        "chosen_again": 1,
        "passes_both_on": 1,
        "stays_positive": 1,
    },
}
ENCODING = re.compile(r"array_index|spec_array_update|%default%|as nat as int|by \{\}|// axiom_")
LINES = {
    "atomic_ghost_block_unplaced::offer": [
        "atomic_with_ghost!(&p.cell => fetch_max(x); update prev -> _next; ghost log => {",
        "let log_before = log;",
    ],
    "break_without_isolation_keeps_leap::terminate": ["}", "}", "break;"],
    "default_method_mangled_reason::first_is_an_angle": [
        "assert(s[0] < Dial::limit()); // definition of fits"
    ],
    "extremes_of_a_type::$name": ["assert(s.push(<$t>::MAX)[k] == <$t>::MAX); // the pushed element is last"],
    "if_let_binding_keeps_leap::rename": ["assert(funded(m@)); // what has to hold after this branch", "}"],
    "literal_written_as_element::swap_front": ["let ghost v_updated = old(v)@.update(0, old(v)[1]);"],
    "macro_with_type_argument::$name": ["assert(v[k] == $least); // the pushed element is last"],
    "nested_array_shows_encoding::mark": [
        "assert(grid[at as int][at as int] == 1); // the updated element has the new value"
    ],
    "nested_quantifier_gets_no_steps::first_is_positive": [
        "assert(exists|j: int| 0 <= j < b.len() && #[trigger] b[j] == a[0]); // precondition at 0",
        "let j = choose|j: int| 0 <= j < b.len() && b[j] == a[0];",
    ],
    "split_at_mut_gets_no_steps::copy_down": ["assert(s[i] == left[i]); // element of a concatenation"],
    "word_in_path_loses_steps::add_step": ["assert(v[i] == fuel::STEP); // the pushed element is last"],
    "everyday::unfolded_by_nobody": [
        "assert(total(s, n) == total(s, n - 1) + s[n - 1]); // definition of total"
    ],
    "everyday::offset_first": ["assert(old(v)[6 + k] == 1); // precondition at k"],
    "everyday::pushed_from_an_array": [
        "assert(v@ == old(v)@.push(a@[at as int])); // what the code does with the array"
    ],
    "everyday::without_its_last": ["assert(s.drop_last()[0] == s[0]); // element of drop_last"],
    "everyday::first_fits": ["assert(Self::fits(s[0])); // precondition at 0"],
    "everyday_items::top_up": ["assert(v[i] == Dial::CAP); // the pushed element is last"],
    "everyday_items::drain": [
        "let ghost mut v_before = v@;",
        "while let Some(x) = { proof { v_before = v@; } v.pop() }",
    ],
    "everyday_items::prepended": ["assert(seq![x].len() == 1); // push adds one element"],
    "everyday_items::keyed": [
        "assert(m.dom().insert(k).contains(j) == m.contains_key(j)); // insert keeps the other members"
    ],
    "everyday_items::split_power": [
        "lemma_pow_adds(a, s.drop_last()[0], n);",
        "broadcast use lemma_pow_adds;",
    ],
    "rounds_of_a_macro::$name": ["assert(s.push(1)[0] == s[0]); // push keeps earlier elements"],
    "nested_and_joined::chosen_again": [
        "assert(forall|i: int| 0 <= i < n ==> #[trigger] s[i] > 0); // the chosen value meets its condition",
        "assert(s[2] > 0);",
    ],
    "everyday::note": ["assert(seen@.len() == seen_before@.len() + 1); // push adds one element"],
}


@cache
def lifted(name):
    return lift_run(record(load_program(FOLDER / f"{name}.rs")), verify=True)


def last_name(row):
    return row["function"].rpartition("::")[2]


@pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.glob("*.rs")))
def test_a_case_loses_its_leaps_and_gains_only_steps(name):
    result, original = lifted(name), (FOLDER / f"{name}.rs").read_text("utf-8")
    leaping = {last_name(row): row["restating"] for row in result.obligations if row["leap"]}
    assert leaping == LEAPS.get(name, {})
    assert {row["leaps"] for row in result.obligations} <= {0, 1}
    assert {row["status"] for row in result.steps} <= {"inserted"}
    assert result.steps or not any(row["leap_as_written"] for row in result.obligations)
    assert {row["file"] for row in result.obligations} == {f"{name}.rs"}
    inserted = [row for row in result.steps if row["status"] == "inserted"]
    assert list(placement(name, original, text_of(result), inserted)) == []
    assert not [row["text"] for row in inserted if ENCODING.search(f"{row['text']} // {row['reason']}")]
    assert "by {}" not in text_of(result).replace("no empty `by {}`", "")
    if name not in ("atomic_ghost_block_unplaced", "everyday"):  # which gain tokens inside a macro
        assert executable_tokens(text_of(result)) == executable_tokens(original)


@pytest.mark.parametrize("path", LINES)
def test_a_function_has_its_lines(path):
    name, function = path.split("::")
    text = text_of(lifted(name))
    if function.startswith("$"):
        assert set(LINES[path]) <= {line.strip() for line in text.splitlines()}
    else:
        assert has_lines(text, function, *LINES[path])


@pytest.mark.parametrize("function", ["is_even", "next", "unfolded_by_its_author"])
def test_what_the_code_already_says_gets_no_step(function):
    assert function not in set(map(last_name, lifted("everyday").steps))
    complete = lift_run(record(load_program(FOLDER / "everyday.rs")), verify=False, detail="complete")
    assert function in set(map(last_name, complete.steps))


def test_an_index_that_equals_an_element_stays_a_numeral():
    assert not re.search(r"(\+ |\[|subrange\()v_\w+\[0\]", text_of(lifted("everyday_items")))


def test_a_line_that_is_itself_the_restating_one_gets_no_step():
    assert set(map(last_name, lifted("nested_and_joined").steps)) == {"rises", "chosen_again"}


def test_arguments_that_swap_their_values_keep_their_variables():
    source = parse(text_of(lifted("everyday")))
    assert "s.push($first)[s.len() as int] == $first" in source[source.templates[0]]


def test_the_restated_quantifier_is_named():
    (note,) = lifted("nested_quantifier_gets_no_steps").warnings
    assert ":10: a line restates `exists|j: int| 0 <= j < b.len() && b[j] == a[0]`" in note


def test_the_cost_is_that_which_verus_counts():
    before, after = lifted("word_in_path_loses_steps").costs
    assert 0 < before < after
    assert before == sum(record(load_program(FOLDER / "word_in_path_loses_steps.rs")).costs.values())


def test_a_restated_choice_is_quoted_whole():
    obligation = {"obligation": "o1", "file": "a.rs", "line": 2, "end_line": 3, "restating": 1}
    step = {"obligation": "o1", "kind": "choose", "text": "let k = choose|k: int| f(k); assert(f(k));"}
    files = {"a.rs": "{\n    assert(exists |k: int| #![trigger a[k]]\n        #[trigger] g(k));\n}"}
    (note,) = restatements([obligation], [step], files)
    assert "restates `choose|k: int| f(k)`," in note
    (note,) = restatements([obligation], [], files)
    assert "restates `exists |k: int| g(k)`," in note


def test_expansions_that_differ_get_an_arm_each():
    lines = [line.strip() for line in text_of(lifted("everyday")).splitlines()]
    arm = lines.index("(other) => { vstd::prelude::verus_proof_expr! {{")
    assert lines[arm + 1] == "assert(s.update(1, 0)[0] == s[0]); // an update keeps the other elements"
    assert lines[arm + 4 : arm + 7] == ["($any_other:tt) => {};", "}", "steps_of_expansion!($name);"]


@pytest.mark.parametrize(
    "edit",
    [
        ("=> {};", "=> { assume(false); };"),
        ("}} };", "assume(false); }} };"),
        ("steps_of_expansion!($name)", "steps_of_expansion!(other)"),
        ("(other) =>", "($x:tt) =>"),
    ],
)
def test_an_arm_holds_steps_alone(edit):
    result, original = lifted("everyday"), (FOLDER / "everyday.rs").read_text("utf-8")
    assert list(placement("everyday", original, text_of(result).replace(*edit), result.steps)) != []
