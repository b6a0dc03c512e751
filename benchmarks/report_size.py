"""Times the report of a large dataset, and its list of tasks in Chromium.

python benchmarks/report_size.py DATASET [--tasks N]

A dataset with fewer tasks is repeated under other names until it has at least that many.
"""

import argparse
import math
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from measuring import vcot
from playwright.sync_api import Page, sync_playwright

from lift.tasks.table import FILES_PATH, task_tables

_PAINTED = "() => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def repeat(dataset: Path, wanted: int, into: Path) -> int:
    tables = task_tables(dataset)
    tasks = sum(pq.read_metadata(path).num_rows for path in tables)
    copies = math.ceil(wanted / tasks)
    for path in [*tables, *dataset.glob(FILES_PATH)]:
        table, target = pq.read_table(path), into / path.relative_to(dataset)
        target.parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.concat_tables(renamed(table, n) for n in range(copies)), target, row_group_size=200)
    return copies * tasks


def renamed(table: pa.Table, copy: int) -> pa.Table:
    for name in {"task_id", "program"}.intersection(table.column_names):
        values = pa.array([f"{value}_{copy}" for value in table[name].to_pylist()])
        table = table.set_column(table.column_names.index(name), table.field(name), values)
    return table


def browse(page: Page, report: Path) -> None:
    largest = max(report.glob("tasks/*.html"), key=lambda path: path.stat().st_size)
    actions: dict[str, Callable[[], object]] = {
        "open the list": lambda: page.goto((report / "tasks.html").as_uri()),
        "filter": lambda: page.get_by_label("Dimension", exact=True).select_option("ratio"),
        "sort": lambda: page.get_by_role("button", name="Task", exact=True).click(),
        "search": lambda: page.get_by_label("Search").fill("s"),
        f"open the largest page, of {largest.stat().st_size:,} bytes": lambda: page.goto(largest.as_uri()),
        "next task": lambda: page.keyboard.press("j"),
    }
    for name, action in actions.items():
        start = time.perf_counter()
        action()
        page.evaluate(_PAINTED)
        print(f"{time.perf_counter() - start:7.2f} s {name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--tasks", type=int, default=20_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder = Path(scratch) / "dataset"
        tasks = repeat(options.dataset, options.tasks, folder)
        cost = vcot("report", folder, cache=Path(scratch) / "cache")
        size = sum(path.stat().st_size for path in (folder / "report").rglob("*") if path.is_file())
        print(f"{cost}  to write {size / 2**20:.0f} MB for {tasks:,} tasks")
        offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
        with playwright.chromium.launch(executable_path=shutil.which("chromium"), args=offline) as browser:
            browse(browser.new_page(), folder / "report")


if __name__ == "__main__":
    main()
