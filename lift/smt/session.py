"""A conversation with Z3: a background that is asserted once, and then checks with typed answers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from types import TracebackType
from typing import Protocol, Self

from lift.errors import VcotError
from lift.smt.script import Command
from lift.smt.solver import Z3, SolverFailure
from lift.smt.sorts import is_declaration
from lift.smt.spares import LazySolver

CORE, PROOF = "(get-unsat-core)", "(get-proof)"
#: Z3's default tactic takes longer to build than most checks do, and after a `push` it is not used.
NO_TACTIC = "(set-option :tactic.default_tactic smt)"
#: Also spares Z3 a model after each failure.
LEAN = f"(set-option :model false){NO_TACTIC}"
WITH_CORES, WITH_PROOFS = "(set-option :produce-unsat-cores true)", f"{LEAN}(set-option :produce-proofs true)"

# Arithmetic is as Verus has it.
_QUANTIFIER_FREE = ("auto_config false", "smt.arith.solver 2", "smt.arith.nl false")
_REASON, _COUNT = "(:reason-unknown ", "(:rlimit "


class Status(StrEnum):
    UNSAT = "unsat"
    SAT = "sat"
    #: Z3 has no instance or lemma left to try.
    UNKNOWN = "unknown"
    #: It reached the resource limit.
    EXHAUSTED = "exhausted"


@dataclass(frozen=True)
class Answer:
    status: Status
    #: The reply to the commands that followed the check.
    reply: str
    #: Z3's resource count since the last answer. Unlike its time, that is the same on every machine.
    work: int

    @property
    def is_unsat(self) -> bool:
        return self.status is Status.UNSAT

    @property
    def core(self) -> list[str]:
        """The names in the reply to `CORE`."""
        return self.reply.strip("()\n ").split() if self.is_unsat else []


class Refusal(VcotError):
    """Z3 did not accept a command. `problem` has its complaint."""


class Conversation(Protocol):
    def ask(self, script: str) -> str: ...
    def close(self) -> None: ...


class Session:
    """Z3 starts at the first check. After a `SolverFailure` it starts again, with only the background."""

    def __init__(self, background: str = "", *, z3: Z3 | None = None, solver: Conversation | None = None):
        self._background, self._solver = background, solver or LazySolver(z3=z3)
        self._unsent, self._rlimit, self._depth = [background], 0, 0
        #: Z3's resource count so far.
        self.work = 0

    def tell(self, commands: str) -> None:
        """Send commands along with the next check. They hold until their scope is popped."""
        self._unsent.append(commands)

    def push(self) -> None:
        """Open a scope. A limit in force at a `push` would bound all the work until its `pop`."""
        self._limit(0)
        self._unsent.append("(push)")
        self._depth += 1

    def pop(self) -> None:
        """Close the innermost scope, unless a failure has closed them all."""
        if self._depth:
            self._limit(0)
            self._unsent.append("(pop)")
            self._depth -= 1

    def check(
        self,
        commands: str = "",
        *,
        rlimit: int,
        assuming: Sequence[str] = (),
        then: str = "",
        tactic: str = "",
    ) -> Answer:
        """Ask whether the assertions can hold, together with `commands` and the constants of `assuming`.

        `then` asks for more, such as `CORE` or `PROOF`. Afterwards `commands` no longer hold.
        """
        if commands:
            self.push()
            self.tell(commands)
        self._limit(rlimit)
        self.tell(f"(check-sat-using {tactic})" if tactic else f"(check-sat {' '.join(assuming)})")
        self.tell(f"(get-info :reason-unknown)(get-info :rlimit){then}")
        script, self._unsent = "\n".join(self._unsent), []
        try:
            said = self._solver.ask(script)
        except SolverFailure:
            self._forget()
            raise
        if commands:
            self.pop()
        return self._answer(said)

    def _limit(self, rlimit: int) -> None:
        if rlimit != self._rlimit:
            self._unsent.append(f"(set-option :rlimit {rlimit})")
            self._rlimit = rlimit

    def _answer(self, said: str) -> Answer:
        verdict, _, rest = said.partition(_REASON)
        reason, _, rest = rest.partition(_COUNT)
        count, _, reply = rest.partition(")")
        complaints = (line for line in verdict.splitlines() if line.startswith("(error"))
        if complaint := next((line for line in complaints if "canceled" not in line), None):
            raise Refusal(f"Z3 cannot read the question: {complaint}")
        work, self.work = int(count) - self.work, int(count)
        last = verdict.split()[-1]
        status = Status.UNKNOWN if last == "unknown" and "incomplete" in reason else Status.EXHAUSTED
        return Answer(Status(last) if last in ("sat", "unsat") else status, reply, work)

    def _forget(self) -> None:
        self._unsent, self._rlimit, self._depth, self.work = [self._background], 0, 0, 0

    def close(self) -> None:
        self._solver.close()
        self._forget()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()


def declaring(commands: Iterable[Command], *options: str) -> Session:
    """Return a session for quantifier-free questions, with the declarations among some commands."""
    settings = LEAN + "".join(f"(set-option :{option})" for option in (*_QUANTIFIER_FREE, *options))
    return Session(settings + "\n".join(command.text for command in commands if is_declaration(command)))


def seeded(seed: int) -> str:
    return f"(set-option :smt.random_seed {seed})(set-option :sat.random_seed {seed})\n"
