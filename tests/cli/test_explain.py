import shutil

import pytest

from lift.smt.replay import replay_alone
from lift.smt.script import queries


def line_of(run, text):
    lines = next(run.glob("*.rs")).read_text("utf-8").splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


def test_a_line_gives_its_chain_with_premises_and_proof_nodes(vcot, case_runs):
    run = case_runs / "places"
    line = line_of(run, "xs[n] + 1")
    done = vcot("explain", run, "--line", line)
    assert done.status == 0
    assert f"overflow in places::pick at places.rs:{line}" in done.stdout
    assert "assert(xs[n as int] < 100);" in done.stdout
    assert f"from   requires, line {line - 3}: forall|k: int|" in done.stdout
    assert "quant-inst user_places__pick" in done.stdout
    assert "until_zero" not in done.stdout


def test_a_line_without_obligations_names_the_nearest(vcot, case_runs):
    done = vcot("explain", case_runs / "mixed_provers", "--line", 1)
    assert done.status == 2
    assert "mixed_provers.rs:1: no obligation is at this line. The nearest are at lines 8," in " ".join(
        done.stderr.split()
    )


@pytest.fixture
def log(case_runs):
    return case_runs / "mixed_provers" / ".verus-log" / "push_twice.smt2"


def test_a_bare_log(vcot, log):
    done = vcot("explain", log)
    assert done.status == 0
    assert "why    push keeps earlier elements (certificate passed)" in done.stdout


@pytest.mark.parametrize("goal", ["", "(assert (not %%location_label%%0))"])
def test_a_saved_proof(vcot, log, tmp_path, goal):
    (query,) = queries(log.read_text())
    (tmp_path / "query.smt2").write_text(f"{query.text.replace('(push)', '')}{goal}(check-sat)(get-proof)")
    (tmp_path / "saved").write_text("unsat\n" + replay_alone(query.text, goal).proof.text)
    done = vcot("explain", tmp_path / "query.smt2", "--proof", tmp_path / "saved")
    assert done.status == 0
    assert "why    the pushed element is last (certificate passed)" in done.stdout
    assert ("o2:" in done.stdout) == (not goal)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sat\n", "there is no `(proof ...)` in it"),
        ("((proof (asserted false)))", "it is not a proof of a query"),
    ],
)
def test_a_wrong_proof_is_refused(vcot, log, tmp_path, text, message):
    (tmp_path / "saved").write_text(text)
    done = vcot("explain", log, "--proof", tmp_path / "saved")
    assert done.status == 2
    assert message in " ".join(done.stderr.split())


def test_a_search_skips_what_lift_wrote(vcot, demo_runs, tmp_path, no_verus):
    shutil.copytree(demo_runs / "triangle", tmp_path / "triangle")
    assert vcot("lift", tmp_path, "--out", tmp_path / "out", "--jobs", 0).status == 0
    assert vcot("explain", tmp_path).status == 0
