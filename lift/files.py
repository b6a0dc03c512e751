"""Reading within a limit, and writing so that no half-written file passes as whole."""

import fcntl
import hashlib
import json
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import takewhile
from pathlib import Path, PurePosixPath

from lift import limits
from lift.errors import LimitError, ParseError, VcotError

LEDGERS = ".vcot"
_LEDGER_FORMAT = 1
_Ledger = dict[str, list[str]]
"""For each file that a command wrote, the hashes that its content may have."""


def read_bytes(path: Path, limit: int = limits.SOURCE_BYTES) -> bytes:
    """The content of a file of at most `limit` bytes."""
    remedy = "Split the program, or leave this file out."
    try:
        limits.check(path.stat().st_size, limit, "bytes", str(path), remedy)
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise VcotError(f"cannot be read ({error.strerror})", str(path), "Check the path.") from error
    if len(data) > limit:  # A pipe or a device states no size.
        raise LimitError(f"is past the limit of {limit:,} bytes", str(path), remedy)
    return data


def read_text(path: Path, limit: int = limits.SOURCE_BYTES) -> str:
    """A UTF-8 file exactly as saved, with its BOM and its line ends."""
    data = read_bytes(path, limit)
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ParseError("is not UTF-8 text", f"{path}:{line}", "Save the file as UTF-8.") from error


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A temporary path that becomes `path` if the block ends well, and is removed if not."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


class Output:
    """The files that one command is about to put in a folder. Get one from `output`."""

    def __init__(self, folder: Path, staging: Path, earlier: _Ledger) -> None:
        self.folder = folder
        self._staging = staging
        self._earlier = earlier
        self._staged: dict[str, Path] = {}
        self._abandoned = False

    def path(self, name: str) -> Path:
        """Where to write the file that will become `folder/name`."""
        if not _stays_inside(name):
            raise VcotError(f"{name!r} is not a path inside this folder", str(self.folder), "Rename it.")
        return self._staged.setdefault(name, self._staging / f"{len(self._staged)}.part")

    def write(self, name: str, content: str | bytes) -> None:
        """Stage a file. Text is written as UTF-8, with its line ends untouched."""
        self.path(name).write_bytes(content.encode() if isinstance(content, str) else content)

    def is_foreign(self, name: str) -> bool:
        """Whether something stands at `name` that this command did not write, or that was edited since."""
        target = self.folder / name
        if target.is_symlink() or target.is_dir():
            return True
        return target.exists() and file_hash(target) not in self._earlier.get(name, ())

    def abandon(self) -> None:
        """Leave the folder as it was: a command with no result must not replace an earlier one."""
        self._abandoned = True

    def _publish(self, ledger: Path) -> None:
        written = {name: [file_hash(staged)] for name, staged in self._staged.items()}
        for name in list(filter(self.is_foreign, written)):
            target = self.folder / name
            if not target.is_file() or [file_hash(target)] != written[name]:
                raise VcotError(
                    "is in the way, and is not as this command last wrote it",
                    str(target),
                    "Move it, or choose another output folder.",
                )
            del written[name]  # It says what ours would, and stays the user's.
        for name in written:
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        # While files move, the ledger knows both versions of each, so a rerun after a kill owns them all.
        earlier = self._earlier
        _write_ledger(ledger, earlier | {name: earlier.get(name, []) + new for name, new in written.items()})
        for name in written:
            self._staged[name].replace(self.folder / name)
        for name in earlier.keys() - written.keys():
            if not self.is_foreign(name):
                self._remove(name)
        _write_ledger(ledger, written)

    def _remove(self, name: str) -> None:
        (self.folder / name).unlink(missing_ok=True)
        with suppress(OSError):  # Stops at the first folder that still holds something.
            for parent in PurePosixPath(name).parents[:-1]:
                (self.folder / parent).rmdir()


@contextmanager
def output(folder: Path, command: str) -> Iterator[Output]:
    """Replace what `command` last wrote in `folder` with what the block writes, once the block ends well.

    A ledger in `folder/.vcot` tells our files from the user's, which are never changed or removed.
    """
    home = folder / LEDGERS
    staging = home / f"{command}.partial"
    ledger = home / f"{command}.json"
    try:
        home.mkdir(parents=True, exist_ok=True)
        with (home / f"{command}.lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise VcotError(
                    f"another `vcot {command}` is writing here", str(folder), "Wait for it to finish."
                ) from None
            shutil.rmtree(staging, ignore_errors=True)
            staging.mkdir()
            try:
                out = Output(folder, staging, _read_ledger(ledger))
                yield out
                if not out._abandoned:
                    out._publish(ledger)
            finally:
                shutil.rmtree(staging, ignore_errors=True)
    except OSError as error:
        raise VcotError(
            f"the output cannot be written ({error})",
            str(folder),
            "Free some space or choose another output folder, and run the command again.",
        ) from error


class Ledgers:
    """What vcot wrote under a folder, by the ledgers in that folder and in those below it."""

    def __init__(self, top: Path) -> None:
        self._top = top
        self._in = cache(_ledgers_in)

    def listing(self, file: Path) -> Path | None:
        """Return the ledger that lists a file, even if the file was edited since."""
        return next((ledger for ledger, _ in self._entries(file)), None)

    def is_as_written(self, file: Path) -> bool:
        """Whether vcot wrote a file, and nobody has changed it since."""
        return any(file.is_file() and file_hash(file) in hashes for _, hashes in self._entries(file))

    def _entries(self, file: Path) -> Iterator[tuple[Path, list[str]]]:
        for folder in takewhile(lambda parent: parent.is_relative_to(self._top), file.parents):
            name = file.relative_to(folder).as_posix()
            yield from ((path, files[name]) for path, files in self._in(folder).items() if name in files)


def _ledgers_in(folder: Path) -> dict[Path, _Ledger]:
    return {path: _read_ledger(path) for path in sorted((folder / LEDGERS).glob("*.json"))}


def _stays_inside(name: str) -> bool:
    path = PurePosixPath(name)
    return bool(path.parts) and not path.is_absolute() and ".." not in path.parts


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _read_ledger(path: Path) -> _Ledger:
    if not path.exists():
        return {}
    try:
        files = json.loads(read_bytes(path, limits.LOG_BYTES))["files"]
        return {name: list(hashes) for name, hashes in files.items() if _stays_inside(name)}
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ParseError("is damaged", str(path), "Delete it, or choose another output folder.") from error


def _write_ledger(path: Path, files: _Ledger) -> None:
    with atomic(path) as temporary:
        temporary.write_text(json.dumps({"format": _LEDGER_FORMAT, "files": files}, sort_keys=True))
