"""Ask about one query of a log after another, in one Z3 that loads each axiom once, as Verus's does."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from lift.smt.script import Command, Query
from lift.smt.session import Session
from lift.verus.switches import goal_index


@dataclass(frozen=True, eq=False)
class Setting:
    """What a question takes for granted: the log so far, and the declarations of one function."""

    shared: tuple[Command, ...]
    own: str = ""

    def declaring(self, more: str) -> "Setting":
        return Setting(self.shared, f"{self.own}\n{more}")


def setting_of(query: Query, without: Iterable[Command] = ()) -> Setting:
    """A query less its goal, and less some of its own assumptions."""
    left_out = {query.commands[goal_index(query)], *without}
    start = min(map(query.commands.index, left_out)) if query.scope is None else query.scope
    own = (command.text for command in query.commands[start:] if command not in left_out)
    return Setting(query.commands[:start], "\n".join(own))


class MovingSession:
    """One Z3 that moves from setting to setting. Going forward in a log costs only what lies between."""

    def __init__(self, start: Callable[[], Session]) -> None:
        self._start = start
        self._session: Session | None = None
        self._setting = Setting(())

    def at(self, setting: Setting) -> Session:
        """Return a session that holds a setting. Close this one if that fails."""
        loaded = self._setting.shared
        if self._session and setting is self._setting:
            return self._session
        if self._session and setting.shared[: len(loaded)] == loaded:
            self._session.pop()
        else:
            self.close()
            self._session, loaded = self._start(), ()
        self._session.tell("\n".join(command.text for command in setting.shared[len(loaded) :]))
        self._session.push()
        self._session.tell(setting.own)
        self._setting = setting
        return self._session

    def close(self) -> None:
        if self._session:
            self._session.close()
        self._session, self._setting = None, Setting(())
