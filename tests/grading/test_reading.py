"""Reading files of answers."""

import json
from zipfile import ZipFile

import pytest

from lift.errors import VcotError
from lift.grading.answer import Answer
from lift.grading.reading import read_answers

ROWS = [{"task_id": "a", "answer": "x", "model": "m"}, {"task_id": "b", "answer": {"f.rs": "y"}, "sample": 1}]


def read(tmp_path, text, name="answers.json"):
    (tmp_path / name).write_bytes(text.encode())
    return list(read_answers(tmp_path / name))


def test_a_bad_line_costs_only_itself(tmp_path):
    lines = [
        json.dumps({"task_id": "a", "answer": "x\u2028y"}, ensure_ascii=False),
        "",
        "{broken",
        json.dumps({"task_id": "a"}),
        json.dumps({"task_id": "a", "answer": 3}),
        json.dumps({"task_id": "a", "answer": "", "model": "\ud800"}),
        json.dumps({"task_id": "a", "answer": "", "sample": "first"}),
        json.dumps({"task_id": "b", "answer": None, "model": "m", "sample": "2"}),
    ]
    path = tmp_path / "my answers.jsonl"
    found = read(tmp_path, "\ufeff" + "\r\n".join(lines), path.name)
    assert [error.place for error in found if isinstance(error, VcotError)] == [
        f"{path}:{n}" for n in range(3, 8)
    ]
    assert [a for a in found if isinstance(a, Answer)] == [
        Answer("a", "x\u2028y", "unnamed", 0, f"{path}:1"),
        Answer("b", None, "m", 2, f"{path}:8"),
    ]


LAYOUTS = {
    "an array": json.dumps(ROWS),
    "pretty-printed": json.dumps(ROWS, indent=2),
    "with a BOM and CRLF": "\ufeff\r\n" + json.dumps(ROWS, indent=2).replace("\n", "\r\n"),
    "two arrays": "\n".join(json.dumps([row]) for row in ROWS),
    "pretty-printed objects": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "lines": "\n".join(map(json.dumps, ROWS)),
    "with the words of a log": json.dumps([{"version": 1, "eval": "x"} | row for row in ROWS]),
}


@pytest.mark.parametrize("name", ["answers.json", "answers.jsonl", "ANSWERS.JSON"])
@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
def test_each_layout_is_read_alone_and_in_a_folder(tmp_path, text, name):
    found = read(tmp_path, text, name)
    assert [(a.task_id, a.text, a.model, a.sample) for a in found] == [
        ("a", "x", "m", 0),
        ("b", {"f.rs": "y"}, "unnamed", 1),
    ]
    assert list(read_answers(tmp_path)) == found


def test_a_bad_item_costs_only_itself(tmp_path):
    first, bad, last = read(tmp_path, json.dumps([ROWS[0], "text", ROWS[1]]))
    assert (first.task_id, last.task_id) == ("a", "b")
    assert "answers.json: item 2: is not a JSON object" in str(bad)


def test_an_array_that_is_cut_off_is_one_error_at_its_line(tmp_path):
    (error,) = read(tmp_path, "[\n" + "".join(f"{json.dumps(row)},\n" for row in ROWS) + '{"task')
    assert "answers.json:4:2: is not JSON text" in str(error)


def test_a_first_line_in_brackets_does_not_make_an_array(tmp_path):
    error, answer = read(tmp_path, f"[INFO] started\n{json.dumps(ROWS[0])}")
    assert (error.place[-2:], answer.task_id) == (":1", "a")


@pytest.mark.parametrize(
    "row",
    [
        {"Task_ID": "a", "Answer": "x", "Model": "m", "SAMPLE": 2},
        {"taskId": "a", "answer ": "x", "model_name": "m", "sample": 2},
        {"task id": "a", "answer": "x", "model": None, "Model": "m", "sample": 2, "Sample": 2},
        {"task_id": "a", "answer": "x", "model": "m", "model_id": 7, "sample": 2},
    ],
)
def test_a_key_is_read_however_it_is_spelled(tmp_path, row):
    (found,) = read(tmp_path, json.dumps(row))
    assert (found.task_id, found.text, found.model, found.sample) == ("a", "x", "m", 2)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"task_id": "a", "answer": "x", "model": "m", "Model": "n"}, "has both 'model' and 'Model'"),
        ({"task_id": "a", "completion": "x"}, "has no `answer`, but has 'completion'"),
        ({"answers": ROWS}, "has no `task_id` and no `answer`, but has 'answers'"),
        ({"task_id": 3, "answer": "x"}, "its `task_id` is not text"),
    ],
)
def test_a_message_names_the_key_at_fault(tmp_path, row, message):
    (error,) = read(tmp_path, json.dumps(row))
    assert message in error.problem


def test_a_model_may_be_numbered_from_0(tmp_path):
    rows = [{"task_id": "a", "answer": "", "model": model} for model in (0, 1, None)]
    assert [a.model for a in read(tmp_path, json.dumps(rows))] == ["0", "1", "unnamed"]


def test_half_a_surrogate_pair_does_not_take_an_answer_out_of_the_accuracy(tmp_path):
    rows = [{"task_id": "a", "answer": text} for text in ("😀\ud83d\0", {"\udc00": "\ud83d"})]
    assert [a.text for a in read(tmp_path, json.dumps(rows))] == ["😀\ufffd\0", {"\ufffd": "\ufffd"}]


def test_a_folder_of_inspect_is_read_without_its_index_and_with_any_reply(tmp_path):
    log = pytest.importorskip("inspect_ai.log", reason="needs the `inspect` extra")
    from inspect_ai.model import ModelOutput

    output = ModelOutput.from_content("m", "a\0HALF")
    spec = log.EvalSpec(
        created="2026-01-01T00:00:00", task="t", dataset=log.EvalDataset(), model="m", config=log.EvalConfig()
    )
    sample = log.EvalSample(id="a", epoch=1, input="", target="", output=output)
    whole, cut = tmp_path / "a.json", tmp_path / "b.eval"
    for path in (whole, cut):
        log.write_eval_log(log.EvalLog(eval=spec, samples=[sample]), str(path))
    with ZipFile(cut) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with ZipFile(cut, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data.replace(b"HALF", rb"\ud83d"))
    (tmp_path / "logs.json").write_text('{"a.json": {}}')
    assert list(read_answers(tmp_path)) == [
        Answer("a", "a\0HALF", "m", 0, f"{whole}: sample a"),
        Answer("a", "a\0\ufffd", "m", 0, f"{cut}: sample a"),
    ]
