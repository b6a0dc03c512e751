"""Findings in code review and in CI: SARIF, and the baseline."""

import json
from pathlib import Path

import pytest

import lift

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
        "region": {"startLine": 3},
    }
    assert r"assume(x\[0\](1) > 0);" in error["message"]["text"]


def test_only_a_new_finding_fails(audit):
    assert audit(TRUSTING).status == 1
    assert audit(TRUSTING, baseline="known.json", accept=True).status == 0
    moved = "\ufeff// é\r\n\r\n" + TRUSTING.replace("\n", "\r\n").replace("    ", "\t")
    assert audit(moved, baseline="known.json", format="sarif").status == 0
    assert [r["suppressions"] for r in results() if r["level"] == "error"] == [[{"kind": "external"}]]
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
