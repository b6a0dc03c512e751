"""The goals of a task: the obligations that it sets itself, whatever the answer."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from lift.checking.checked import Check, Name, name_of, words_of
from lift.tasks.model import Hole, Task
from lift.verus.source import parsed


class Goal(NamedTuple):
    """It is met if all the obligations that go by it are. A body that the answer writes is one goal."""

    function: Name
    kind: str
    place: tuple[Any, ...] = ()


@dataclass(frozen=True)
class Freedom:
    """The functions that a task is about, and those whose executable code, or contract, an answer writes."""

    functions: frozenset[Name]
    bodies: frozenset[Name]
    contracts: frozenset[Name]

    @classmethod
    def of(cls, task: Task) -> Self:
        """A task is about the functions with holes, and those that call a lemma whose contract it removes."""
        names = {hole: function_of_hole(task, hole) for hole in task.holes}
        lemmas = {names[h]: h.function for h in task.holes if h.kind == "lemma" and not h.keeps_contract}
        functions, contracts, called = set(names.values()), set(lemmas), set(lemmas.values())
        sources = (parsed(text, file) for file, text in task.solved.files.items() if file.endswith(".rs"))
        for source in sources:
            for function in source.functions if called or any(source.path == f for f, _ in functions) else ():
                name = name_of(source, function)
                is_inside = (name[0], name[1].partition("/")[0]) in functions
                if is_inside or (called and words_of(source, function) & called):
                    functions.add(name)
                    # A lemma inside a function is ghost code of that, which an answer may change.
                    contracts.update([name] * ("/" in name[1] and function.mode != "exec"))
        bodies = frozenset(name for hole, name in names.items() if hole.kind == "body")
        return cls(frozenset(functions), bodies, frozenset(contracts))

    def goal_of(self, check: Check) -> Goal | None:
        """Return the goal of an obligation that no ghost code can move or change, if it is one.

        A postcondition goes by its clause and exit, and a check of executable code by its place in that code.
        """
        own, origin = check.function, check.origin
        if own.name in self.contracts:
            return None
        if own.name in self.bodies or (own.function and own.function.mode == "spec"):
            return Goal(own.name, "function")
        if origin.kind == "postcondition":
            clauses = [each.origin.span for each in own.checks if each.origin.kind == origin.kind]
            is_fixed = own.function and own.function.mode == "exec"  # A lemma's exits are the answer's own.
            exit_ = bool(is_fixed) and origin.position != "function" and check.place
            return Goal(own.name, origin.kind, (clauses.index(origin.span), exit_))
        place = (own.position(origin.span), check.place, origin.callee)
        is_code = own.is_executable(origin) and not check.unit.prover
        return Goal(own.name, origin.kind, place) if is_code else None

    def may_be_given(self, check: Check) -> bool:
        """Tell whether ghost code of the task could set an obligation. The answer's own `requires` cannot."""
        own = {re.split("::|/", name)[-1] for _, name in self.contracts}
        is_own = check.origin.callee.rpartition("::")[2] in own
        return not (is_own or check.unit.prover or check.origin.kind == "postcondition")


def function_of_hole(task: Task, hole: Hole) -> Name:
    source = parsed(task.solved.files[hole.file], hole.file)
    function = source.function_at(hole.reference_end - 1 + (hole.kind == "body"))
    return name_of(source, function) if function else (hole.file, hole.function)
