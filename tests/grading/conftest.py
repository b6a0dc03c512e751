import pytest
from exams import EASY, STEPS, TEXT


@pytest.fixture
def dataset(tmp_path):
    """Two tasks, in the published layout."""
    files = {
        "org/exam.rs": TEXT,
        f"{STEPS.task_id}.rs": STEPS.source,
        "type/lemma/exam_lemma.rs": EASY.source,
    }
    for name, text in files.items():
        (tmp_path / "dataset" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "dataset" / name).write_text(text)
    return tmp_path / "dataset"
