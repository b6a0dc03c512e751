"""The pages of a report, and the files that they share."""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import resources
from typing import Any

import jinja2


@dataclass(frozen=True)
class Column:
    """A column of a table that the browser sorts and filters. A `facet` gets a menu of its values."""

    title: str
    style: str = "text"  # text, number, code, badge or details
    facet: bool = False


@dataclass(frozen=True)
class Link:
    text: object
    href: str


def table(columns: Sequence[Column], rows: Sequence[Sequence[object]]) -> dict[str, Any]:
    """The data of a table, without the columns that hold nothing."""
    kept = [index for index in range(len(columns)) if any(row[index] is not None for row in rows)]
    return {
        "columns": [vars(columns[index]) for index in kept],
        "rows": [[vars(row[i]) if isinstance(row[i], Link) else row[i] for i in kept] for row in rows],
    }


def page_name(folder: str, name: str) -> str:
    """A file name that is safe in a URL and on any disk, and differs for names that differ."""
    if re.fullmatch(r"[a-z0-9_][a-z0-9_-]{0,99}", name):
        return f"{folder}/{name}.html"
    readable = re.sub(r"[^A-Za-z0-9_]+", "-", name)[:80].strip("-")
    return f"{folder}/{readable}.{hashlib.sha256(name.encode()).hexdigest()[:10]}.html"


class Site:
    """Renders pages through `write(path, text)`. `sections` are the ones that the report will have."""

    def __init__(self, title: str, sections: Sequence[str], write: Callable[[str, str], None]) -> None:
        self.write = write
        self._templates = jinja2.Environment(
            loader=jinja2.PackageLoader("lift.report"),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
        self._templates.globals |= {"site_title": title, "sections": sections}
        for file in resources.files("lift.report").joinpath("static").iterdir():
            write(f"static/{file.name}", file.read_text(encoding="utf-8"))

    def page(self, path: str, template: str, **values: object) -> None:
        self.write(path, self._templates.get_template(template).render(top="../" * path.count("/"), **values))
