"""Find the files that a Rust source brings in, and keep them within its project."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from lift.errors import ParseError, VcotError
from lift.files import Ledgers, read_text

MANIFEST = "Cargo.toml"

#: A macro or `concat!` makes the name of a file, so no reading of the text can follow it.
COMPUTED_NAME = re.compile(r"\bmod\s+\$|\binclude\s*!\s*[(\[]\s*(?:\$|concat\s*!\s*\(\s*(?!env!\(\"OUT_DIR))")


def absolute(path: Path) -> Path:
    """Unlike `resolve`, keep symbolic links: rustc looks for modules beside the link."""
    return Path(os.path.normpath(path.absolute()))


def is_within(path: Path, top: Path) -> bool:
    """Whether a file is under `top` and in no hidden place there, once every link is followed."""
    real, top = path.resolve(), top.resolve()
    return real.is_relative_to(top) and not any(part[0] == "." for part in real.relative_to(top).parts)


def refuse_link(path: Path, top: Path) -> None:
    """Refuse a link that leads out of `top` to a file of another kind. It could lead to any secret."""
    real = path.resolve()
    is_alike = real.name == path.name or real.suffix == path.suffix == ".rs"
    if path.is_symlink() and not is_alike and not is_within(path, top):
        raise VcotError(
            "is a link to another kind of file, elsewhere", str(path), "Put the file itself there"
        )


def stamp(path: Path) -> tuple[int, ...]:
    """Numbers that change whenever a file does, even if its time is set back. Empty for a missing file."""
    try:
        found = path.stat()
    except OSError:
        return ()
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def package_files(folder: Path, top: Path) -> list[Path]:
    """The files under `folder`, less hidden ones, other packages, outputs and links out of `top`."""
    found, ledgers = list[Path](), Ledgers(folder)
    for name, children, files in os.walk(folder):
        here = Path(name)
        children[:] = [
            child
            for child in children
            if child[0] != "."
            and (here, child) != (folder, "target")
            and not (here / child / MANIFEST).exists()
        ]
        found += (here / file for file in files if file[0] != "." and not ledgers.listing(here / file))
    return sorted(
        path for path in found if path.is_file() and (not path.is_symlink() or is_within(path, top))
    )


def reachable_files(root: Path, top: Path | None = None) -> dict[Path, str]:
    """Read `root`, and follow `mod x;`, `#[path]` and `include!`.

    A stranger's source can name any file, so only relative paths that stay under `top` are followed. That
    is by default the root's own project. A file that is left out may be cfg'd out: Verus will say.
    """
    root = absolute(root)
    texts = {root: read_text(root)}
    pending = [(root, root.parent)]
    while pending:
        file, modules = pending.pop()
        for found, its_modules in _references(texts[file], file, modules):
            path = absolute(found)
            if path not in texts and path.is_file() and _may_bring_in(root, path, top):
                if its_modules is not None:
                    texts[path] = read_text(path)
                    pending.append((path, its_modules))
                else:  # A program holds only text, and it is mostly tests that include other files.
                    with suppress(ParseError):
                        texts[path] = read_text(path)
    return texts


def _may_bring_in(root: Path, path: Path, top: Path | None) -> bool:
    """Without `top`, a file must be in the root's folder or Cargo package. Rust may be in its repository."""
    if top:
        return is_within(path, top)
    is_rust = path.resolve().suffix == ".rs"
    own = root.parent.parent if root.parent.name == "src" else root.parent
    marks = (MANIFEST, ".git") if is_rust else (MANIFEST,)
    project = next((up for up in root.parents if any((up / mark).exists() for mark in marks)), own)
    # A home folder is nobody's project, even if it is a repository.
    folders = (up for up in (own, project) if not Path.home().is_relative_to(up) or (is_rust and up == own))
    return any(is_within(path, folder) for folder in folders)


_MENTIONS_FILE = re.compile(r"\bmod\b[^;{]*;|\binclude(?:_str|_bytes)?\s*!")
_LANDMARK = re.compile(
    r"""//[^\n]* | /\*.*?\*/
    | \bpath\s*=\s*"(?P<path>[^"]*)"(?=[\s)]*\])
    | \binclude(?P<data>_str|_bytes)?\s*!\s*[(\[]\s*"(?P<include>[^"]*)"
    | \bb?r(?P<hashes>\#*)".*?"(?P=hashes) | "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])'
    | \bmod\s+(?:r\#)?(?P<module>\w+)\s*(?P<end>[;{])
    | (?P<brace>[{}])""",
    re.VERBOSE | re.DOTALL,
)


def _references(text: str, file: Path, modules: Path) -> Iterator[tuple[Path, Path | None]]:
    """Yield each file that `text` may name, with the folder of that file's own modules if it is code."""
    if not _MENTIONS_FILE.search(text):
        return
    folders = [modules]  # One per open brace; an inline module adds its name.
    given: list[str] = []
    for match in _LANDMARK.finditer(text):
        here = folders[-1]
        if (match["path"] or match["include"] or "").startswith("/"):
            continue
        if match["path"] is not None:
            given.append(match["path"])
        elif match["include"]:
            included = file.parent / match["include"]
            yield included, None if match["data"] else included.parent
        elif match["module"]:
            name = match["module"]
            # Outside inline modules, `#[path]` starts from the file's folder and not from its modules'.
            paths = [(file.parent if here == modules else here) / path for path in given]
            given = []
            if match["end"] == "{":
                folders.append(paths[0] if paths else here / name)
            elif paths:
                yield from ((path, path.parent) for path in paths)
            else:
                yield here / f"{name}.rs", here / name
                yield here / name / "mod.rs", here / name
        elif match["brace"] == "{":
            folders.append(here)
        elif match["brace"] and len(folders) > 1:
            folders.pop()
