"""Split an SMT-LIB script into commands, and those into the queries that it asks."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from lift.errors import ParseError
from lift.smt.reader import to_term
from lift.smt.sexpr import Sexpr, end_of, read
from lift.smt.terms import Term

_GAP = re.compile(r"[\ufeff \t\r\n]*(?=(;.*)?)")
_INDENT = re.compile(r"\n +")
_HEAD = re.compile(r"\(\s*([^\s()]*)\s*([^\s()]*)")
_REMEDY = "The file is cut short or damaged: record the run again"


@dataclass(frozen=True, eq=False)
class Command:
    """A top-level expression. It is parsed only when asked, since most of a log is never needed."""

    head: str
    #: The word after the head: what a declaration declares, or the option that is set.
    subject: str
    text: str
    #: The comments since the last command, without their semicolons.
    comments: tuple[str, ...]
    place: str

    @cached_property
    def node(self) -> list[Sexpr]:
        return list(read(self.text, self.place)[0])

    @cached_property
    def term(self) -> Term:
        """The formula of an `assert`."""
        if len(self.node) != 2:
            raise ParseError(f"`{self.head}` takes one term", self.place)
        return to_term(self.node[1], self.place)


@dataclass(frozen=True, eq=False)
class Query:
    """The commands in force at a `check-sat`."""

    #: Options, declarations and assertions, in order. Resource limits are left out.
    commands: tuple[Command, ...]
    #: Where the innermost `push` falls in `commands`; None if there is none.
    scope: int | None
    #: The comments since the previous query.
    comments: tuple[str, ...]
    #: The resource limit that the script set for the check, or 0.
    rlimit: int
    #: Whether its scope ends with no model and no reason asked for, which Verus does only after `unsat`.
    passed: bool = False

    @property
    def text(self) -> str:
        """The query as a script of its own, up to but not including its `check-sat`."""
        lines = [command.text for command in self.commands]
        if self.scope is not None:
            lines.insert(self.scope, "(push)")
        return "\n".join(lines)

    @property
    def size(self) -> int:
        """The characters of its own part."""
        return sum(len(command.text) for command in self.commands[self.scope or 0 :])

    def without(self, positions: Collection[int]) -> "Query":
        kept = tuple(command for n, command in enumerate(self.commands) if n not in positions)
        scope = self.scope and self.scope - sum(n < self.scope for n in positions)
        return replace(self, commands=kept, scope=scope)


def commands(text: str, place: str = "") -> Iterator[Command]:
    """The top-level expressions of SMT-LIB, AIR or SST text."""
    end, line = 0, 1
    comments: list[str] = []
    while gap := _GAP.match(text, end):
        start = gap.end()
        line += text.count("\n", end, start)
        if start == len(text):
            return
        where = f"{place}:{line}"
        if text[start] == ";":
            end = start + len(comment := gap[1])
            comments.append(comment.lstrip(";").strip())
        elif head := _HEAD.match(text, start):
            if not (end := end_of(text, start) or 0):
                raise ParseError("a command is never closed", where, _REMEDY)
            yield Command(head[1], head[2], text[start:end], tuple(comments), where)
            line, comments = line + text.count("\n", start, end), []
        else:
            raise ParseError("there is text outside any command", where, _REMEDY)


def queries(text: str, place: str = "") -> list[Query]:
    """The queries of a script: the first `check-sat` of each scope.

    A tool that checks again in the same scope is looking for further errors in the same query.
    """
    found: list[Query] = []
    active: list[Command] = []
    scopes: list[int] = []
    comments: list[str] = []
    rlimit, checked, doubted = 0, False, False
    # Verus indents a formula further at each statement, so a long function's log is mostly spaces.
    for command in commands(_INDENT.sub("\n", text), place):
        comments += command.comments
        if command.head == "push":
            scopes.append(len(active))
            checked = False
        elif command.head == "pop":
            if not scopes:
                raise ParseError("`pop` has no `push`", command.place, _REMEDY)
            del active[scopes.pop() :]
            if checked and not doubted:
                found[-1] = replace(found[-1], passed=True)
            checked = False
        elif command.head == "check-sat":
            if not checked:
                found.append(Query(tuple(active), scopes[-1] if scopes else None, tuple(comments), rlimit))
            comments, checked, doubted = [], True, checked
        elif command.head == "get-model" or command.subject == ":reason-unknown":
            doubted = True
        elif command.subject == ":rlimit":
            limit = command.node[-1]
            rlimit = int(limit) if isinstance(limit, str) and limit.isdecimal() and len(limit) < 20 else 0
        elif command.head in _STATEFUL and not (command.head == "set-option" and _redirects(command)):
            active.append(command)
    if scopes and not checked:
        raise ParseError("the last query has no `check-sat`", place, _REMEDY)
    return found


_STATEFUL = frozenset(
    [
        "assert",
        "declare-const",
        "declare-datatypes",
        "declare-fun",
        "declare-sort",
        "define-fun",
        "define-sort",
        "set-logic",
        "set-option",
    ]
)


def _redirects(option: Command) -> bool:
    """Whether an option would make a replay write files or change what it prints."""
    return any(word in option.subject for word in ("output-channel", "trace", "file", "print-success", "log"))
