"""The table of grades."""

from dataclasses import asdict

import pyarrow as pa

from lift import tables
from lift.grading.answer import Answer
from lift.grading.grade import Grade
from lift.tasks.model import Task

GRADES_FILE = "grades.parquet"
REFUTATIONS_FILE = "refutations.parquet"
"""The specifications that answers proved unsatisfiable, as a table of findings."""

_FUNCTION = pa.struct(
    [("file", pa.string()), ("function", pa.string()), ("level", pa.int8()), ("reason", pa.string())]
)
# A plain string column holds 2 GB for all the rows that are written together.
_FILE = pa.struct([("path", pa.string()), ("text", pa.large_string())])
GRADES = tables.schema(
    "grades",
    [
        ("task_id", pa.string()),
        ("model", pa.string()),
        ("sample", pa.int64()),
        ("level", pa.int8()),
        ("reason", pa.string()),
        ("program", pa.string()),
        ("dimension", pa.string()),
        ("bucket", pa.string()),
        ("rejected", pa.bool_()),
        ("syntax", pa.bool_()),
        ("verifies", pa.bool_()),
        ("leaps", pa.int32()),
        ("reference_leaps", pa.int32()),
        ("step_recall", pa.float64()),
        ("missing_steps", pa.list_(pa.string())),
        ("needs_answer", pa.bool_()),
        ("judge", pa.string()),
        ("functions", pa.list_(_FUNCTION)),
        ("verus_version", pa.string()),
        tables.added("reward", pa.float64()),
        tables.added("feedback", pa.string()),
        tables.added("answer", pa.large_string()),
        tables.added("answer_files", pa.list_(_FILE)),
    ],
)


def grade_row(task: Task, answer: Answer, grade: Grade, verus_version: str) -> tables.Row:
    """A model judge's word counts only where a machine has none: on an answer that does not compile."""
    row = {name: value for name, value in asdict(grade).items() if name in GRADES.names}
    row |= {"task_id": task.task_id, "model": answer.model, "sample": answer.sample, "judge": None}
    row |= {"program": task.program, "dimension": task.dimension, "bucket": task.bucket}
    if isinstance(answer.text, str):
        row["answer"] = answer.text
    elif answer.text is not None:
        row["answer_files"] = [{"path": path, "text": text} for path, text in answer.text.items()]
    if answer.judged_right_by and grade.syntax is False:
        reason = f"{grade.reason}; the model judge {answer.judged_right_by} finds its meaning right"
        row |= {"level": 2, "reason": reason, "judge": answer.judged_right_by}
    return row | {"verus_version": verus_version}
