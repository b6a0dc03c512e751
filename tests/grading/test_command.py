"""`vcot grade` and the Inspect task, from a dataset on disk to the tables."""

import json

import polars as pl
import pytest
from exams import STEPS, TEXT, WHOLE

import lift
from lift.audit.table import FINDINGS
from lift.tables import read_rows


def test_without_verus_there_is_one_message(vcot, no_verus, dataset, tmp_path):
    done = vcot("grade", dataset, tmp_path / "answers.jsonl", "--out", tmp_path / "out")
    assert (done.status, done.stderr.count("error: Verus was not found")) == (2, 1)


@pytest.mark.verus
def test_unknown_repeated_and_missing_ids_are_reported(vcot, dataset, tmp_path):
    answers = [
        {"task_id": STEPS.task_id, "answer": TEXT, "model": "[b]m"},
        {"task_id": STEPS.task_id, "answer": "again", "model": "[b]m"},
        {"task_id": STEPS.task_id, "answer": STEPS.source, "model": "[b]m", "sample": 1},
        {"task_id": STEPS.task_id, "answer": None, "model": "[b]m", "sample": 2},
        {"task_id": "nowhere", "answer": "", "model": "[b]m"},
    ]
    path = tmp_path / "answers.jsonl"
    path.write_text("\n".join(map(json.dumps, answers)))
    done = vcot("grade", dataset, path, "--out", tmp_path / "out", "--jobs", 0)
    assert done.status == 1
    assert f"{path}:2: repeats the answer" in done.stderr
    assert f"{path}:5: the dataset has no task 'nowhere'" in done.stderr
    assert "[b]m has no answer to 1 of the tasks (type/lemma/exam_lemma)" in done.stdout
    assert "62.5%" in done.stdout
    grades = pl.read_parquet(tmp_path / "out" / "grades.parquet")
    assert grades.select("sample", "level").rows() == [(0, 3), (1, 1), (2, None)]


@pytest.mark.verus
def test_a_refuted_specification_is_one_finding_until_no_answer_refutes_it(dataset, tmp_path):
    (dataset / WHOLE.task_id).parent.mkdir(parents=True)
    (dataset / f"{WHOLE.task_id}.rs").write_text(WHOLE.source)
    proof = "proof fn unsatisfiable_stuck(n: u8) requires n > 9, n < 5 ensures false { }"
    refuting = TEXT.replace("} // verus!", f"{proof}\n}} // verus!")
    path = tmp_path / "out/refutations.parquet"

    def graded(*texts):
        rows = ({"task_id": WHOLE.task_id, "answer": text, "sample": n} for n, text in enumerate(texts))
        (tmp_path / "answers.jsonl").write_text("\n".join(map(json.dumps, rows)))
        return lift.grade_answers(dataset, tmp_path / "answers.jsonl", path.parent, runner=lift.Runner(0))

    summary = graded(refuting, refuting)
    assert (summary.status, summary.counts["specifications proved unsatisfiable"]) == (0, 1)
    assert path in summary.outputs
    assert list(read_rows(path, FINDINGS)) == [
        {
            "subject": WHOLE.task_id,
            "program": "exam",
            "file": "exam.rs",
            "task_id": WHOLE.task_id,
            "function": "stuck",
            "line": TEXT[: TEXT.index("fn stuck")].count("\n") + 1,
            "check": "unsatisfiable",
            "severity": "error",
            "message": "no arguments meet its preconditions",
            "evidence": "an answer proves it, and Verus accepts the proof",
            "proof": proof,
            "proof_checked": True,
            "remedy": "Correct the specification",
            "code": None,
            "accepted": None,
            "fingerprint": None,
        }
    ]
    lift.write_report(path.parent)
    assert "no arguments meet its preconditions" in (path.parent / "report/findings.html").read_text()
    assert graded(TEXT).status == 0
    assert not path.exists()


def model(*replies):
    from inspect_ai.model import ModelOutput, ModelUsage, get_model

    outputs = [ModelOutput.from_content("mockllm/model", reply) for reply in replies]
    for output in outputs:
        output.usage = ModelUsage()
    return get_model("mockllm/model", custom_outputs=outputs)


@pytest.mark.verus
def test_an_inspect_evaluation_and_its_log_agree(vcot, dataset, tmp_path):
    inspect_ai = pytest.importorskip("inspect_ai", reason="needs the `inspect` extra")
    from lift.grading.inspect_task import vcot as task

    (log,) = inspect_ai.eval(
        task(str(dataset), judge=model("Sound.\nVERDICT: RIGHT")),
        model=model(f"```rust\n{TEXT}```", TEXT[:900]),
        max_samples=1,
        log_dir=str(tmp_path / "logs"),
        display="none",
    )
    assert log.results.scores[0].metrics["mean"].value == 0.75
    done = vcot("grade", dataset, tmp_path / "logs", "--out", tmp_path / "out", "--jobs", 0)
    assert (done.status, "75.0%" in done.stdout, "model judge" in done.stdout) == (0, True, True)
    grades = pl.read_parquet(tmp_path / "out" / "grades.parquet")
    assert grades.select("level", "judge").rows() == [(3, None), (2, "mockllm/model")]


@pytest.mark.verus
def test_with_several_turns_a_model_gets_feedback_until_it_is_right(dataset, tmp_path):
    inspect_ai = pytest.importorskip("inspect_ai", reason="needs the `inspect` extra")
    from lift.grading.inspect_task import vcot as task

    (log,) = inspect_ai.eval(
        task(str(dataset), turns=5),
        model=model("assert(false);", TEXT),
        sample_id=STEPS.task_id,
        log_dir=str(tmp_path / "logs"),
        display="none",
    )
    (sample,) = log.samples
    assert [message.role for message in sample.messages] == ["user", "assistant"] * 2
    assert "assertion failed at line 1, `assert(false);`" in sample.messages[2].text
    assert (sample.scores["level"].value, sample.scores["level"].metadata["turns"]) == (1, 2)
