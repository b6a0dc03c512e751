"""Where a dataset's programs come from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from lift.tables import Row
from lift.tasks.model import Task


@dataclass(frozen=True)
class Corpus:
    """All of it is published, so none of it is a path of this machine."""

    name: str = ""
    origin: str = ""
    licence: str = ""
    url: str = ""
    commit: str = ""
    citation: str = ""
    #: Each program's file or folder in the repository.
    paths: Mapping[str, str] = field(default_factory=dict)

    def columns(self, task: Task) -> Row:
        path = self.paths.get(task.program, "" if task.files else f"{task.program}.rs")
        row = {
            "corpus": self.name,
            "origin": self.origin,
            "licence": self.licence,
            "upstream_url": self.url,
            "upstream_commit": self.commit,
            "upstream_path": f"{path}/{task.file}".removeprefix("./").lstrip("/") if task.files else path,
        }
        return {column: text or None for column, text in row.items()}


@dataclass(frozen=True)
class About:
    """How a dataset was made, and the command that makes it again."""

    corpora: Sequence[Corpus]
    method: str
    command: str
