"""The `report` command: read whatever a folder holds, and write its pages."""

from collections import Counter
from os import PathLike
from pathlib import Path

from lift.errors import VcotError
from lift.files import output
from lift.pipeline import manifest
from lift.pipeline.summary import Summary
from lift.report import charts, programs
from lift.report.site import Column, Site, table
from lift.report.tasks import write_tasks
from lift.tasks.dataset import is_dataset, read_tasks

_ABOUT_PROGRAMS = (
    "Open a program to see why its proof goes through: each obligation that Verus checks, the steps that Z3 "
    "took for it, and the lines that they rest on."
)


def write_report(folder: str | PathLike[str]) -> Summary:
    """Write `folder/report/index.html` for the lifted programs, tasks, findings and grades in `folder`."""
    top = Path(folder)
    held = {
        "programs": manifest.is_lift_output(top),
        "tasks": top.is_dir() and is_dataset(top),
    }
    sections = [name for name, is_held in held.items() if is_held]
    if not sections:
        remedy = "Give the --out folder of `vcot lift`, `mask`, `audit`, `grade` or `run`"
        raise VcotError("holds nothing to report" if top.is_dir() else "no such folder", str(top), remedy)
    failures: list[VcotError] = []
    counts: Counter[str] = Counter()
    with output(top, "report") as out:
        site = Site(top.resolve().name, sections, lambda path, text: out.write(f"report/{path}", text))
        tables = {}
        if held["programs"]:
            rows = []
            for done in manifest.read_lifted(top, failures):
                rows.append(
                    programs.write_program(
                        site, done.original, done.lifted, done.verified, done.steps, done.obligations
                    )
                )
                counts.update(manifest.figures(done))
            tables[""] = table(programs.COLUMNS, rows)
            failed = list(manifest.read_failures(top).items())
            tables["Not lifted"] = table((Column("Program", "code"), Column("Why")), failed)
        if held["tasks"]:
            counts["tasks"] = len(write_tasks(site, read_tasks(top, failures)))
        if sections != ["programs"]:
            charts.add_library(site)
        cards = {
            name: (count, f"{name}.html" if name in sections else None) for name, count in counts.items()
        }
        lead = _ABOUT_PROGRAMS if held["programs"] else "This folder holds no lifted programs."
        site.page(
            "index.html", "list.html", section="overview", lead=lead, cards=cards, figures=[], tables=tables
        )
    return Summary("report", len(sections), {}, tuple(failures), (top / "report/index.html",))
