"""A function that does not verify is named, and costs only what rests on it."""

import json
import shutil
import subprocess
from dataclasses import replace

import polars as pl
import pytest
from crates import PLAIN, needs_cargo, needs_vstd, plain_crate, tree

from lift.checking.verify import verify
from lift.errors import VcotError
from lift.grading.grade import grade
from lift.pipeline.commands.audit import audit_inputs
from lift.pipeline.commands.lift import lift_programs
from lift.pipeline.commands.mask import mask_programs
from lift.pipeline.commands.summary import FAILING, MAY_BE_FALSE
from lift.pipeline.execution.runner import Runner
from lift.pipeline.lifting.manifest import read_lifted
from lift.pipeline.needs import AnswerTest
from lift.tasks import masking
from lift.tasks.dataset import read_tasks
from lift.tasks.prompts import reply_to
from lift.verus.cargo import load_crate
from lift.verus.programs import single_file
from lift.verus.record import accepted
from lift.verus.runs import load_run, run_files
from lift.verus.toolchain import find_toolchain
from lift.verus.verdicts import excusing

pytestmark = pytest.mark.verus
HERE = Runner(jobs=0)

GOOD = """pub proof fn good(s: Seq<int>, x: int)
    requires forall|i: int| 0 <= i < s.len() ==> s[i] > 0, x > 0,
    ensures forall|i: int| 0 <= i < s.len() + 1 ==> s.push(x)[i] > 0,
{
}
pub proof fn square(x: int)
    ensures x * x >= 0,
{
    assert(x * x >= 0) by (nonlinear_arith);
}"""
# Its first postcondition holds, and would get steps.
BAD = """pub proof fn bad(s: Seq<int>, x: int)
    ensures s.push(x)[s.len() as int] == x, x >= 0,
{
    assert(s.push(x).len() > 0);
}"""
USERS = """pub proof fn relies(x: int) ensures x + 1 > 0 { bad(Seq::empty(), x); }
pub fn wrong(x: u8) -> (r: u8) ensures r < x { assert(x < 256); 0 }
pub fn caller(x: u8) -> (r: u8) ensures r * r >= r, r < x {
    let r = wrong(x);
    assert(r * r >= r) by (nonlinear_arith) requires r >= 0;
    r
}"""


def in_verus(*code):
    return "\n".join(["use vstd::prelude::*;", "verus! {", *code, "}\n"])


def program(*code):
    return single_file("p", in_verus(*code) + "fn main() {}\n")


FILES = {
    "main.rs": "mod a;\nmod b;\nfn main() {}\n",
    "a.rs": in_verus(GOOD, BAD, USERS),
    "b.rs": in_verus(GOOD),
}
NAMED = [
    ("main::a::bad", "a.rs:14:45", "postcondition not satisfied"),
    ("main::a::wrong", "a.rs:19:40", "postcondition not satisfied"),
]


def named(failures):
    return [(failure.function, failure.place, failure.message) for failure in failures]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tree(tmp_path_factory.mktemp("crate"), FILES) / "main.rs"


@pytest.fixture(scope="module")
def lifted(root, tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    return out, lift_programs([root], out, runner=HERE)


@pytest.fixture(scope="module")
def masked(lifted, tmp_path_factory):
    out = tmp_path_factory.mktemp("tasks")
    return out, mask_programs([lifted[0]], out, audit=False, runner=HERE)


def test_record_names_them_and_a_lift_without_verus_knows_them(vcot, root, tmp_path, request):
    result = vcot("record", root, "--out", tmp_path / "runs", "--jobs", 0)
    assert result.status == 1 and MAY_BE_FALSE in result.stdout
    assert f"{root.parent}/a.rs:14:45: `main::a::bad` does not verify: postcondition not" in result.stderr
    assert named(load_run(tmp_path / "runs/main").failures) == NAMED
    request.getfixturevalue("no_verus")
    assert vcot("lift", tmp_path / "runs", "--out", tmp_path / "out", "--jobs", 0).status == 1
    (done,) = read_lifted(tmp_path / "out")
    assert (done.verified, named(done.failures)) == (None, NAMED)
    explained = vcot("explain", tmp_path / "runs")
    assert explained.status == 1 and "in main::a::good" in explained.stdout
    assert "FAILS: postcondition in main::a::bad" in explained.stdout
    assert explained.stdout.count("in main::a::bad") == 1 and "does_not_verify: bad" in explained.stdout


def test_the_others_are_lifted_and_the_failing_text_is_untouched(lifted):
    out, summary = lifted
    (done,) = read_lifted(out)
    assert (summary.status, summary.counts[FAILING], summary.counts["verified by Verus"]) == (1, 2, 0)
    assert (done.verified, named(done.failures)) == (False, NAMED)
    functions = {row["function"] for row in (*done.steps, *done.obligations)}
    assert functions >= {"main::a::good", "main::b::good", "main::a::relies", "main::a::caller"}
    assert not functions & {"main::a::bad", "main::a::wrong"}
    assert {row["status"] for row in done.steps if row["kind"] != "prover"} == {"inserted"}
    assert summary.counts["leaps as written"] > summary.counts["leaps left"] == 0
    text = (out / "lifted/main/a.rs").read_text()
    assert BAD in text and GOOD not in text and "external" not in text
    assert named(done.lifted_failures) == named(accepted(verify(done.lifted)).failures) != NAMED


def test_check_and_report_name_them(vcot, lifted, tmp_path):
    out = shutil.copytree(lifted[0], tmp_path / "out")
    checked = vcot("check", out, "--jobs", 0)
    assert checked.status == 0 and "`main::a::bad` does not verify" in checked.stdout
    assert vcot("report", out).status == 0
    for page in ("index.html", "programs/main.html"):
        assert all(word in (out / "report" / page).read_text() for word in ("partly verified", "a::wrong"))


def test_only_the_errors_of_the_failing_functions_are_excused():
    run = accepted(verify(program(GOOD, BAD, "proof fn picky(x: int) requires x > 0 { assert(false); }")))

    def errors(old, new):
        edited = run.program.with_files({"p.rs": run.program.files["p.rs"].replace(old, new)})
        verdict = excusing(verify(edited), run)
        assert verdict.ok == (not verdict.errors)
        return [error.message for error in verdict.errors]

    assert errors("{\n}", "{\n\n\n}") == []
    assert errors("{\n}", "{ picky(0); }") == ["precondition not satisfied"]
    assert errors("len() > 0);", "len() >= 1);") == ["postcondition not satisfied"]


@pytest.mark.parametrize(
    ("code", "function", "message"),
    [
        ("proof fn f(x: u8) { assert(x & 1 == 1) by (bit_vector); }", "f", "bitvector assertion"),
        ("proof fn f(x: int) { assert(x * x > 0) by (nonlinear_arith); }", "f", "assertion failed"),
        ("spec fn f(x: nat) -> nat decreases x { f(x) + 1 }", "f", "could not prove termination"),
        ("exec const C: u8 ensures C > 3 { 2 }", "C", "postcondition"),
        (
            "fn f(n: u8) { let mut i = 0; while i < n invariant i < 3 decreases n - i { i += 1; } }",
            "f",
            "invariant",
        ),
        (
            "trait T { proof fn f(x: int) ensures x > 0; } struct S; impl T for S { proof fn f(x: int) { } }",
            "S::f",
            "postcondition",
        ),
        (
            "uninterp spec fn g(x: int) -> int; #[verifier::rlimit(1)] proof fn f() "
            "requires forall|x: int| #[trigger] g(x) > g(g(x)) + g(x + 1) + g(2 * x) ensures g(0) == 7 { }",
            "f",
            "Resource limit",
        ),
    ],
)
def test_each_kind_of_failure_is_put_down_to_its_function(code, function, message):
    (failure,) = accepted(verify(program(code, GOOD))).failures
    assert (failure.function, failure.line, failure.shared_with) == (f"p::{function}", 3, ())
    assert message in failure.message


def test_a_macro_that_wrote_a_failing_function_gets_no_steps(tmp_path):
    lemma = "proof fn $f(s: Seq<int>) ensures s.push(1)[s.len() as int] == $k { }"
    macro = f"macro_rules! lemma {{ ($f:ident, $k:expr) => {{ verus! {{ {lemma} }} }} }}\n"
    text = f"{macro}lemma!(right, 1);\nlemma!(wrong, 2);\n{program(GOOD).files['p.rs']}"
    summary = lift_programs([tree(tmp_path, {"p.rs": text}) / "p.rs"], tmp_path / "out", runner=HERE)
    assert "as part of its text: p::right" in str(summary.failures[0])
    assert (tmp_path / "out/lifted/p.rs").read_text().startswith(macro)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ((BAD, "fn idle() {}"), "No function with something to prove"),
        ((GOOD, BAD, "fn f() { g() }"), "cannot find"),
        ((GOOD, BAD, "#[verifier::external] fn f(s: String) { drop(s); drop(s); }"), "use of moved value"),
    ],
)
def test_a_program_that_does_not_compile_or_proves_nothing_is_refused(vcot, tmp_path, code, message):
    result = vcot(
        "lift", tree(tmp_path, program(*code).files) / "p.rs", "--out", tmp_path / "out", "--jobs", 0
    )
    assert result.status == 2 and message in result.stderr and not (tmp_path / "out/lifted").exists()


def test_a_users_own_run_is_taken_only_if_its_logs_show_every_error(tmp_path):
    def recorded(name, *code):
        folder, tools = tree(tmp_path / name, program(*code).files), find_toolchain()
        logs = ["--log", "smt", "--log", "air", "--log", "vir-sst", "--output-json"]
        done = subprocess.run([tools.verus, "p.rs", *logs], cwd=folder, capture_output=True)
        (folder / "verus.json").write_bytes(done.stdout)
        return folder

    own, expected = recorded("plain", GOOD, BAD), [("p::bad", "p.rs:13:1", "postcondition not satisfied")]
    assert named(load_run(own).failures) == expected
    (own / "verus.json").unlink()
    assert named(load_run(own).failures) == expected
    with pytest.raises(VcotError, match="the logs do not show all of its errors"):
        load_run(recorded("bits", GOOD, BAD, "proof fn f(x: u8) { assert(x & 1 == 1) by (bit_vector); }"))


def test_a_damaged_list_of_failures_is_refused(tmp_path):
    files = run_files(accepted(verify(program(GOOD, BAD))))
    files["vcot-run.json"] = json.dumps(json.loads(files["vcot-run.json"]) | {"failures": [{"line": 1}]})
    with pytest.raises(VcotError, match="no valid 'failures'"):
        load_run(tree(tmp_path, files))


def test_mask_says_what_it_left_out(masked):
    out, summary = masked
    assert summary.status == 1 and MAY_BE_FALSE in summary.notes and len(summary.failures) == 2
    left = pl.read_parquet(out / "left_out.parquet")
    assert left.filter(pl.col("function").is_not_null()).select("function", "reason", "error").rows() == [
        *((function, masking.DOES_NOT_VERIFY, error) for function, _, error in NAMED),
        ("relies", masking.RESTS_ON_FAILURE, None),
    ]
    assert left.filter(reason=masking.CALLS_FAILURE)["task_id"].to_list() == [
        "whole/codeproof/main_codeproof"
    ]
    assert {hole.function for task in read_tasks(out) for hole in task.holes} == {"good", "square", "caller"}


def test_the_reference_is_right_and_a_false_lemma_is_of_no_use(masked):
    tasks = {task.task_id: task for task in read_tasks(masked[0])}
    for name in ("whole/proof/main_proof", "type/assertion/main/a/caller_assertion"):
        assert grade(tasks[name], reply_to(tasks[name])).level == 3
    task = tasks["type/lemma/main/a/square_lemma"]
    for call in ("bad(Seq::empty(), x * x);", "relies(x * x);"):
        result = grade(task, reply_to(task).replace("assert(x * x >= 0) by (nonlinear_arith);", call))
        assert (result.verifies, "precondition not satisfied" in result.reason) == (False, True)


@pytest.mark.parametrize(
    ("code", "use"),
    [
        (
            "pub uninterp spec fn g(x: int) -> bool; "
            "broadcast proof fn f(x: int) ensures #[trigger] g(x) { } "
            "proof fn h(x: int) ensures g(x) { broadcast use f; }",
            "proof fn e() ensures g(1) { broadcast use f; }",
        ),
        (
            "trait T { proof fn f(x: int) ensures x > 0; }\n"
            "struct S; impl T for S { proof fn f(x: int) { } }\n"
            "proof fn h<A: T>(x: int) ensures x > 0 { A::f(x); }",
            "proof fn e() ensures false { h::<S>(0); }",
        ),
        (
            "spec fn f(x: nat) -> int decreases x { if x == 0 { f(1) + 1 } else { f(0) } } "
            "proof fn h() ensures f(0) == f(1) + 1 { }",
            "proof fn e() ensures false { reveal_with_fuel(f, 3); assert(f(0) == f(1) + 1); }",
        ),
        (
            "struct G { k: Ghost<int> } fn f(g: &G) ensures g.k@ > 0 { } fn h() { f(&G { k: Ghost(1) }); } "
            "fn i() { h(); }",
            "fn e() ensures false { f(&G { k: Ghost(0) }); }",
        ),
    ],
    ids=["broadcast", "trait", "termination", "ghost argument"],
)
def test_nothing_false_is_left_in_a_ground_truth(code, use):
    test = AnswerTest(program(code, GOOD))
    assert {function.name for function in test.retirement.retired} == {"f", "h"}

    def fails(text):
        verdict = verify(replace(test.run.program, files={"p.rs": text + f"verus! {{ {use} }}"}))
        return not verdict.solved or "p::e" in {each.function for each in accepted(verdict).failures}

    assert fails(test.run.program.files["p.rs"]) and not fails(program(code, GOOD).files["p.rs"])


def test_a_program_gets_no_tasks_unless_verus_accepts_it_without_those_functions(lifted, tmp_path):
    constant = tree(tmp_path, program(GOOD, "exec const C: u8 ensures C > 3 { 2 }").files) / "p.rs"
    for path, asks, reason in (
        (constant, True, masking.NOT_RETIRED),
        (lifted[0], False, masking.NEEDS_VERUS),
    ):
        summary = mask_programs([path], tmp_path / "out", verify=asks, runner=HERE)
        assert (summary.status, summary.counts[f"left out: program that {reason}"]) == (2, 1)
        assert "does not verify" in summary.failures[0].problem


def findings(out):
    return set(pl.read_parquet(out / "findings.parquet").select("check", "function", "severity").rows())


def test_the_audit_names_them_and_their_callers_and_checks_the_rest(root, tmp_path):
    assert audit_inputs([root], tmp_path, run=False, runner=HERE).status == 1
    assert findings(tmp_path) >= {
        *(("does-not-verify", name, "error") for name in ("bad", "wrong")),
        *(("rests-on-trust", name, "note") for name in ("relies", "caller")),
        ("leap", "good", "warning"),
    }
    assert not {each for each in findings(tmp_path) if each[::2] == ("not-checked", "error")}


def test_the_audit_of_a_lift_names_them_without_verus(lifted, tmp_path):
    assert audit_inputs([lifted[0]], tmp_path, verify=False, runner=HERE).status == 1
    assert {name for check, name, _ in findings(tmp_path) if check == "does-not-verify"} == {"bad", "wrong"}


@needs_cargo
def test_a_binary_that_cargo_does_not_reach_is_named(tmp_path):
    broken = "#[verifier::verify]\npub fn wrap(x: u8) -> u8 { x + 1 }\n"
    files = plain_crate() | {"src/lib.rs": PLAIN + broken, "src/main.rs": PLAIN + "fn main() {}\n"}
    run = accepted(verify(load_crate(tree(tmp_path, files))))
    assert [(failure.function, failure.place) for failure in run.failures] == [
        ("plain::wrap", "src/lib.rs:5:28"),
        ("plain (binary)", "src/main.rs:1:1"),
    ]
    assert [log.name for log in run.logs] == ["plain/root"]


@needs_vstd
def test_a_crate_is_lifted_though_its_dependency_has_a_failing_function(request, tmp_path):
    ledger = shutil.copytree(request.config.rootpath / "tests/verus/ledger", tmp_path / "ledger")
    shelf = ledger / "stock/src/shelf.rs"
    shelf.write_text(shelf.read_text() + f"verus! {{\n{BAD}\n}}\n")
    summary = lift_programs([ledger], tmp_path / "out", runner=HERE)
    (done,) = read_lifted(tmp_path / "out")
    assert (summary.status, [failure.function for failure in done.failures]) == (1, ["stock::shelf::bad"])
    assert {row["function"].partition("::")[0] for row in done.steps} == {"shop", "stock"}
    subprocess.run(["git", "apply", tmp_path / "out/lifted/ledger.patch"], cwd=ledger, check=True)
    assert BAD in shelf.read_text()
