"""Take the functions that do not verify out of a ground truth, so that no answer can gain from them.

Such a function's contract may be false. A lemma therefore gets `requires false`, and a spec function loses
its definition. Each function whose proof needed one of those is retired in turn. Ghost code cannot call an
executable function, so that keeps its contract as a stub, unless ghost code could choose its arguments.
No line moves.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from lift.tasks.model import splice
from lift.tasks.stubs import TRUST, Edit, stubbing
from lift.verus.failures import Failure
from lift.verus.programs import Program
from lift.verus.source import Function, Source, parsed, walk

#: A body for each mode that has any type, and verifies only under `requires false`.
_UNREACHED = {"proof": "::vstd::pervasive::proof_from_false()", "exec": "::vstd::pervasive::unreached()"}
_GHOST = frozenset({"Ghost", "Tracked"})


class Retirement:
    """The functions of a program that are retired so far, each with its file."""

    def __init__(self, program: Program) -> None:
        self._program = program
        sources = [parsed(text, file) for file, text in program.files.items() if file.endswith(".rs")]
        self._ghost_types = _ghost_types(sources)
        self._all = {f: source for source in sources for f in (*source.functions, *source.templates)}
        self._names = Counter(function.name for function in self._all)
        self.retired: dict[Function, Source] = {}
        #: Those of them that nothing may call.
        self._barred: set[Function] = set()

    def add(self, failures: Iterable[Failure]) -> bool:
        """Retire functions that fail in `program`. Tell whether there was a new one."""
        before, now = len(self.retired), self.program
        for failure in failures:
            if function := failure.text(now).function:
                self._retire(self._original(function, parsed(now.files[failure.file], failure.file)))
        return len(self.retired) > before

    @property
    def program(self) -> Program:
        """The program with those functions retired."""
        edits = defaultdict[str, list[Edit]](list)
        for function, source in self.retired.items():
            if not any(source is own and _is_inside(function, f) for f, own in self.retired.items()):
                edits[source.path] += _edits(function, source, function in self._barred)
        files = self._program.files
        return self._program.with_files({file: splice(files[file], own) for file, own in edits.items()})

    @property
    def has_stub(self) -> bool:
        """Whether a new body could call a function whose contract is not proved."""
        return any(function.mode == "exec" for function in self.retired)

    def others(self, failures: Iterable[Failure]) -> Iterator[tuple[str, str]]:
        """Yield the name and the place of each retired function that is not among some failures."""
        failed = [failure.text(self._program) for failure in failures]
        for function, source in self.retired.items():
            if function.body and not any(t[:2] == (source.path, function.start) for t in failed):
                line, column = source.position(function.signature.start)
                yield function.name, f"{source.path}:{line}:{column}"

    def _original(self, function: Function, edited: Source) -> list[Function]:
        """Find a function of the edited program in the original, by its name and its line."""
        key = function.name, edited.position(function.signature.start)[0]
        own = (f for f, source in self._all.items() if source.path == edited.path)
        return [f for f in own if (f.name, self._all[f].position(f.signature.start)[0]) == key]

    def _retire(self, waiting: list[Function]) -> None:
        """Also retire what surely goes with some functions. Verus finds the rest, at the cost of a run.

        Only a trait can give its function a precondition, which then holds for every implementation.
        """
        for function in waiting:
            self.retired[function] = self._all[function]
            if function in self._barred or not (function.mode == "proof" or self._takes_ghosts(function)):
                continue
            group, name = [function], function.name
            if trait := _trait_of(function):
                group = [each for each in self._all if each.name == name and _trait_of(each) == trait]
            elif self._names[name] == 1:
                waiting += (each for each, source in self._all.items() if _calls(each, source, name))
            self._barred.update(group)
            waiting += group

    def _takes_ghosts(self, function: Function) -> bool:
        """Tell whether an argument of an executable function may hold a value that ghost code chose."""
        if function.mode != "exec" or not self._ghost_types:
            return False
        source, owner = self._all[function], function.owner
        is_generic = function.generics or (owner and (owner.generics or owner.kind == "trait"))
        parts = (
            source[function.params],
            owner.self_type if owner else "",
            *(source[a] for a in function.attributes),
        )
        words = set(re.findall(r"\w+", " ".join(parts)))
        return bool(is_generic or words & {"impl", "dyn", *self._ghost_types})


def _ghost_types(sources: Sequence[Source]) -> set[str]:
    """Return the names that may stand for a type with a ghost part. There are none if no text has one."""
    items = (item for source in sources for item in source.items)
    types = [
        (i.name, {n.text for n in walk(i.nodes)})
        for i in items
        if i.kind in ("struct", "enum", "union", "type")
    ]
    found = {node.text for source in sources for node in walk(source.tokens)} & _GHOST
    found |= {name for name, words in types if words & {"ghost", "tracked"}}
    while new := {name for name, words in types if words & found} - found:
        found |= new
    return found


def _trait_of(function: Function) -> str:
    trait = function.owner and function.owner.trait
    return (trait or "").partition("<")[0].rpartition("::")[2].strip()


def _calls(function: Function, source: Source, name: str) -> bool:
    if function.body is None or name not in source[function.body]:
        return False
    nodes = walk(source.nodes_between(function.body.start, function.body.end))
    return any(a.text == name and b.text in ("(", "::") for a, b in pairwise(nodes))


def _is_inside(inner: Function, outer: Function) -> bool:
    return outer.start < inner.start and inner.end <= outer.end


def _edits(function: Function, source: Source, is_barred: bool) -> list[Edit]:
    """An implementation of a trait is never barred on trust: it fails again if its trait has not changed."""
    start, body = function.signature.start, function.body
    is_implementation = bool(function.owner and function.owner.kind == "impl" and function.owner.trait)
    edits = []
    if body and is_barred and (function.mode == "proof" or is_implementation):
        value = _UNREACHED[function.mode] * bool(function.return_type or function.mode == "exec")
        edits.append((body.start, body.end, "{ " + value + "\n" * source[body].count("\n") + "}"))
    elif body:
        edits += stubbing(function, source) or [(start, start, TRUST)]
    if is_implementation or not is_barred:
        return edits
    if clause := next((each for each in function.clauses if each.keyword == "requires"), None):
        return [*edits, (clause.start, clause.start + len(clause.keyword), "requires false,")]
    return [*edits, (function.signature.end, function.signature.end, " requires false,")]
