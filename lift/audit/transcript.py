"""A conversation with Z3 that is kept in the cache, so that to have it again costs no solving."""

from lift import cache
from lift.packing import pack, unpack
from lift.smt.solver import Z3
from lift.smt.spares import LazySolver


class Transcript:
    """An answer depends on all that was asked before it, so it is looked up by that.

    At the first question that is new, Z3 is asked the earlier ones too. It then answers as without a cache.
    Conversations that open alike share one entry.
    """

    def __init__(self, z3: Z3) -> None:
        self._z3, self._key, self._so_far = z3, "", z3.version
        self._solver: LazySolver | None = None
        self._unsent: list[str] = []
        self._answers: dict[str, str] = {}

    def ask(self, script: str) -> str:
        self._so_far = cache.digest((self._so_far, script))
        if not self._key:
            self._key = cache.digest(("transcript", 2, self._so_far))
            self._answers = unpack(stored) if (stored := cache.load(self._key)) else {}
        self._unsent.append(script)
        if self._so_far not in self._answers:
            self._answers[self._so_far] = self._new()
        return self._answers[self._so_far]

    def _new(self) -> str:
        self._solver = self._solver or LazySolver(z3=self._z3)
        scripts, self._unsent = self._unsent, []
        return [self._solver.ask(script) for script in scripts][-1]

    def close(self) -> None:
        if self._solver:
            self._solver.close()
            cache.store(self._key, pack(self._answers))
