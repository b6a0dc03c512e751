"""The demo's programs, and a way to compare output folders."""

from importlib import resources
from pathlib import Path

PROGRAMS = Path(str(resources.files("lift.data"))) / "demo/programs"
RUNS = PROGRAMS.parent / "runs.tar.xz"


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
