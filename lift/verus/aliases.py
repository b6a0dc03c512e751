"""Verus cannot log a path that is not ASCII. So rustc is told to call such a file by an alias."""

import posixpath
from collections.abc import Collection, Mapping
from dataclasses import replace
from urllib.parse import quote

from lift.verus.logs import Log
from lift.verus.process import Finished


class Aliases:
    """An alias for each way in which rustc may spell those of some paths that are not ASCII."""

    def __init__(self, paths: Collection[str]) -> None:
        folders = {posixpath.dirname(path) for path in paths} if not all(map(str.isascii, paths)) else set()
        # `#[path]` leads from the folder of one file to another, and rustc keeps the `..`.
        spellings = {
            posixpath.join(up, posixpath.relpath(path, up or ".")) for path in paths for up in folders
        }
        spellings |= {f"./{path}" for path in paths if path.startswith(("-", "@"))}
        self._of: Mapping[str, str] = {own: quote(own) for own in sorted(spellings) if not own.isascii()}

    @property
    def flags(self) -> list[str]:
        return [f"--remap-path-prefix={path}={alias}" for path, alias in self._of.items()]

    def in_output(self, finished: Finished) -> Finished:
        """Put the real paths back into what Verus printed."""
        return replace(
            finished, stdout=self._restored(finished.stdout), stderr=self._restored(finished.stderr)
        )

    def in_logs(self, logs: Collection[Log]) -> list[Log]:
        """Put the real paths back into logs. Those of one module still share their SST."""
        ssts = {log.sst: log.sst and self._restored(log.sst) for log in logs}
        return [
            replace(
                x,
                smt=self._restored(x.smt),
                air=x.air and self._restored(x.air),
                sst=ssts[x.sst],
                costs=tuple((self._restored(name), count) for name, count in x.costs),
            )
            for x in logs
        ]

    def _restored(self, text: str) -> str:
        for path, alias in sorted(self._of.items(), key=lambda pair: -len(pair[1])):
            text = text.replace(alias, path)
        return text
