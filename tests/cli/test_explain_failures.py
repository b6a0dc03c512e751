"""`vcot explain` on what does not verify, and on the places of a crate."""

import json

import pytest
from crates import tree

from lift import Runner, VcotError, explain_proofs, lift_programs
from lift.pipeline.explaining.places import Place, place_of

GOOD = """use vstd::prelude::*;
verus! {
spec fn small(x: int) -> bool { x < 100 }
uninterp spec fn p(x: int) -> bool;
axiom fn always(x: int) ensures p(x);
fn sum(v: &Vec<u8>, n: usize) -> (r: u8)
    requires
        0 < n <= v.len(),
        forall|k: int| 0 <= k < v.len() ==> small(v[k] as int),
    ensures p(r as int),
{
    let mut i = 0;
    let mut last = 0;
    while i < n
        invariant
            n <= v.len(),
            forall|k: int| 0 <= k < v.len() ==> small(v[k] as int),
        decreases n - i,
    {
        last = v[i] + 100;
        i += 1;
    }
    proof { always(last as int); }
    last
}
}
fn main() {}
"""
INVARIANT = "            forall|k: int| 0 <= k < v.len() ==> small(v[k] as int),\n        decreases"


@pytest.fixture(scope="module")
def lift(tmp_path_factory):
    home = tree(tmp_path_factory.mktemp("lift"), {"good.rs": GOOD})
    lift_programs([home / "good.rs"], home / "out", detail="complete", runner=Runner(jobs=0))
    return home / "out"


def failed(folder, text, **options):
    (program,) = explain_proofs(tree(folder, {"edited.rs": text}) / "edited.rs", **options).programs
    return program["failed"]


def test_a_place_is_read_as_verus_prints_it():
    assert list(map(place_of, (7, "a.rs:7", "b/a.rs:7:12"))) == [
        Place(7),
        Place(7, "a.rs"),
        Place(7, "b/a.rs"),
    ]
    with pytest.raises(VcotError, match="not a line"):
        place_of("a.rs")


@pytest.mark.verus
@pytest.mark.parametrize(
    ("old", "new", "has_step", "lost"),
    [
        (INVARIANT, "        decreases", True, ("invariant", 17)),
        ("        0 < n <= v.len(),\n", "", False, ("requires", 8)),
        ("proof { always(last as int); }", "", False, ("call", 23)),
        ("x < 100", "x < 200", True, ("definition", None)),
        ("ensures p(x);", "ensures p(x) || x < 7;", True, ("contract", None)),
        ("last as int); }\n", "last as int); }\n    last = 7;\n", True, ("call", 23)),
    ],
)
def test_against_names_what_a_proof_has_lost(lift, tmp_path, old, new, has_step, lost):
    (row,) = failed(tmp_path, "// moved down\n" + GOOD.replace(old, new), against=lift)
    assert [(each["kind"], each["line"]) for each in row["earlier"]["lost"]] == [lost]
    assert bool(row["earlier"]["step"]) == has_step or lost[0] in ("call", "contract")


@pytest.mark.verus
def test_a_premise_that_is_only_put_in_other_words_is_not_blamed(lift, tmp_path):
    text = GOOD.replace("            n <= v.len(),", "            v.len() + 1 > n,").replace(
        "x < 100", "x < 200"
    )
    (row,) = failed(tmp_path, text, against=lift)
    assert [each["kind"] for each in row["earlier"]["lost"]] == ["definition"]


@pytest.mark.verus
def test_a_step_of_an_edited_lift_names_its_premise(lift, tmp_path):
    text = (lift / "lifted/good.rs").read_text().replace(INVARIANT, "        decreases")
    earlier = failed(tmp_path, text, against=lift)[0]["earlier"]
    assert "small(" in earlier["step"]["text"] and [each["line"] for each in earlier["lost"]] == [17]


@pytest.mark.verus
def test_with_nothing_to_compare_the_goal_is_taken_apart(vcot, tmp_path):
    tree(
        tmp_path,
        {
            "a.rs": GOOD.replace("            n <= v.len(),\n", "").replace(
                "p(r as int)", "p(r as int) && r < 9"
            )
        },
    )
    done = vcot("explain", f"{tmp_path / 'a.rs'}:11")
    assert done.status == 1
    assert "the part that fails: i < v.len()" in done.stdout and "condition, line 14: i < n" in done.stdout
    assert "the part that fails: last < 9" in done.stdout
    (program,) = json.loads(vcot("explain", tmp_path / "a.rs", "--line", 19, "--json").stdout)["programs"]
    assert [row["text"] for row in program["failed"]] == ["v[i]", "v[i] + 100"]


@pytest.mark.verus
def test_a_variable_that_the_invariant_leaves_out_is_named(tmp_path):
    text = GOOD.replace("proof { always(last as int); }", "")
    assert failed(tmp_path, text)[0]["unmentioned"] == [{"variable": "last", "loop_line": 14}]


@pytest.mark.verus
def test_a_line_of_a_crate_needs_its_file(vcot, tmp_path):
    tree(tmp_path, {"main.rs": "mod a;\nmod b;\nfn main() {}\n", "a.rs": GOOD, "b/mod.rs": GOOD})
    refused = vcot("explain", tmp_path / "main.rs", "--line", 20)
    assert refused.status == 2 and "a.rs:20, b/mod.rs:20" in " ".join(refused.stderr.split())
    for arguments in (
        [f"{tmp_path / 'b/mod.rs'}:20"],
        [tmp_path / "main.rs", "--line", "mod.rs:20"],
        [tmp_path / "main.rs", "--module", "b", "--function", "sum"],
    ):
        (program,) = json.loads(vcot("explain", *arguments, "--json").stdout)["programs"]
        assert {row["function"] for row in program["proved"]} == {"main::b::sum"}
