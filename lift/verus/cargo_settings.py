"""The part of Cargo's `config.toml` that building needs. The rest may hold tokens, or name programs."""

import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from lift.errors import ParseError
from lift.files import read_text
from lift.verus.references import MANIFEST, absolute

SETTINGS = ".cargo/config.toml"
LOCK = "Cargo.lock"

Table = dict[str, Any]

_ALL: Table = {}
_PLACE = dict.fromkeys(("registry", "git", "branch", "tag", "rev"), _ALL)
#: Where dependencies come from. `*` stands for any key.
_FOR_FETCHING: Table = {
    "source": {"*": _PLACE | dict.fromkeys(("replace-with", "directory", "local-registry"), _ALL)},
    "registries": {"*": {"index": _ALL}},
    "patch": {"*": {"*": _PLACE | dict.fromkeys(("path", "version", "package"), _ALL)}},
    "resolver": _ALL,
}
_FOR_BUILDING: Table = _FOR_FETCHING | {
    "build": dict.fromkeys(("rustflags", "target"), _ALL),
    "target": {"*": dict.fromkeys(("rustflags", "linker"), _ALL)},
    "profile": _ALL,
    "unstable": _ALL,
}
#: A user and password in a URL, or a token in the user's place. `ssh://git@` is no secret.
_LOGIN = re.compile(r"(?<=://)(?<!ssh://)[^/\s\"'@]+@|(?<=ssh://)[^/\s\"'@:]+:[^/\s\"'@]+@")
_VARIABLE = re.compile(r"""\b(?:env!|option_env!|var|var_os)\s*[(\[{]\s*"(\w+)\"""")


def parse_toml(text: str, place: str) -> Table:
    try:
        return tomllib.loads(text.removeprefix("\ufeff"))
    except tomllib.TOMLDecodeError as error:
        raise ParseError(f"not valid TOML ({error})", place, "Fix the file") from None


def toml_text(table: Mapping[str, Any]) -> str:
    import tomlkit  # Slow to import, and only crates need it.

    return tomlkit.dumps(table)


def without_logins(text: str) -> str:
    return _LOGIN.sub("", text)


def cargo_home() -> Path:
    return absolute(Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo"))


def read_settings(homes: Iterable[Path]) -> Table:
    """Merge the settings in some `.cargo` folders, the later over the earlier, with absolute paths."""
    merged: Table = {}
    for home in homes:
        if path := next((p for p in (home / "config", home / "config.toml") if p.is_file()), None):
            own = parse_toml(without_logins(read_text(path)), str(path))
            own = _kept(own, _FOR_BUILDING | {"env": _ALL})
            patches = (each for table in own.get("patch", {}).values() for each in table.values())
            for entry in (*own.get("source", {}).values(), *patches):
                for key in entry.keys() & {"directory", "local-registry", "path"}:
                    entry[key] = str(absolute(home.parent / str(entry[key])))
            merged = _merged(merged, own)
    return merged


def needed(settings: Table, files: Mapping[str, str]) -> Table:
    """Keep what building needs. Of `[env]`, that is the variables that the compiler is made to read."""
    names = {"RUSTC_BOOTSTRAP"}
    for key, text in files.items():
        is_script = key.rpartition("/")[2] == "build.rs"
        names |= {m[1] for m in _VARIABLE.finditer(text) if is_script or not m[0].startswith("var")}
    return _kept(settings, _FOR_BUILDING | {"env": dict.fromkeys(names, _ALL)})


def settings_of(files: Mapping[str, str]) -> Table:
    """What a build of these files is given: their own settings, over the user's.

    Vendored sources are used where they are. On another machine the lock file leads to the same crates.
    """
    own = needed(parse_toml(files.get(SETTINGS, ""), SETTINGS), files)
    if not all(path.is_absolute() and path.is_dir() for path in vendor_folders(own)):
        del own["source"]
    users = _kept(read_settings([cargo_home()]), _FOR_BUILDING)
    # Cargo sends the user's token for a registry to wherever that name leads.
    return _merged(_merged(users, own), _kept(users, {"registries": _ALL}))


def for_fetching(settings: Table) -> Table:
    """Leave out all that could have Cargo run something, as fetching has the network and the user's keys."""
    return _kept(settings, _FOR_FETCHING)


def vendor_folders(settings: Table) -> list[Path]:
    sources = settings.get("source", {}).values()
    return [
        Path(str(each[key])) for each in sources for key in ("directory", "local-registry") if key in each
    ]


def without_secrets(files: Mapping[str, str], root: str) -> dict[str, str]:
    """Cut a stored crate down to what may be passed on. Earlier releases stored every `config.toml`."""
    kept = dict(files)
    for key, text in files.items() if root == MANIFEST else ():
        name = key.rpartition("/")[2]
        if name in (MANIFEST, LOCK):
            kept[key] = without_logins(text)
        elif key == SETTINGS:
            settings = needed(parse_toml(without_logins(text), key), files)
            kept[key] = toml_text(settings)
            if not settings:
                del kept[key]
        elif name == "config.toml" and (".cargo" in key.split("/") or not _is_included(name, files)):
            del kept[key]
    return kept


def _is_included(name: str, files: Mapping[str, str]) -> bool:
    include = re.compile(rf'\binclude_(?:str|bytes)\s*!\s*[(\[]\s*"[^"]*{re.escape(name)}"')
    return any(include.search(text) for text in files.values())


def _kept(table: Table, wanted: Table) -> Table:
    found: Table = {}
    for key, value in table.items():
        inner = wanted.get(key, wanted.get("*"))
        if inner is _ALL:
            found[key] = value
        elif inner and isinstance(value, dict) and (part := _kept(value, inner)):
            found[key] = part
    return found


def _merged(below: Table, above: Table) -> Table:
    """As Cargo merges: tables by key, lists one after the other."""
    merged = dict(below)
    for key, value in above.items():
        if isinstance(value, dict) and isinstance(merged.get(key), dict):
            value = _merged(merged[key], value)
        elif isinstance(value, list) and isinstance(merged.get(key), list):
            value = merged[key] + value
        merged[key] = value
    return merged
