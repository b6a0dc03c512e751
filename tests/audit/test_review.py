"""Findings in code review and in CI: SARIF, and the baseline."""

import json
from pathlib import Path

import pytest

import lift
from lift.audit.sarif import sarif

TRUSTING = """verus! {
proof fn old_sin(x: int) {
    assume(x[0](1) > 0);
}
}
"""


@pytest.fixture
def audit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(text, name="my proof.rs", **options):
        Path(name).write_text(text, encoding="utf-8")
        return lift.audit_inputs([name], "out", verify=False, runner=lift.Runner(jobs=0), **options)

    return run


def results():
    return json.loads(Path("out/findings.sarif").read_text(encoding="utf-8"))["runs"][0]["results"]


def uris():
    return {result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] for result in results()}


def test_a_result_has_its_rule_its_place_and_its_text(audit):
    assert Path("out/findings.sarif") in audit(TRUSTING, format="sarif").outputs
    log = json.loads(Path("out/findings.sarif").read_text(encoding="utf-8"))
    (error,) = [result for result in results() if result["level"] == "error"]
    assert log["version"] == "2.1.0"
    assert {rule["id"] for rule in log["runs"][0]["tool"]["driver"]["rules"]} == {
        r["ruleId"] for r in results()
    }
    assert error["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20proof.rs"},
        "region": {"startLine": 3, "startColumn": 5, "endLine": 3, "endColumn": 25},
    }
    assert r"assume(x\[0\](1) > 0);" in error["message"]["text"]


def test_the_log_has_what_github_requires(audit):
    audit(TRUSTING, format="sarif")
    log = json.loads(Path("out/findings.sarif").read_text(encoding="utf-8"))
    assert log["$schema"].endswith("sarif-schema-2.1.0.json")
    rules = log["runs"][0]["tool"]["driver"]["rules"]
    assert all(rule[key]["text"] for rule in rules for key in ("shortDescription", "fullDescription", "help"))


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_line_has_the_fingerprint_that_github_computes(tmp_path, line_end):
    """The text and its hashes are from the tests of github/codeql-action."""
    (path := tmp_path / "a.rs").write_bytes(" a\nb\n  \t\tc\n d".replace("\n", line_end).encode())
    row = dict.fromkeys(["message", "evidence", "proof", "remedy", "function", "fingerprint"], "")
    rows = [(path, row | {"check": "leap", "severity": "note", "accepted": False, "line": n}) for n in (1, 4)]
    found = json.loads(sarif(rows, [], "1"))["runs"][0]["results"]
    hashes = [result["partialFingerprints"]["primaryLocationLineHash"] for result in found]
    assert hashes == ["271789c17abda88f:1", "a23a3dc5e078b07b:1"]


def test_paths_start_at_the_top_of_the_repository(audit, tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    (tmp_path / "crates" / "one").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "crates")
    audit(TRUSTING, "one/lib.rs", format="sarif")
    assert uris() == {"crates/one/lib.rs"}


def test_the_paths_of_a_lifted_folder_are_its_files(tmp_path, monkeypatch, audit_runs):
    monkeypatch.chdir(tmp_path)
    runner = lift.Runner(jobs=0)
    lift.lift_programs([audit_runs / "bad_specs"], "lifts", verify=False, runner=runner)
    lift.audit_inputs(["lifts"], "out", verify=False, format="sarif", runner=runner)
    assert uris() == {"lifts/lifted/bad_specs.rs"}
    assert Path("lifts/lifted/bad_specs.rs").is_file()


def test_only_a_new_finding_fails(audit):
    assert audit(TRUSTING).status == 1
    assert audit(TRUSTING, baseline="known.json", accept=True).status == 0
    moved = "\ufeff// é\r\n\r\n" + TRUSTING.replace("\n", "\r\n").replace("    ", "\t")
    assert audit(moved, baseline="known.json", format="sarif").status == 0
    assert not [result for result in results() if result["level"] == "error"]
    twice = TRUSTING.replace("    assume", "    assume(x[0](1) > 0);\n    assume")
    summary = audit(twice, baseline="known.json")
    assert (summary.status, summary.counts["errors"], summary.counts["findings accepted"]) == (1, 1, 1)
    summary = audit(TRUSTING.replace("> 0", "> 1"), baseline="known.json")
    assert (summary.status, summary.counts["entries of the baseline not found"]) == (1, 1)


def test_accepting_again_keeps_remarks_and_other_programs(audit):
    audit(TRUSTING, baseline="known.json", accept=True)
    entries = [entry | {"why": "Reviewed."} for entry in json.loads(Path("known.json").read_text())]
    Path("known.json").write_text("\ufeff" + json.dumps(entries), encoding="utf-8")
    audit(TRUSTING, "other.rs", baseline="known.json", accept=True)
    audit(TRUSTING, baseline="known.json", accept=True)
    found = [(entry["program"], entry.get("why")) for entry in json.loads(Path("known.json").read_text())]
    assert found == [("my proof", "Reviewed."), ("other", None)]


def test_warnings_fail_when_asked(audit):
    stub = "verus! {\n#[verifier::external_body]\nfn stub() {}\n}\n"
    assert [audit(stub, fail_on=severity).status for severity in ("error", "warning")] == [0, 1]


@pytest.mark.parametrize(
    ("saved", "options", "words"),
    [
        ("[", {}, "not JSON"),
        ('{"check": "leap"}', {}, "a list of objects"),
        ('[{"program": [], "check": "leap"}]', {"accept": True}, "a list of objects"),
        ("[]", {"accept": True, "checks": ["leap"]}, "needs a whole audit"),
        ("[]", {"format": "xml"}, "no such format"),
    ],
)
def test_bad_input_is_refused_and_the_baseline_stays(audit, saved, options, words):
    Path("known.json").write_text(saved)
    with pytest.raises(lift.VcotError, match=words):
        audit(TRUSTING, baseline="known.json", **options)
    assert Path("known.json").read_text() == saved
