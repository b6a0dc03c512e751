"""What `vcot grade` stores, prints and reports, with a stand-in for the grader. None of this needs Verus."""

import json
import re
from dataclasses import asdict
from types import SimpleNamespace

import polars as pl
import pytest
from exams import EASY, STEPS, TEXT

import lift
from lift.cli import grade as cli
from lift.cli.terminal import stdout
from lift.grading.accuracy import ACCURACY, Accuracy
from lift.grading.grade import Grade
from lift.grading.paired import COMPARISON, Comparison
from lift.grading.pass_at_k import PassAtK
from lift.pipeline.commands import grade as command
from lift.tables import write_table

ONE, TWO = STEPS.task_id, "type/lemma/exam_lemma"
GRADES = {
    "right": Grade(3, "", verifies=True, reward=1.0),
    "leaps": Grade(1, "", verifies=True, reward=0.5, feedback="a leap at line 3"),
    "slow": Grade(0, "", reward=0.0, timed_out=True),
}


@pytest.fixture
def asked(monkeypatch, empty_cache):
    """The answers that reached the grader."""
    texts = []

    def grade(task, text):
        texts.append(text)
        return GRADES.get(str(text), Grade(0, "", reward=0.0))

    tools = SimpleNamespace(identity=(), verus_version="0.2026.07.12.0b42f4c", z3_version="4")
    monkeypatch.setattr(command, "find_toolchain", lambda: tools)
    monkeypatch.setattr(command, "grade", grade)
    return texts


@pytest.fixture(autouse=True)
def _eighty_columns(monkeypatch):
    monkeypatch.setattr(stdout, "_width", 80)


@pytest.fixture
def graded(vcot, asked, tmp_path):
    for name, text in {"org/exam": TEXT, ONE: STEPS.source, TWO: EASY.source}.items():
        (tmp_path / "dataset" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "dataset" / f"{name}.rs").write_text(text)

    def run(*rows):
        (tmp_path / "answers.json").write_text(json.dumps(rows, indent=1))
        return vcot("grade", tmp_path / "dataset", tmp_path / "answers.json", "-o", tmp_path / "out", "-j", 0)

    return run


def answers(task, *texts, **keys):
    return [{"task_id": task, "answer": text, "sample": n} | keys for n, text in enumerate(texts)]


def lines(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def test_each_answer_is_stored_with_its_grade(graded, tmp_path):
    huge = "é\r\n" * 2_000_000
    graded(*answers(ONE, "leaps", {"b.rs": "\0", "a.rs": ""}, None, "", "\0\ud83d", huge))
    stored = pl.read_parquet(tmp_path / "out/grades.parquet")
    assert stored.select("answer", "answer_files", "reward", "feedback").rows()[:5] == [
        ("leaps", None, 0.5, "a leap at line 3"),
        (None, [{"path": "b.rs", "text": "\0"}, {"path": "a.rs", "text": ""}], 0, ""),
        (None, None, None, ""),
        ("", None, 0, ""),
        ("\0\ufffd", None, 0, ""),
    ]
    assert (stored["answer"] == huge)[5]
    lift.write_report(tmp_path / "out")
    assert (tmp_path / "out/report/grades.html").stat().st_size < 100_000


def test_a_grade_that_the_clock_decided_is_not_cached(graded, asked):
    for _ in range(2):
        graded(*answers(ONE, "wrong", "slow"))
    assert asked == ["wrong", "slow", "slow"]


UNEVEN = (*answers(ONE, "right", "leaps", "wrong"), *answers(TWO, "wrong", None, None))


def test_the_printed_tables_count_what_each_figure_leaves_out(graded):
    printed = lines(graded(*UNEVEN).stdout)
    assert "dimension bucket accuracy graded 95% interval N N3 N2 N1" in printed
    assert "all all 31.2% 2 - 4 1 0 1" in printed
    assert "dimension bucket verifies tasks pass@1 pass@3" in printed
    assert "type lemma 0.0% 1 0.0% -" in printed
    assert "all all 50.0% 2 16.7% 100.0% (1)" in printed
    assert {line[:11] for line in printed} >= {"In brackets", "An interval"}


def test_the_report_counts_what_each_figure_leaves_out(graded, tmp_path):
    graded(*UNEVEN)
    lift.write_report(tmp_path / "out")
    page = (tmp_path / "out/report/grades.html").read_text()
    chart, *tables = map(json.loads, re.findall(r'<script type="application/json">(.*?)</script>', page))
    models, buckets, _ = (
        [dict(zip([c["title"] for c in table["columns"]], row, strict=True)) for row in table["rows"]]
        for table in tables
    )
    shown = ("Accuracy (%)", "Not graded", "Verifies (%)", "pass@1 (%)", "pass@3 (%)")
    assert [models[0][name] for name in shown] == [31.2, 2, 50, 16.7, "100 (1 of the tasks)"]
    assert {row["Bucket"]: row["Not graded"] for row in buckets} == {"assertion": 0, "lemma": 2, "all": 2}
    assert chart["data"][0]["text"] == ["", "", "2 not graded"]


def test_models_are_compared_only_when_there_are_two(graded, tmp_path):
    first, second = answers(ONE, "right", Model="[b]x"), answers(ONE, "leaps", None, Model="y\x1b")
    printed = lines(graded(*first, *second).stdout)
    assert {"A: [b]x", "B: y\\x1b", "all 100.0% 0 25.0% 1 +75.0% - 1"} <= set(printed)
    assert pl.read_parquet(tmp_path / "out/comparison.parquet")["difference"].to_list() == [0.75, 0.75]
    assert "A - B" not in graded(*first).stdout
    assert not (tmp_path / "out/comparison.parquet").exists()


def test_a_key_that_may_tell_models_apart_is_not_passed_over_in_silence(graded):
    done = graded(*answers(ONE, "right", llm="x"), *answers(TWO, "wrong", llm="y"))
    assert "are not read: 'llm'; answers with no `model` count as one model" in done.stdout
    assert "not read" not in graded(*answers(ONE, "right", Model="x")).stdout


@pytest.mark.parametrize("scale", [1, 1000])
@pytest.mark.parametrize("bucket", ["codeproof", "[b]" + "宽 " * 40], ids=["ours", "too wide"])
def test_no_column_or_digit_is_lost_at_80_characters(tmp_path, capfd, scale, bucket):
    n, n3, n2, n1, lost, tasks, some = (scale * count for count in range(1101, 1108))
    passes = tuple(PassAtK(k, k / 1000, some - 2 * scale) for k in (1, 5, 10, 50, 100, 500, 1000))
    line = Accuracy(
        "m" * 90, "whole", bucket, 0.991, 0.982, 1, n, n3, n2, n1, 0, lost, 30, tasks, 0.973, passes
    )
    pair = Comparison("a", "b", "whole", 0.964, 0.955, -0.946, -1, -0.937, n, n3, some, 30)
    write_table(tmp_path / "accuracy.parquet", ACCURACY, [asdict(line)])
    write_table(tmp_path / "comparison.parquet", COMPARISON, [asdict(pair)])
    cli._print_scores(tmp_path, [tmp_path / "comparison.parquet"])
    printed = capfd.readouterr().out
    cells = [
        re.split(r"\s{2,}", row.removeprefix("whole").replace(bucket, "").strip())
        for row in printed.splitlines()
        if row.startswith("whole")
    ]
    assert [cell for row in cells for cell in row] == [
        *("99.1%", f"{lost:,}", "98.2% to 100.0%", f"{n:,}", f"{n3:,}", f"{n2:,}", f"{n1:,}"),
        *("97.3%", f"{tasks:,}", *(f"{found.value:.1%} ({found.tasks:,})" for found in passes)),
        *("96.4%", f"{n:,}", "95.5%", f"{n3:,}", "-94.6%", "-100.0% to -93.7%", f"{some:,}"),
    ]
    assert {"N", "N3", "N2", "N1", "accuracy", "graded", "verifies", "pass@1000"} <= set(printed.split())
    if bucket == "codeproof":
        assert [row for row in printed.splitlines() if len(row) > 80] == [line.model]
