"""`vcot trim`, and the search that the audit shares with it."""

import subprocess
from dataclasses import replace

import polars as pl
import pytest
from crates import tree

from lift import Runner, audit_inputs, run_recipe, trim_programs
from lift.checking.reruns import Result
from lift.checking.verify import verify
from lift.pipeline.lifting.manifest import read_lifted
from lift.smt.session import Answer, Status
from lift.trimming import confirmation
from lift.trimming.proposals import Proposal, Terms, cost_ceiling, homes_in, proof_at, propose
from lift.trimming.questions import Asker
from lift.trimming.search import fewest
from lift.verus.programs import load_program, single_file
from lift.verus.record import accepted
from lift.verus.scopes.sources import Sources

HERE = Runner(jobs=0)
#: A line that ends in `// spare` is one that no proof needs.
PADDED = """use vstd::prelude::*;
verus! {
#[verifier::opaque]
spec fn double(x: int) -> int { 2 * x }
uninterp spec fn p(x: int) -> bool;
uninterp spec fn q(x: int) -> bool;
proof fn doubles(x: int) ensures double(x) == x + x {
    reveal(double);
    assert(x + x == 2 * x); // spare
}
proof fn obvious(x: int) ensures x < x + 1 {} // spare
proof fn by_trigger() requires forall|x: int| #[trigger] p(x) && q(x) ensures q(3) {
    assert(p(3));
    assert(p(4)); // spare
}
fn count(n: u8) -> (r: u8) ensures double(r as int) == 2 * n {
    let (mut i, mut j) = (0u8, 0u8);
    let ghost mut rounds = 0int; // spare
    while i < n
        invariant
            i <= n, // of what stays
            rounds >= 0, // spare
        decreases n - i,
    {
        proof { rounds = rounds + 1; obvious(rounds); } // spare
        i += 1;
    }
    assert(i == n); // spare
    proof { doubles(i as int); }
    i
}
pub proof fn bump(tracked t: &mut int) ensures *final(t) == *old(t) { assume(false); }
pub proof fn lend(tracked t: &mut int) ensures true { bump(t); }
pub proof fn test() { assert(1 < 2); }
}
fn main() { }
""".replace("proof fn by_trigger()", "pub proof fn by_trigger()").replace("uninterp", "pub uninterp")
TRIMMED = "".join(line for line in PADDED.splitlines(keepends=True) if "// spare" not in line)
EXPLICIT = """use vstd::prelude::*;
verus! {
pub proof fn last(s: Seq<int>, t: Seq<int>)
    requires forall|i: int| 0 <= i < t.len() ==> t[i] > 0, t.len() > 0,
    ensures s.push(t[0])[s.len() as int] > 0,
{
    assert(t[0] > 0);
    assert(t.len() >= 0);
}
}
fn main() {}
"""


def test_the_fewest_that_suffice_are_found():
    for needed in ({3}, {0, 9}, {2, 3, 4}, set(range(10))):
        assert fewest(range(10), needed.issubset) == needed


def test_trimming_again_gives_a_function_no_more_room():
    for cost in (0, 1, 1_000_000, 1_000_001, 7_000_000):
        assert cost <= cost_ceiling(cost) == cost_ceiling(cost_ceiling(cost)) <= max(2 * cost, 1_000_000)


@pytest.mark.verus
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_the_spare_lines_go_and_the_patch_applies(vcot, tmp_path, saved):
    home = tree(tmp_path / "my proofs", {"padded.rs": saved(PADDED)})
    done = vcot("trim", home, "--out", tmp_path / "out", "--jobs", 0)
    assert done.status == 0 and "obvious" in done.stdout
    assert (home / "padded.rs").read_bytes() == saved(PADDED).encode()
    subprocess.run(["git", "apply", tmp_path / "out/trimmed/padded.patch"], cwd=home, check=True)
    for path in (home / "padded.rs", tmp_path / "out/trimmed/padded.rs"):
        assert path.read_bytes() == saved(TRIMMED).encode()
    table = pl.read_parquet(tmp_path / "out/removals.parquet")
    assert set(table["line"]) == {n for n, line in enumerate(PADDED.splitlines(), 1) if "// spare" in line}
    assert trim_programs([home], tmp_path / "again", runner=HERE).counts["lines removed"] == 0


@pytest.mark.verus
@pytest.mark.parametrize(("keep_explicit", "removed"), [(False, 2), (True, 1)])
def test_keep_explicit_opens_no_leap(tmp_path, keep_explicit, removed):
    summary = trim_programs(
        [tree(tmp_path, {"a.rs": EXPLICIT})], tmp_path / "out", keep_explicit=keep_explicit, runner=HERE
    )
    assert summary.counts["statements removed"] == removed


@pytest.mark.verus
def test_a_tree_is_trimmed_but_not_its_function_that_fails(tmp_path):
    bad = "use vstd::prelude::*;\nverus! { pub proof fn f(x: int) ensures x > 0 { assert(x < x + 1); } }\n"
    tree(tmp_path, {"main.rs": "mod a;\nmod b;\nfn main() {}\n", "a.rs": PADDED, "b.rs": bad})
    summary = trim_programs([tmp_path / "main.rs"], tmp_path / "out", runner=HERE)
    assert summary.status == 1 and "`main::b::f` does not verify" in str(summary.failures[0])
    files = load_program(tmp_path / "out/trimmed/main/main.rs").files
    assert (files["a.rs"], files["b.rs"]) == (TRIMMED, bad)


@pytest.mark.verus
def test_verus_has_the_last_word_on_a_proposal():
    run = accepted(verify(single_file("a", PADDED)))
    home = homes_in(run)["a::by_trigger"]
    done = confirmation.Confirmation(run, Terms(), verify, with_lemmas=False).of([Proposal(home, (0, 1))])
    assert [PADDED[part.start : part.end] for part in done.parts[home]] == ["assert(p(4));"]


@pytest.mark.verus
@pytest.mark.parametrize("harm", ["slower", "seed"])
def test_a_removal_that_does_harm_is_taken_back(monkeypatch, harm):
    run = accepted(verify(single_file("a", EXPLICIT)))
    home = homes_in(run)["a::last"]
    if harm == "slower":
        monkeypatch.setattr(confirmation, "cost_ceiling", lambda cost: 0)
    else:
        monkeypatch.setattr(confirmation, "rerun", lambda log, trial: {"a::last": Result(log in run.logs)})
    done = confirmation.Confirmation(run, Terms(), verify).of([Proposal(home, (0, 1))])
    assert (done.parts, done.run) == ({}, run)


@pytest.mark.verus
@pytest.mark.parametrize(
    ("before", "after", "is_trimmed"),
    [(0.1, 0.2, True), (0.2, 0.3, False), (0.4, 0.3, True), (0.9, 0.6, False)],
)
def test_a_function_near_its_limit_is_trimmed_only_if_it_gains(monkeypatch, before, after, is_trimmed):
    run = accepted(verify(single_file("a", EXPLICIT)))
    monkeypatch.setattr(confirmation, "rerun", lambda *_: {"a::last": Result(load=after)})
    monkeypatch.setattr(confirmation, "result_of", lambda *_: Result(load=before))
    done = confirmation.Confirmation(run, Terms(), verify).of([Proposal(homes_in(run)["a::last"], (0, 1))])
    assert bool(done.parts) == is_trimmed


@pytest.mark.verus
def test_a_goal_that_passes_only_among_the_others_keeps_no_more_than_it_needs(monkeypatch):
    run = accepted(verify(single_file("a", PADDED)))
    check = Asker._check

    def failing_alone(self, setting, *rest):
        return Answer(Status.UNKNOWN, "", 1) if setting.own else check(self, setting, *rest)

    monkeypatch.setattr(Asker, "_check", failing_alone)
    assert propose(run, [homes_in(run)["a::by_trigger"]], Terms())[0].spare == (1,)


@pytest.mark.verus
@pytest.mark.parametrize(
    ("body", "spare"),
    [
        ("if x == 1 { never(x); assert(false); }", ["assert(false);"]),
        ("assert(x != 1) by { if x == 1 { never(x); assert(false); } }", ["assert(false);"]),
        ("never(x); if x == 1 { assert(false); }", ["if x == 1 { assert(false); }", "assert(false);"]),
    ],
)
def test_what_follows_a_contradiction_is_not_forgotten(body, spare):
    items = "uninterp spec fn p(x: int) -> bool; axiom fn never(x: int) ensures !p(x) || x != 1;"
    items += f"proof fn f(x: int) requires p(x) ensures x != 1 {{ {body} }}"
    run = accepted(verify(single_file("a", f"use vstd::prelude::*;\nverus! {{ {items} }}\nfn main() {{}}")))
    (proposal,) = propose(run, [homes_in(run)["a::f"]], Terms())
    proof = proof_at(Sources(run), proposal.home)
    assert [proof.source.text[proof.parts[n].start : proof.parts[n].end] for n in proposal.spare] == spare


@pytest.mark.verus
def test_the_audits_advice_keeps_a_call_that_serves_by_its_terms(tmp_path):
    items = """pub proof fn free(taken: Set<int>) ensures exists|x: int| !taken.contains(x) {
        let top = taken.len() as int + 2;
        vstd::set_lib::lemma_int_range(1, top);
        if forall|k: int| 1 <= k < top ==> taken.contains(k) {
            vstd::set_lib::lemma_len_subset(Set::range(1, top), taken);
            assert(false);
        }
    }"""
    program = single_file("a", f"use vstd::prelude::*;\nverus! {{\n{items}\n}}\nfn main() {{}}\n")
    audit_inputs([tree(tmp_path, program.files)], tmp_path / "out", checks=["unused-step"], runner=HERE)
    spare = set(pl.read_parquet(tmp_path / "out/findings.parquet").filter(check="unused-step")["line"])
    lines = [line for n, line in enumerate(program.files["a.rs"].splitlines(), 1) if n not in spare]
    assert spare and verify(replace(program, files={"a.rs": "\n".join(lines)})).ok


@pytest.mark.verus
def test_a_recipe_trims_and_then_lifts(tmp_path):
    stages = 'stages = ["trim", "stabilize", "explain", "lift"]\n[stabilize]\nseeds = 1'
    tree(tmp_path, {"src/a.rs": EXPLICIT, "mine.toml": f'path = "src"\n{stages}'})
    summaries = run_recipe(tmp_path / "mine.toml", tmp_path / "out", runner=HERE)
    assert [each.status for each in summaries] == [0] * 4
    assert (summaries[-1].counts["leaps as written"], summaries[-1].counts["leaps left"]) == (1, 0)
    (done,) = read_lifted(tmp_path / "out")
    assert "t.len() >= 0" not in done.lifted.files["a.rs"]
    assert "postcondition in a::last" in (tmp_path / "out/explanation.txt").read_text()


@pytest.mark.verus
@pytest.mark.parametrize(("load", "is_retried"), [(0.4, True), (0.6, False)])
def test_a_function_that_is_near_its_limit_as_written_gets_one_proposal(monkeypatch, load, is_retried):
    run = accepted(verify(single_file("a", PADDED)))
    costs = {**run.costs, "a::by_trigger": 10_000_000}
    run = replace(run, logs=(replace(run.logs[0], costs=tuple(costs.items())),))
    monkeypatch.setattr(confirmation, "result_of", lambda *_: Result(load=load))
    home = homes_in(run)["a::by_trigger"]
    done = confirmation.Confirmation(run, Terms(), verify, with_lemmas=False).of([Proposal(home, (0, 1))])
    assert (home in done.parts, home in done.held_back) == (is_retried, not is_retried)
