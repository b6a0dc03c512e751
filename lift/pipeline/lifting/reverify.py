"""Have Verus check only those modules of a lifted crate that it has not yet accepted as they are.

A module is the least that will do: its functions share a solver, so one may verify alone and fail in company.
Steps in other files change no contract, so they have no bearing on it.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property

from lift import cache
from lift.checking.verify import Verdict, verify
from lift.jobs import workers
from lift.packing import pack, unpack
from lift.pipeline.lifting.keeping import Keeper
from lift.verus.collisions import RENAMED
from lift.verus.failures import FAILED
from lift.verus.narrowing import only_modules
from lift.verus.process import Budget
from lift.verus.programs import Program
from lift.verus.runs import Log, Run
from lift.verus.scopes.sources import Sources
from lift.verus.toolchain import find_toolchain

_MODULE = re.compile(r"^;; MODULE '(?:root module|module ([^\s,']+))[',]", re.MULTILINE)
_QUERY_FILE = re.compile(r"^;; (?:Function|Spec)-[\w-]+ .*\n;; (.+\.rs):\d+:\d+: ", re.MULTILINE)
_COMMENT = re.compile(r"^;;.*\n", re.MULTILINE)
_GIVE_UP = ("--rlimit=0.001", "--no-auto-recommends-check")


class Reverifier:
    """Serves the programs that lifting makes from one run."""

    def __init__(self, sources: Sources, *, trusts_run: bool = False) -> None:
        """With `trusts_run`, this Verus made the run, so a module that passed in it stands as accepted."""
        self._sources, self._run = sources, sources.run
        self._modules = _by_module(self._run)
        self._accepted: dict[str, list[Log]] = {}
        for module, logs in self._modules.items() if trusts_run else ():
            if not any(failure.file in self._files[module] for failure in self._run.failures):
                self._accepted[self._key(module, self._run.program)] = logs

    def __call__(self, program: Program) -> Verdict:
        if self._is_whole:
            return verify(program)
        keys = {module: self._key(module, program) for module in self._modules}
        known = {module: logs for module, key in keys.items() if (logs := self._load(key))}
        left = [module or "" for module in keys if module not in known]
        flags = only_modules(program.flags, left) if known else program.flags
        # Whichever modules it verifies, Verus compiles all.
        budget = Budget(threads=workers.get() if left[1:] else 1)
        verdict = verify(replace(program, flags=flags), solve=bool(left), budget=budget)
        found = _by_module(verdict.run)
        for module in self._passed(verdict, found) & keys.keys():
            self._accepted[keys[module]] = found[module]
            cache.store(keys[module], pack(found[module]))
        logs = sorted((log for own in (known | found).values() for log in own), key=lambda log: log.name)
        whole = replace(program, flags=program.flags + verdict.flags[len(flags) :])
        return replace(verdict, run=replace(verdict.run, program=whole, logs=tuple(logs)))

    def queries(self, program: Program) -> Verdict:
        """Have Verus log the queries of the changed modules, and give up on each at once."""
        flags, original = _without_limit(program.flags), self._run.program.files
        if not self._is_whole:
            changed = (
                m for m, own in self._files.items() if any(program.files[f] != original[f] for f in own)
            )
            flags = only_modules(flags, [module or "" for module in changed])
        return verify(replace(program, flags=(*flags, *_GIVE_UP)))

    @cached_property
    def _is_whole(self) -> bool:
        """Whether Verus must check all modules at once. Apart, colliding logs would get one name."""
        program, has_collision = self._run.program, any(RENAMED in log.name for log in self._run.logs)
        is_narrowed = any(flag.startswith("--verify-function") for flag in program.flags)
        return (
            len(self._modules) < 2
            or None in self._modules
            or has_collision
            or program.is_cargo
            or is_narrowed
        )

    def _passed(self, verdict: Verdict, found: dict[str | None, list[Log]]) -> set[str | None]:
        """None of them, unless each error is in a module whose log shows a failure."""
        failed = {module for module, logs in found.items() if any(FAILED.search(log.smt) for log in logs)}
        files = {file for module in failed for file in self._files.get(module, ())}
        is_explained = all(files.intersection(span.file for span in error.spans) for error in verdict.errors)
        return found.keys() - failed if is_explained else set()

    @cached_property
    def _files(self) -> dict[str | None, Collection[str]]:
        """Those in which each module's queries have their steps."""
        paths = {
            m: {p for log in own for p in _QUERY_FILE.findall(log.smt)} for m, own in self._modules.items()
        }
        return {module: sorted(filter(None, map(self._run.file_of, own))) for module, own in paths.items()}

    @cached_property
    def _originals(self) -> dict[str | None, str]:
        """A module's first logs have all that it takes from the others. Their comments are positions."""
        tools, program = find_toolchain(), self._run.program
        declarations = Keeper(self._sources).declarations if cache.is_in_use() else None
        setting = cache.code_version(), tools.identity, tools.z3_version, replace(program, name="", files={})
        return {
            module: cache.digest((setting, declarations, module, [_COMMENT.sub("", log.smt) for log in logs]))
            for module, logs in self._modules.items()
        }

    def _key(self, module: str | None, program: Program) -> str:
        return cache.digest(
            ("module", self._originals[module], [program.files[f] for f in self._files[module]])
        )

    def _load(self, key: str) -> list[Log] | None:
        if key not in self._accepted and (stored := cache.load(key)):
            self._accepted[key] = unpack(stored)
        return self._accepted.get(key)


def _by_module(run: Run) -> dict[str | None, list[Log]]:
    """The root module's path is empty. None stands for a log that names no module."""
    found = defaultdict[str | None, list[Log]](list)
    for log in run.logs:
        found[(match[1] or "") if (match := _MODULE.search(log.smt)) else None].append(log)
    return dict(found)


def _without_limit(flags: Sequence[str]) -> tuple[str, ...]:
    """Leave out the flags that `_GIVE_UP` has too, since Verus refuses one that comes twice."""
    pairs = zip(("", *flags), flags, strict=False)
    return tuple(
        flag for last, flag in pairs if last != "--rlimit" and not flag.startswith(("--rlimit", _GIVE_UP[1]))
    )
