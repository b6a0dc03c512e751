"""The list of a dataset's tasks, and a page for the tasks of each program."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from lift.report import charts
from lift.report.findings import shown
from lift.report.lines import changes, highlight, split_lines
from lift.report.site import Column, Link, Site, page_name, table
from lift.tables import Row
from lift.tasks.model import BUCKETS, Task

AXES = {
    "ratio": "share of blocks removed (%)",
    "type": "kind of block removed",
    "loc": "third of the program",
    "whole": "what is removed from the whole crate",
}
_DIFFICULTIES = ("easy", "medium", "hard")
_COLUMNS = (
    Column("Task", "code"),
    Column("Program", facet=True),
    Column("Dimension", facet=True),
    Column("Bucket", facet=True),
    Column("Difficulty", "badge", facet=True),
    Column("Holes", "number"),
    Column("Steps removed", "number"),
    Column("Reasoning"),
)
_SHOWN = {
    "difficulty": "difficulty",
    "steps_removed": "steps removed",
    "chain_depth": "depth of the chain",
    "facts_needed": "facts needed",
    "reasoning": "reasoning",
    "split": "split",
}


@dataclass
class _Page:
    """The tasks of one program. Each text is held once, and a task is a few edits to one."""

    files: dict[tuple[str, str], int] = field(default_factory=dict)
    texts: dict[str, int] = field(default_factory=dict)
    tasks: list[dict[str, Any]] = field(default_factory=list)

    def add(self, task: Task) -> None:
        solved, holed = task.solved.files, task.holed.files
        files = []
        for key in sorted({task.file, *(hole.file for hole in task.holes)}):
            whole, cut = split_lines(solved[key]), split_lines(holed[key])
            edits = [(a, end, self._text(_joined(cut[b:z]))) for a, end, b, z in changes(whole, cut)]
            files.append((self.files.setdefault((key, solved[key]), len(self.files)), edits))
        holes = [
            {
                "kind": hole.kind,
                "function": hole.function,
                "file": self.files[hole.file, solved[hole.file]],
                "line": solved[hole.file].count("\n", 0, hole.reference_start) + 1,
                "reference": self._text(_indented(solved[hole.file], hole.reference_start, hole.reference)),
            }
            for hole in task.holes
        ]
        facts = {label: task.details.get(column) for column, label in _SHOWN.items()}
        facts["needs an answer"] = {True: "yes", False: "no", None: "not checked"}[task.needs_answer]
        about = {"id": task.task_id, "dimension": task.dimension, "bucket": task.bucket}
        about |= {"function": task.holes[0].function} if task.part else {}
        self.tasks.append({**about, "files": files, "holes": holes, "facts": facts})

    def _text(self, text: str) -> int:
        return self.texts.setdefault(text, len(self.texts))


def _joined(lines: list[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _indented(text: str, start: int, piece: str) -> str:
    """A piece of a file without the indentation of the line on which it starts."""
    line = text[text.rfind("\n", 0, start) + 1 : start] + piece
    margin = line[: len(line) - len(line.lstrip(" \t"))]
    return "\n".join(part.removeprefix(margin) for part in split_lines(piece)).strip()


def write_tasks(site: Site, tasks: Iterable[Task], findings: Mapping[str, Sequence[Row]]) -> dict[str, str]:
    """Write the pages, and return the address of each task. `findings` are by task."""
    pages: dict[str, _Page] = defaultdict(_Page)
    counts: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    links, rows = {}, []
    for task in tasks:
        pages[task.program].add(task)
        difficulty = task.details.get("difficulty")
        counts[task.dimension][difficulty or ""][task.bucket] += 1
        links[task.task_id] = f"{page_name('tasks', task.program)}#task={quote(task.task_id, safe='')}"
        link = Link(task.task_id, links[task.task_id])
        measured = (task.details.get("steps_removed"), ", ".join(task.details.get("reasoning") or ()) or None)
        rows.append((link, task.program, task.dimension, task.bucket, difficulty, len(task.holes), *measured))
    for program, page in pages.items():
        files = [{"path": key, "lines": highlight(split_lines(text))} for key, text in page.files]
        data: dict[str, object] = {"files": files, "texts": list(page.texts), "tasks": page.tasks}
        data["findings"] = {
            t["id"]: [*map(shown, findings[t["id"]])] for t in page.tasks if t["id"] in findings
        }
        site.page(page_name("tasks", program), "task.html", name=program, data=data)
    figures = [
        charts.bars(f"{name} tasks", AXES[name], BUCKETS[name], _by_difficulty(counts[name]))
        for name in BUCKETS
        if name in counts
    ]
    lead = f"{len(rows):,} tasks, cut from {len(pages):,} programs."
    site.page(
        "tasks.html",
        "list.html",
        section="tasks",
        lead=lead,
        figures=figures,
        tables={"": table(_COLUMNS, rows)},
    )
    return links


def _by_difficulty(counts: dict[str, Counter[str]]) -> dict[str, Counter[str]]:
    """Every chart lists every grade, so that a grade has the same colour in each."""
    if set(counts) == {""}:
        return counts
    return {grade: counts.get(grade, Counter()) for grade in (*_DIFFICULTIES, *counts)}
