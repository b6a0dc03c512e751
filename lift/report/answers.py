"""A page for the answers to each program's tasks, each beside its reference."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from lift.report.lines import changes, split_lines
from lift.report.site import Site, page_name
from lift.tables import Row

_SHOWN_CHARACTERS = 200_000
_PLACE = re.compile(r"\bat line (\d+)(?: \(([^()`]+)\))?, `")


def write_answers(
    site: Site, grades: Iterable[Row], references: Mapping[str, Mapping[str, str]]
) -> list[str | None]:
    """Write the pages, and return the address of each grade that has its answer.

    `references` has, for each task, the files that have holes, without them.
    """
    pages: dict[str, list[dict[str, Any]]] = defaultdict(list)
    texts: dict[str, dict[str, int]] = defaultdict(dict)
    links: list[str | None] = []
    for row in grades:
        if row["answer"] is None and row["answer_files"] is None:
            links.append(None)
            continue
        program = row["program"] or ""
        links.append(f"{page_name('answers', program)}#answer={len(pages[program]) + 1}")
        shown = ("task_id", "model", "sample", "level", "reason", "reward", "feedback", "missing_steps")
        files = _files(row, references.get(row["task_id"], {}), texts[program])
        pages[program].append({name: row[name] for name in shown} | {"files": list(files)})
    for program, answers in pages.items():
        data = {"answers": answers, "texts": [split_lines(text) for text in texts[program]]}
        site.page(page_name("answers", program), "answer.html", name=program, data=data)
    return links


def _files(row: Row, references: Mapping[str, str], texts: dict[str, int]) -> Iterator[dict[str, Any]]:
    given = {each["path"]: each["text"] for each in row["answer_files"] or ()}
    for path, text in (given or {next(iter(references), ""): row["answer"] or ""}).items():
        if len(text) > _SHOWN_CHARACTERS:
            text = f"{text[:_SHOWN_CHARACTERS]}\n[The rest is in grades.parquet.]"
        reference = references.get(path)
        sides = ([line.strip() for line in split_lines(each)] for each in (text, reference or ""))
        yield {
            "path": path,
            "answer": texts.setdefault(text, len(texts)),
            "reference": None if reference is None else texts.setdefault(reference, len(texts)),
            "changes": [] if reference is None else changes(*sides),
            "marks": list(_marks(row["feedback"] or "", path if given else None)),
        }


def _marks(feedback: str, path: str | None) -> Iterator[tuple[int, str, str]]:
    """Each error and leap, at the lines of the answer that the feedback names."""
    for item in feedback.split("\n- "):
        for place in _PLACE.finditer(item):
            if path is None or place[2] in (None, path):
                what = item[: item.index("at line ")].strip(" (")
                yield int(place[1]), "leap" if item.startswith("leap ") else "error", what
