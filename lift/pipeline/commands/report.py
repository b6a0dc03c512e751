"""The `report` command: read whatever a folder holds, and write its pages."""

from collections import Counter
from dataclasses import asdict
from os import PathLike
from pathlib import Path

from lift.audit.table import FINDINGS, FINDINGS_FILE
from lift.errors import VcotError
from lift.files import output
from lift.grading.accuracy import accuracy_table
from lift.grading.table import GRADES, GRADES_FILE, REFUTATIONS_FILE
from lift.pipeline.commands.summary import Summary
from lift.pipeline.lifting import manifest
from lift.report import charts
from lift.report.findings import write_findings
from lift.report.grades import write_grades
from lift.report.overview import write_overview
from lift.report.programs import write_program
from lift.report.site import Site
from lift.report.tasks import write_tasks
from lift.tables import read_rows
from lift.tasks.dataset import is_dataset, read_tasks


def write_report(folder: str | PathLike[str]) -> Summary:
    """Write `folder/report/index.html` for the lifted programs, tasks, findings and grades in `folder`."""
    top = Path(folder)
    sections = _sections(top)
    failures: list[VcotError] = []
    counts: Counter[str] = Counter()
    programs: dict[str, tuple[object, ...]] = {}
    tasks: dict[str, str] = {}
    with output(top, "report") as out:
        site = Site(top.resolve().name, sections, lambda path, text: out.write(f"report/{path}", text))
        if "programs" in sections:
            for done in manifest.read_lifted(top, failures):
                rows = (done.steps, done.obligations)
                programs[done.name] = write_program(site, done.original, done.lifted, done.verified, *rows)
                counts.update(manifest.figures(done))
        if "tasks" in sections:
            tasks = write_tasks(site, read_tasks(top, failures))
            counts["tasks"] = len(tasks)
        if "findings" in sections:
            findings = [row for path in _findings(top) for row in read_rows(path, FINDINGS)]
            write_findings(site, findings, programs, tasks)
            counts["findings"] = len(findings)
        if "grades" in sections:
            shown = [name for name in GRADES.names if name not in ("answer", "answer_files")]
            grades = list(read_rows(top / GRADES_FILE, GRADES, shown))
            write_grades(site, grades, [asdict(line) for line in accuracy_table(grades)], tasks)
            counts["grades"] = len(grades)
        if sections != ["programs"]:
            charts.add_library(site)
        not_lifted = manifest.read_failures(top) if "programs" in sections else {}
        write_overview(site, counts, list(programs.values()), not_lifted)
    return Summary("report", len(sections), {}, tuple(failures), (top / "report/index.html",))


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
