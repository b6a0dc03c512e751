"""Confinement on macOS, through `sandbox-exec`."""

import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from lift.confinement.access import Access

MEANS = "sandbox-exec"

_TOOL = "/usr/bin/sandbox-exec"
_ALWAYS = """(version 1)
(deny default)
(allow process-exec process-fork sysctl-read file-read-metadata file-map-executable)
(allow signal process-info* (target same-sandbox))
(allow file-read* (literal "/") (subpath "/dev/fd"))
"""


def why_unavailable() -> str:
    """Try it: a confined program must read the file that it is given, and not the one beside it."""
    with tempfile.TemporaryDirectory() as folder:
        given, other = Path(folder, "given"), Path(folder, "other")
        given.touch()
        other.touch()
        try:
            commands = (command_line(["/bin/cat", str(file)], Access((given,))) for file in (given, other))
            failed = [subprocess.run(command, capture_output=True).returncode != 0 for command in commands]
        except OSError as error:
            return f"sandbox-exec does not start: {error}"
    return "" if failed == [False, True] else "sandbox-exec does not work"


def start(command: Sequence[str], access: Access, options: Mapping[str, Any]) -> "subprocess.Popen[Any]":
    return subprocess.Popen(command_line(command, access), **options)


def command_line(command: Sequence[str], access: Access) -> list[str]:
    """Paths go in as parameters, so that none is ever read as part of the profile."""
    rules, parameters = [_ALWAYS], []
    for number, (rule, path) in enumerate(_rules(access)):
        rules.append(rule.format(f'(subpath (param "P{number}"))'))
        parameters += ["-D", f"P{number}={path.resolve()}"]
    if access.online:
        rules.append("(allow network* system-socket mach-lookup ipc-posix-shm)")
    else:
        rules.append("(deny file-write-create (vnode-type SYMLINK))")
    return [_TOOL, "-p", "\n".join(rules), *parameters, *command]


def _rules(access: Access) -> Iterator[tuple[str, Path]]:
    yield from (("(allow file-read* {})", path) for path in access.readable)
    yield from (("(allow file-read* file-write* {})", path) for path in access.writable)
    yield from (("(allow file-read* (require-all (vnode-type DIRECTORY) {}))", p) for p in access.listed)
