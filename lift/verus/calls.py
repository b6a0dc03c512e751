"""What a run of Verus on a file and one on a Cargo crate have in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lift.confinement import Access
from lift.verus.collisions import ONE_THREAD
from lift.verus.outside import Outside
from lift.verus.process import Budget, Finished
from lift.verus.toolchain import Toolchain

THREADS = "--num-threads"


@dataclass(frozen=True)
class Call:
    """One start of Verus, on one crate."""

    finished: Finished
    logs: Path
    #: The folders that it wrote to.
    written: tuple[Path, ...]
    #: The name and the root file of a binary that Cargo did not reach, because its library failed.
    unbuilt: tuple[str, str] | None = None


@dataclass(frozen=True)
class Setup:
    """How Verus is to run, in the scratch folder `folder`."""

    folder: Path
    tools: Toolchain
    budget: Budget
    #: The flags that we add.
    flags: tuple[str, ...]
    #: Whether to keep the logs that Verus would write over, which costs its threads.
    keeps_logs: bool = False

    @property
    def tree(self) -> Path:
        """The copy of the program. It is only read, so what Verus checks is what we were given."""
        return self.folder / "tree"

    @property
    def work(self) -> Path:
        return self.folder / "work"

    @property
    def logs(self) -> Path:
        return self.work / "logs"

    def access(self, outside: Outside, read: Sequence[Path] = (), write: Sequence[Path] = ()) -> Access:
        self.work.mkdir(exist_ok=True)
        readable = (self.folder, *self.tools.files, *outside.files, *read)
        return Access(readable, (self.work, *write), tuple(outside.folders), runs_linker=True)

    def with_ours(self, given: Sequence[str]) -> list[str]:
        """Verus refuses an option that comes twice."""
        if self.keeps_logs:
            pairs = zip(("", *given), given, strict=False)
            given = [
                *(word for last, word in pairs if last != THREADS and not word.startswith(THREADS)),
                ONE_THREAD,
            ]
        return [*given, *(flag for flag in self.flags if flag != "--time" or flag not in given)]
