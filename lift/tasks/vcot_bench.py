"""VCoT-Bench made again from its ground truth: as published, and with its faults repaired."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from lift.errors import VcotError
from lift.tasks.describe import describe
from lift.tasks.faults import cut_by_text
from lift.tasks.layout import task_of_texts
from lift.tasks.leaks import mended
from lift.tasks.model import Cut, Task, newline_of, punch
from lift.tasks.published import Selection, published_cuts
from lift.verus.source import parsed


@dataclass(frozen=True)
class GroundTruth:
    program: str
    text: str
    selections: tuple[Selection, ...]


@dataclass(frozen=True)
class Repair:
    """A task cut by span, which may have no hole, and how it stands to the published one."""

    task: Task
    is_published: bool
    is_changed: bool


def published_tasks(truth: GroundTruth) -> list[Task]:
    cuts = _cuts(truth)
    tasks = []
    for selection in truth.selections:
        source = cut_by_text(truth.text, (cuts[index] for index in selection.selected))
        tasks.append(describe(task_of_texts(selection.task_id, truth.program, source, truth.text), cuts))
    return tasks


def repaired_tasks(truth: GroundTruth) -> list[Repair]:
    """Every published selection, and the lemma task if it was missed. `ratio` tasks come last."""
    cuts = _cuts(truth)
    chosen = {s.task_id: [cuts[index] for index in s.selected] for s in truth.selections}
    published = set(chosen)
    if lemmas := [cut for cut in cuts if cut.kind == "lemma"]:
        chosen.setdefault(f"type/lemma/{truth.program}_lemma", lemmas)
    repairs = []
    for task_id in sorted(chosen, key=lambda task_id: (task_id.startswith("ratio/"), task_id)):
        task = _by_span(truth, task_id, chosen[task_id])
        task = describe(mended(task) or task, cuts)
        changed = task.source != cut_by_text(truth.text, chosen[task_id])
        repairs.append(Repair(task, task_id in published, changed))
    return repairs


def _cuts(truth: GroundTruth) -> list[Cut]:
    file = f"{truth.program}.rs"
    cuts = published_cuts(parsed(truth.text, file), file)
    if len(cuts) != (expected := truth.selections[0].blocks):
        problem = f"has {len(cuts)} blocks, where the published ground truth has {expected}"
        raise VcotError(problem, file, "Give the files of the recipe's commit")
    return cuts


def _by_span(truth: GroundTruth, task_id: str, cuts: Sequence[Cut]) -> Task:
    source, holes = punch(truth.text, (_sparing_code(truth.text, cut) for cut in cuts))
    dimension, bucket, _ = task_id.split("/")
    file = f"{truth.program}.rs"
    return Task(task_id, truth.program, dimension, bucket, file, source, truth.text, holes, file)


def _sparing_code(text: str, cut: Cut) -> Cut:
    """End the marker's line if it would comment out the code that follows."""
    rest = text[cut.end :].partition("\n")[0].removeprefix(";").strip()
    if cut.kind == "lemma" or not rest or rest.startswith("//"):
        return cut
    end = cut.end + text.startswith(";", cut.end)
    return replace(cut, end=end, placeholder=cut.placeholder + newline_of(text))
