"""Gets a recipe's programs: from a folder, an archive, or a git repository cloned into the user's cache."""

import hashlib
import lzma
import os
import re
import subprocess
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from lift.archives import untar
from lift.cache import cache_folder
from lift.errors import VcotError
from lift.scratch import scratch as scratch_in

_URL = re.compile(r"\w+://|[\w.-]+@[\w.-]+:")
_COMMIT = re.compile(r"[0-9a-f]{40}")


@dataclass(frozen=True)
class Checkout:
    """A folder of sources. `commit` is set if git made it."""

    folder: Path
    commit: str | None = None


def open_source(source: str, commit: str | None) -> Checkout:
    """Open what `--source` or a recipe's `path` names. A repository that lacks `commit` gives its head."""
    path = Path(source).expanduser()
    is_bare = (path / "HEAD").is_file() and (path / "objects").is_dir()
    if _URL.match(source) or is_bare:
        url = str(path.absolute()) if is_bare else source
        if commit:
            with suppress(VcotError):
                return clone(url, commit)
        return clone(url, "HEAD")
    if not path.exists():
        raise VcotError("no such folder", source, "Give a folder, a tar archive or a git URL")
    return Checkout(_unpack(path) if path.is_file() and path.suffix != ".rs" else path)


def clone(url: str, revision: str) -> Checkout:
    """One revision of a repository. A full commit hash is fetched only once."""
    home = cache_folder() / "sources"
    if _COMMIT.fullmatch(revision) and (home / revision).is_dir():
        return Checkout(home / revision, revision)
    with _scratch(home) as scratch:
        tree = scratch / "tree"
        tree.mkdir()
        _git(scratch, url, "init", "--quiet")
        _git(scratch, url, "fetch", "--quiet", "--depth=1", "--", url, revision)
        commit = _git(scratch, url, "rev-parse", "FETCH_HEAD^{commit}")
        _git(scratch, url, "checkout", "--quiet", "--detach", commit)
        _publish(tree, home / commit)
    return Checkout(home / commit, commit)


def _git(scratch: Path, url: str, *arguments: str) -> str:
    # The user's line-end settings would change the bytes of every task.
    settings = ["-c", "core.autocrlf=false", "-c", "core.eol=lf"]
    try:
        return subprocess.run(
            ["git", f"--git-dir={scratch / 'git'}", f"--work-tree={scratch / 'tree'}", *settings, *arguments],
            env=os.environ | {"GIT_TERMINAL_PROMPT": "0", "GIT_INDEX_FILE": str(scratch / "index")},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
            encoding="utf-8",
            errors="replace",
        ).stdout.strip()
    except FileNotFoundError:
        raise VcotError("git is not installed", url, "Install it, or give a folder with --source") from None
    except subprocess.CalledProcessError as error:
        said = error.stderr.strip().partition("\n")[0].removeprefix("fatal: ").strip()
        remedy = "Check the address and the commit, or give a local copy with --source"
        raise VcotError(f"cannot be cloned ({said})", url, remedy) from None


def _unpack(archive: Path) -> Path:
    with archive.open("rb") as file:
        folder = cache_folder() / "sources" / hashlib.file_digest(file, "sha256").hexdigest()
    if not folder.is_dir():
        with _scratch(folder.parent) as scratch:
            (scratch / "tree").mkdir()
            try:
                untar(archive, scratch / "tree")
            except (tarfile.TarError, lzma.LZMAError, zlib.error, EOFError, OSError) as error:
                if isinstance(error, OSError) and error.errno:  # gzip and bzip2 give damaged data no number.
                    raise
                remedy = "Unpack it yourself, and give the folder"
                raise VcotError("is not a whole tar archive of plain files", str(archive), remedy) from None
            _publish(scratch / "tree", folder)
    return folder


@contextmanager
def _scratch(home: Path) -> Iterator[Path]:
    try:
        home.mkdir(parents=True, exist_ok=True)
        with scratch_in(home) as scratch:
            yield scratch
    except OSError as error:
        remedy = "Free some space, or set $VCOT_CACHE to another folder"
        raise VcotError(f"the cache cannot be written ({error.strerror})", str(home), remedy) from error


def _publish(tree: Path, folder: Path) -> None:
    """Folders are named by their content, so one that another run put there first is as good as ours."""
    if not (tree / ".git").exists():
        (tree / ".git").mkdir()  # Its programs may bring in each other's files, as in any repository.
    try:
        tree.rename(folder)
    except OSError:
        if not folder.is_dir():
            raise
