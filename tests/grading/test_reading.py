"""Reading files of answers."""

import json

from lift.errors import VcotError
from lift.grading.answer import Answer
from lift.grading.reading import read_answers


def test_a_bad_line_costs_only_itself(tmp_path):
    lines = [
        json.dumps({"task_id": "a", "answer": "x\u2028y"}, ensure_ascii=False),
        "",
        "{broken",
        json.dumps({"task_id": "a"}),
        json.dumps({"task_id": "a", "answer": 3}),
        json.dumps({"task_id": "a", "answer": "\ud800"}),
        json.dumps({"task_id": "a", "answer": "", "sample": "first"}),
        json.dumps({"task_id": "b", "answer": None, "model": "m", "sample": "2"}),
    ]
    path = tmp_path / "my answers.jsonl"
    path.write_bytes(("\ufeff" + "\r\n".join(lines)).encode())
    found = list(read_answers(path))
    assert [error.place for error in found if isinstance(error, VcotError)] == [
        f"{path}:{n}" for n in range(3, 8)
    ]
    assert [a for a in found if isinstance(a, Answer)] == [
        Answer("a", "x\u2028y", "unnamed", 0, f"{path}:1"),
        Answer("b", None, "m", 2, f"{path}:8"),
    ]
