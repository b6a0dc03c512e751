"""What an entry of a baseline accepts, and when `--accept` drops one."""

import json
import re
import shutil
import tarfile
from pathlib import Path

import pytest

import lift
from lift.errors import VcotError
from lift.verus.runs import RUN_FILE

HERE = lift.Runner(jobs=0, cache=False)
BASELINE = Path("audit.json")
STORED = Path(__file__).parents[1] / "stored" / "6135e44-baseline"
"""`audit.json` is what that commit's `vcot audit shop/lib.rs --no-verify --accept` wrote, with reasons."""

ASSUMING = "pub proof fn f(x: int) {\n    assume(\n        x > 0\n    );\n}"


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(items, name="lib.rs"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(f"use vstd::prelude::*;\nverus! {{\n{items}\n}}\nfn main() {{}}\n")
    return name


def audit(*paths, baseline=BASELINE, verify=False, **options):
    return lift.audit_inputs(
        paths, "out", baseline=baseline, verify=verify, fail_on="warning", runner=HERE, **options
    )


def entries():
    return json.loads(BASELINE.read_text())


def accept_with_reasons(*paths, **options):
    """Accept, and give each new entry a reason of its own."""
    assert audit(*paths, accept=True, **options).status == 0
    given = [{"reason": f"{paths}, {number}"} | entry for number, entry in enumerate(entries())]
    BASELINE.write_text(json.dumps(given))
    return reasons()


def reasons():
    return {entry["reason"] for entry in entries() if "reason" in entry}


def laid_out_anew(path):
    text = re.sub("//.*", "", Path(path).read_text())
    text = text.replace("    ", "\t").replace("(", "(\n ").replace("{", "{ // é\n")
    Path(path).write_bytes(("\ufeff\n\n" + text).replace("\n", "\r\n").encode())


STUB = "#[verifier::external_body]\npub fn f() -> (r: u8)\n    ensures\n        r > 0,\n{\n    1\n}"
TRAIT = "pub trait T {\n    fn f() -> (r: u8)\n        ensures r > 0;\n}\n"
TRAIT += "impl T for u8 {\n    #[verifier::external_body]\n    fn f() -> u8 { 1 }\n}"
LONG = " && ".join(["x > 0"] * 40)
EDITS = {
    "an assume of three lines": (ASSUMING, "x > 0", "false"),
    "the end of a long line": (ASSUMING.replace("\n        x > 0\n", f"{LONG} && x > 1"), "x > 1", "false"),
    "the condition around it": ("pub proof fn f(x: int) {\nif x != x {\nassume(false);\n}\n}", "!=", "=="),
    "a definition that it names": (
        "spec fn q(x: int) -> bool { x > 0 }\nspec fn p(x: int) -> bool { q(x) }\n"
        "pub proof fn f(x: int) {\n    assume(p(x));\n}",
        "x > 0",
        "false",
    ),
    "what an admit leaves": (
        "pub proof fn f(x: int)\n    ensures x > 0\n{\n    admit();\n}",
        "x > 0",
        "false",
    ),
    "a trusted contract": (STUB, "r > 0", "false"),
    "a trusted body": (STUB, "    1", "    0"),
    "a contract that a trait gives": (TRAIT, "r > 0", "false"),
    "an axiom": ("pub axiom fn f(x: nat)\n    ensures\n        x >= 0;", "x >= 0", "false"),
    "a library's contract": (
        "pub assume_specification[u8::count_ones](x: u8) -> (r: u32)\n    ensures r <= 8;",
        "r <= 8",
        "false",
    ),
    "an unsafe impl": (
        "pub struct S<T>(T);\n#[verifier::external]\nunsafe impl<T> Send for S<T>\n    where T: Send {}",
        ": Send",
        ": Sized",
    ),
    "an uncalled lemma": (
        "fn g() {}\nproof fn f(x: nat)\n    ensures x >= 0 { assert(true); }",
        ">= 0",
        "> -1",
    ),
}


@pytest.mark.parametrize("verify", [False, pytest.param(True, marks=pytest.mark.verus)])
@pytest.mark.parametrize(("items", "old", "new"), EDITS.values(), ids=EDITS)
def test_an_entry_covers_all_its_text_and_none_of_the_layout(items, old, new, verify):
    assert accept_with_reasons(saved(items), verify=verify)
    checks = ["unproved-assumption", "uncalled-lemma"]
    laid_out_anew(saved(f"pub struct Other;\n{items}"))
    assert audit("lib.rs", verify=verify).status == 0
    assert audit(saved(items.replace(old, new)), verify=verify, checks=checks).status == 1


@pytest.mark.verus
@pytest.mark.parametrize(
    "items",
    [
        "pub proof fn f(x: int) {\n    assume(x > 1); vstd::prelude::assume_(\nx > 0);\n}",
        "macro_rules! trust { ($e:expr) => { assume_($e) } }\npub proof fn f(x: int) {\ntrust!(x > 0);\n}",
    ],
    ids=["another name", "a macro"],
)
def test_an_entry_covers_an_assumption_that_only_the_logs_show(items):
    items = items.replace("x > 0", "x == x")
    accepted = accept_with_reasons(saved(items), verify=True)
    audit("lib.rs", accept=True)
    assert reasons() >= accepted
    assert audit("lib.rs", verify=True).status == 0
    assert (
        audit(saved(items.replace("x == x", "false")), verify=True, checks=["unproved-assumption"]).status
        == 1
    )


@pytest.mark.verus
def test_the_findings_of_every_check_survive_a_new_layout(programs):
    paths = [shutil.copy(programs / f"{name}.rs", ".") for name in ("bad_specs", "proofs", "specs", "wrong")]
    accept_with_reasons(*paths, verify=True, run=False)
    assert len({entry["check"] for entry in entries()}) > 12
    for path in paths:
        laid_out_anew(path)
    summary = audit(*paths, verify=True, run=False)
    assert (summary.status, summary.counts["findings accepted"]) == (0, len(entries()))


@pytest.mark.verus
def test_a_weak_specification_is_new_if_its_contract_changes_but_not_its_body():
    weak = "pub fn f(x: u8) -> (r: u8)\n    ensures\n        r <= 200,\n        r >= 1,\n{ 5 }"
    accept_with_reasons(saved(weak), verify=True)
    assert audit(saved(weak.replace("{ 5 }", "{ 6 }")), verify=True).status == 0
    assert audit(saved(weak.replace(">= 1", ">= 2")), verify=True).status == 1


def test_a_change_from_the_original_is_new_if_it_grows():
    code = "fn f() {\n    g(1);\n    g(2);\n}"
    old = saved(code, "old/lib.rs")
    accepted = accept_with_reasons(saved(code.replace("1", "7")), against=old)
    audit("lib.rs", accept=True)
    assert reasons() == accepted != set()
    assert audit(saved(code.replace("1", "7").replace("2", "8")), against=old).status == 1


def test_a_reason_outlasts_a_change_of_severity():
    old = saved(ASSUMING, "old/lib.rs")
    accepted = accept_with_reasons(saved(ASSUMING), against=old)
    assert audit("lib.rs").status == 1
    audit("lib.rs", accept=True)
    assert (reasons(), [entry["severity"] for entry in entries()]) == (accepted, ["error"])
    assert audit("lib.rs", against=old).status == 0


def test_two_crates_with_one_name_are_kept_apart(monkeypatch):
    shop, stock = (saved(ASSUMING, f"{name}/src/lib.rs") for name in ("shop", "stock"))
    accept_with_reasons(shop)
    assert audit(stock).status == 1
    both = accept_with_reasons(stock)
    assert len(both) == 2
    assert audit(shop, stock).status == 0
    audit(saved("", stock), accept=True)
    assert [(entry["root"], entry["reason"] in both) for entry in entries()] == [(shop, True)]
    shutil.copytree(".", checkout := Path.cwd().with_name(Path.cwd().name + "-checkout"))
    monkeypatch.chdir(checkout / "shop")
    assert audit("src/lib.rs", baseline="../audit.json").status == 0


def test_a_program_in_an_archive_is_known_by_the_archive(empty_cache):
    for items, accept in ((ASSUMING, True), (f"pub struct Other;\n{ASSUMING}", False)):
        with tarfile.open("set.tar", "w") as archive:
            archive.add(saved(items))
        assert audit("set.tar", accept=accept).status == 0
    assert [entry["root"] for entry in entries()] == ["set.tar/lib.rs"]


def test_an_entry_goes_when_its_finding_does_and_that_is_said():
    accept_with_reasons(saved(ASSUMING))
    summary = audit(saved("pub proof fn f() { assert(true); }"), accept=True)
    assert (entries(), summary.counts["entries of the baseline dropped"]) == ([], 1)
    assert any(note.endswith("dropped: unproved-assumption in f") for note in summary.notes)


@pytest.mark.parametrize("options", [{"flags": ["--verify-module", "m"]}, {"flags": ["--cfg", "other"]}])
def test_other_flags_drop_nothing(options):
    accepted = accept_with_reasons(saved(f"{ASSUMING}\nmod m {{ fn g() {{}} }}"))
    audit("lib.rs", accept=True, **options)
    assert reasons() == accepted


def test_a_file_that_cannot_be_read_drops_nothing():
    accepted = accept_with_reasons(saved(ASSUMING))
    assert audit(saved(ASSUMING + ")"), accept=True).status == 1
    assert reasons() == accepted


@pytest.mark.parametrize("verify", [False, True])
def test_checks_that_lack_their_logs_keep_their_entries(audit_runs, no_verus, verify):
    run = shutil.copytree(audit_runs / "bad_specs", Path("run"))
    accepted = accept_with_reasons(run)
    (run / RUN_FILE).unlink()
    shutil.rmtree(run / ".verus-log")
    summary = audit(run, accept=True, verify=verify)
    assert (reasons(), len(accepted), summary.status) == (accepted, 6, int(verify))


def test_a_check_that_stops_keeps_its_entries(audit_runs, monkeypatch):
    accepted = accept_with_reasons(audit_runs / "bad_specs")

    def stop(*_, **__):
        raise VcotError("Z3 gave no answer")

    monkeypatch.setattr("lift.audit.prover.Prover.conflict", stop)
    assert audit(audit_runs / "bad_specs", accept=True).status == 1
    assert reasons() == accepted


def test_a_check_that_is_undecided_keeps_its_entries(audit_runs, monkeypatch):
    accepted = accept_with_reasons(audit_runs / "bad_specs")
    monkeypatch.setattr("lift.audit.prover.Prover.refutes.__defaults__", (1,))
    assert audit(audit_runs / "bad_specs", accept=True).counts["  note: undecided"]
    assert reasons() == accepted


@pytest.mark.verus
@pytest.mark.parametrize("broken", ["{ true }", "{ assert(false); 5 }"])
def test_a_program_that_verus_rejects_keeps_its_entries(broken):
    weak = "pub fn f(x: u8) -> (r: u8)\n    ensures r <= 200,\n{ 5 }"
    accepted = accept_with_reasons(saved(weak), verify=True)
    audit(saved(weak.replace("{ 5 }", broken)), verify=True, accept=True)
    assert reasons() == accepted != set()


@pytest.fixture
def stored():
    shutil.copytree(STORED, ".", dirs_exist_ok=True)
    return reasons()


@pytest.mark.parametrize("verify", [False, pytest.param(True, marks=pytest.mark.verus)])
def test_an_earlier_baseline_is_upgraded_with_every_reason(stored, verify):
    before = entries()
    assert audit("shop/lib.rs", verify=verify, accept=True).status == 0
    fields = ("program", "file", "function", "check", "severity", "code", "reason")
    upgraded = [entry for entry in entries() if "reason" in entry]
    assert [{key: entry[key] for key in fields} for entry in upgraded] == before
    assert all(entry["fingerprint"] and entry["root"] == "shop/lib.rs" for entry in upgraded)
    assert audit("shop/lib.rs", verify=verify).status == 0
    Path("shop/lib.rs").write_text(Path("shop/lib.rs").read_text().replace("x > 1", "false"))
    assert audit("shop/lib.rs", verify=verify, checks=["unproved-assumption"]).status == 1


def test_an_earlier_entry_accepts_only_what_its_line_shows(stored):
    Path("shop/lib.rs").write_text(Path("shop/lib.rs").read_text().replace("x > 1", "false"))
    rows = []
    summary = audit("shop/lib.rs", checks=["unproved-assumption"], on_finding=rows.append)
    assert {row["function"]: row["accepted"] for row in rows} == {
        "on_one_line": True,
        "on_three_lines": False,
        "price": False,
    }
    assert summary.status == 1
    assert any("until you run --accept again" in note for note in summary.notes)
    assert BASELINE.read_bytes() == (STORED / BASELINE).read_bytes()


def test_an_earlier_entry_is_not_dropped_for_another_crate_of_its_name(stored):
    before = entries()
    audit("stock/lib.rs", accept=True)
    assert [entry for entry in entries() if "reason" in entry] == before
