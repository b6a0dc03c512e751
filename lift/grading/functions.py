"""Score an answer to a whole-crate task function by function."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from lift.checking.assess import Assessment
from lift.checking.spelling import qualified
from lift.grading.fills import Fill
from lift.tasks.model import Hole, Task
from lift.tasks.steps import parsed
from lift.tasks.stubs import function_around
from lift.verus.source import parse, walk

#: A file, and a function's name with its inline modules, type and trait.
Key = tuple[str, str]


@dataclass(frozen=True)
class FunctionGrade:
    file: str
    function: str
    level: int
    reason: str


class Standing:
    """The errors and leaps of an assessed program, by the function that they are in."""

    def __init__(self, found: Assessment) -> None:
        self._found = found
        files = found.verdict.run.program.files
        self._sources = {file: parse(text, file) for file, text in files.items() if file.endswith(".rs")}

    @cached_property
    def errors(self) -> dict[Key, str]:
        """A failed call also has a span at the callee's clause, and a failed exit at a trait's."""
        found: dict[Key, str] = {}
        for error in self._found.verdict.errors:
            spans = [span for span in error.spans if span.file is not None]
            is_exit = error.message.startswith("postcondition")
            for span in sorted(spans, key=lambda span: span.primary == is_exit)[:1]:
                if key := self._key(str(span.file), span.line, span.column):
                    found.setdefault(key, f"{error.message.splitlines()[0]} at line {span.line}")
        return found

    @cached_property
    def is_placed(self) -> bool:
        """Whether every error belongs to some function."""
        places = ([s for s in error.spans if s.file] for error in self._found.verdict.errors)
        return all(any(self._key(str(s.file), s.line, s.column) for s in spans) for spans in places)

    @cached_property
    def leaps(self) -> Counter[Key | None]:
        return Counter(self.key_at(leap.place) for leap in self._found.leaps if leap.place)

    def key_at(self, place: str) -> Key | None:
        file, line, column = place.rsplit(":", 2) if place else ("", "1", "1")
        return self._key(file, int(line), int(column))

    def with_helpers(self, key: Key, helpers: set[str]) -> list[Key]:
        """A function, and the answer's new ones that it leans on. They are only as good as their proofs."""
        functions = [(file, f) for file, source in self._sources.items() for f in source.functions]
        reached = [key]
        for current in reached:
            names = {
                node.text
                for file, function in functions
                if (file, qualified(function)) == current and function.body
                for statement in function.body.statements
                for node in walk(statement.nodes)
            }
            used = [(file, f) for file, f in functions if f.name in helpers]
            used = [(file, f) for file, f in used if f.name in names or "broadcast" in f.modifiers]
            reached += [new for file, f in used if (new := (file, qualified(f))) not in reached]
        return reached

    def _key(self, file: str, line: int, column: int) -> Key | None:
        source = self._sources.get(file)
        function = function_around(source, source.offset(line, column)) if source else None
        return (file, qualified(function)) if function else None


def grade_functions(
    task: Task, fills: Sequence[Fill], found: Assessment, reference: Assessment, empty: Assessment | None
) -> tuple[FunctionGrade, ...]:
    """The rule for a task, applied to each function with a hole. It may rely on frozen contracts."""
    ours, theirs = Standing(found), Standing(reference)
    helpers = {fill.hole.function for fill in fills if fill.hole.kind == "helper"}
    keys = [_function_of(task, hole) for hole in task.holes]
    blank = Standing(empty) if empty and empty.verdict.solved else None
    grades = []
    for key in dict.fromkeys(keys):
        reached = ours.with_helpers(key, helpers)
        leaps = sum(ours.leaps[other] for other in reached)
        failed = next((other for other in reached if other in ours.errors), None)
        lacks = [
            s for s in (empty.missing if empty else ()) if keys[s.hole] == key and not found.follows.get(s)
        ]
        level, reason = 1, ""
        if failed or not ours.is_placed:
            where = f" in `{failed[1]}`" if failed and failed != key else ""
            reason = f"it does not verify{where}: {ours.errors[failed] if failed else 'see the task'}"
        elif leaps > theirs.leaps[key]:
            reason = f"it has {leaps} leap{'s' * (leaps != 1)}, the reference {theirs.leaps[key]}"
        elif lacks and blank and key not in blank.errors and blank.leaps[key] <= theirs.leaps[key]:
            reason = f"it verifies, but so does the empty answer; it lacks the step `{lacks[0].text}`"
        else:
            level, reason = 3, "it verifies with no more leaps than the reference"
        grades.append(FunctionGrade(*key, level, reason))
    return tuple(grades)


def failed_functions(task: Task, level: int, reason: str) -> tuple[FunctionGrade, ...]:
    """An answer that never reaches the solver has no function right."""
    keys = dict.fromkeys(_function_of(task, hole) for hole in task.holes)
    return tuple(FunctionGrade(*key, level, reason) for key in keys)


def _function_of(task: Task, hole: Hole) -> Key:
    function = function_around(parsed(task.solved.files[hole.file], hole.file), hole.reference_end - 1)
    return hole.file, qualified(function) if function else hole.function
