"""The `report` command: read whatever a folder holds, and write its pages."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from os import PathLike
from pathlib import Path

from lift.audit.table import FINDINGS, FINDINGS_FILE, TRUST, TRUST_FILE
from lift.errors import VcotError
from lift.files import output
from lift.grading.accuracy import accuracy_table
from lift.grading.paired import comparison_table
from lift.grading.table import GRADES, GRADES_FILE, REFUTATIONS_FILE
from lift.pipeline.commands.summary import Summary
from lift.pipeline.lifting import manifest
from lift.report import charts
from lift.report.answers import write_answers
from lift.report.findings import write_findings
from lift.report.grades import write_grades
from lift.report.overview import write_overview
from lift.report.programs import write_program
from lift.report.site import Site
from lift.report.tasks import write_tasks
from lift.tables import Row, read_rows
from lift.tasks.dataset import is_dataset, read_tasks
from lift.tasks.model import Task


def write_report(folder: str | PathLike[str]) -> Summary:
    """Write `folder/report/index.html` for the lifted programs, tasks, findings and grades in `folder`."""
    top = Path(folder)
    sections = _sections(top)
    failures: list[VcotError] = []
    counts: Counter[str] = Counter()
    programs: dict[str, tuple[object, ...]] = {}
    failing: list[tuple[str, ...]] = []
    tasks: dict[str, str] = {}
    findings = [row for path in _findings(top) for row in read_rows(path, FINDINGS)]
    trust = list(read_rows(top / TRUST_FILE, TRUST)) if (top / TRUST_FILE).is_file() else []
    of_programs = _grouped((row for row in findings if not row["task_id"]), "program")
    trusted, references = _grouped(trust, "program"), dict[str, dict[str, str]]()
    with output(top, "report") as out:
        site = Site(top.resolve().name, sections, lambda path, text: out.write(f"report/{path}", text))
        if "programs" in sections:
            for done in manifest.read_lifted(top, failures):
                rows = (done.steps, done.obligations, of_programs[done.name], trusted[done.name])
                programs[done.name] = write_program(
                    site, done.original, done.lifted, done.verified, *rows, done.lifted_failures
                )
                failing += (
                    (done.name, each.function, each.place, each.message) for each in done.lifted_failures
                )
                counts.update(manifest.figures(done))
        if "tasks" in sections:
            read = read_tasks(top, failures)
            noted = _noting(read, references) if "grades" in sections else read
            tasks = write_tasks(site, noted, _grouped(findings, "task_id"))
            counts["tasks"] = len(tasks)
        if "findings" in sections:
            write_findings(site, findings, programs, tasks, trust)
            counts["findings"] = len(findings)
        if "grades" in sections:
            shown = [name for name in GRADES.names if name not in ("answer", "answer_files")]
            grades = list(read_rows(top / GRADES_FILE, GRADES, shown))
            accuracy, comparison = map(asdict, accuracy_table(grades)), map(asdict, comparison_table(grades))
            answers = write_answers(site, read_rows(top / GRADES_FILE, GRADES), references)
            write_grades(site, grades, list(accuracy), list(comparison), tasks, answers)
            counts["grades"] = len(grades)
        if sections != ["programs"]:
            charts.add_library(site)
        not_lifted = manifest.read_failures(top) if "programs" in sections else {}
        write_overview(site, counts, list(programs.values()), not_lifted, failing)
    return Summary("report", len(sections), {}, tuple(failures), (top / "report/index.html",))


def _grouped(rows: Iterable[Row], column: str) -> dict[str, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row[column]].append(row)
    return groups


def _noting(tasks: Iterable[Task], references: dict[str, dict[str, str]]) -> Iterator[Task]:
    """Keep what a right answer to each is: its function, or its files. Many tasks share one text."""
    for task in tasks:
        files = {
            file: task.solved.files[file]
            for file in dict.fromkeys([task.file, *(h.file for h in task.holes)])
        }
        if task.part:
            files = {task.file: task.reference[slice(*task.part)]}
        references[task.task_id] = {file: sys.intern(text) for file, text in files.items()}
        yield task


def _findings(top: Path) -> list[Path]:
    """The audit's, and the specifications that graded answers proved unsatisfiable."""
    return [top / name for name in (FINDINGS_FILE, REFUTATIONS_FILE) if (top / name).is_file()]


def _sections(top: Path) -> list[str]:
    remedy = "Give the --out folder of `vcot lift`, `mask`, `audit`, `grade` or `run`"
    if not top.is_dir():
        raise VcotError("is not a folder", str(top), remedy)
    held = {
        "programs": manifest.is_lift_output(top),
        "tasks": is_dataset(top),
        "findings": bool(_findings(top)),
        "grades": (top / GRADES_FILE).is_file(),
    }
    if not any(held.values()):
        raise VcotError("holds nothing to report", str(top), remedy)
    return [name for name, is_held in held.items() if is_held]
