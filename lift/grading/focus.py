"""Cut a task down to the functions that an answer can affect, so that Verus verifies no others.

The rest lose their bodies and keep their contracts, which the task's ground truth has proved.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from lift.grading.pieces import Piece
from lift.tasks.model import Hole, Task
from lift.tasks.scope import crate_of, module_of
from lift.tasks.stubs import Edit, stubbing
from lift.verus.narrowing import only_modules
from lift.verus.source import Function, Node, Source, parsed, walk


@dataclass(frozen=True, eq=False)
class _Definition:
    """A function that is inside no other, a group of lemmas or a macro, with the names that it uses."""

    file: str
    name: str
    words: frozenset[str]
    function: Function | None


@dataclass(frozen=True)
class Focus:
    #: The edits to the ground truth, which move no line, and the flags for the modules that are left.
    stubs: Mapping[str, Sequence[Edit]]
    flags: tuple[str, ...]
    #: The file, and the first and last line, of each function that has a hole.
    holed: tuple[tuple[str, int, int], ...]


def focused(task: Task, pieces: Sequence[Piece]) -> Focus | None:
    """None if the answer can reach functions that do not name it, as a broadcast lemma's contract does."""
    solved = task.solved
    sources = {file: parsed(text, file) for file, text in solved.files.items() if file.endswith(".rs")}
    everything = [found for source in sources.values() for found in _definitions(source)]
    homes = [[each for each in everything if _holds(each, hole)] for hole in task.holes]
    holed = {each: each.function for own in homes for each in own if each.function}
    originals = {piece.original for piece in pieces} - {None}
    written = {*holed, *(each for each in everything if each.function in originals)}
    if not all(homes) or any(d.function and "broadcast" in d.function.modifiers for d in written):
        return None
    changed = {h.function for h in task.holes if h.kind == "lemma" and not h.keeps_contract}
    affected = {*written, *(each for each in everything if each.words & changed)}
    affected |= _in_a_cycle(everything, written, pieces) | set(_captured(everything, pieces))
    if not all(each.function for each in affected):
        return None
    places = {(each.file, each.function.module) for each in affected if each.function}
    places |= {(piece.file, _module_at(piece.truth, piece.at)) for piece in pieces}
    modules = {"::".join(crate_of(solved, f) + module_of(solved, f) + inner) for f, inner in places}
    crates = {crate_of(solved, file) for file, _ in places}
    edits: dict[str, list[Edit]] = defaultdict(list)
    for each in everything:
        if each.function and each not in affected and crate_of(solved, each.file) in crates:
            edits[each.file] += stubbing(each.function, sources[each.file])
    lines = tuple(_lines(function, sources[each.file]) for each, function in holed.items())
    return Focus(edits, only_modules(task.flags, sorted(modules)), lines)


def _lines(function: Function, source: Source) -> tuple[str, int, int]:
    return source.path, source.position(function.start)[0], source.position(function.end)[0]


@lru_cache(maxsize=256)
def _definitions(source: Source) -> list[_Definition]:
    functions = {function.start: function for function in source.functions}
    found, done = [], 0
    for item in source.items:
        is_container = item.kind in ("mod", "impl", "trait") or item.name.startswith("verus")
        if item.start >= done and item.kind != "use" and (item.kind == "fn" or not is_container):
            found.append(_Definition(source.path, item.name, _words(item.nodes), functions.get(item.start)))
            done = item.end
    return found


def _words(nodes: Iterable[Node]) -> frozenset[str]:
    return frozenset(node.text.removeprefix("r#") for node in walk(nodes) if node.kind == "name")


def _holds(each: _Definition, hole: Hole) -> bool:
    function, at = each.function, max(hole.reference_start, hole.reference_end - 1)
    return each.file == hole.file and function is not None and function.start <= at < function.end


def _in_a_cycle(
    everything: Sequence[_Definition], holed: Collection[_Definition], pieces: Sequence[Piece]
) -> set[_Definition]:
    """What the answer leads to, and leads back to a hole. Each must show that the recursion ends."""
    # Ghost code calls no executable function.
    if not any(hole.kind == "body" for piece in pieces for hole in piece.holes):
        everything = [each for each in everything if not each.function or each.function.mode != "exec"]
    named: dict[str, list[_Definition]] = defaultdict(list)
    for each in everything:
        named[each.name].append(each)
    reached: set[_Definition] = set()
    words = {word for piece in pieces for word in _words(piece.item.nodes)}
    while new := {each for word in words for each in named.get(word, ())} - reached:
        reached |= new
        words = {word for each in new for word in each.words}
    leading = reached & set(holed)
    new = leading
    while new:
        names = {each.name for each in new}
        new = {each for each in reached - leading if each.words & names}
        leading = leading | new
    return leading


def _captured(everything: Sequence[_Definition], pieces: Sequence[Piece]) -> Iterator[_Definition]:
    """A new item or import may take over a name that the task uses."""
    names: set[str] = set()
    for item in (piece.item for piece in pieces if piece.given is None):
        nodes = list(walk(item.nodes))
        lasts = {a.text for a, b in pairwise(nodes) if a.kind == "name" and b.text != "::"}
        names |= lasts - {"use", "pub", "as", "self", "broadcast"} if item.kind == "use" else {item.name}
    return (each for each in everything if each.words & {name.removeprefix("r#") for name in names})


def _module_at(source: Source, offset: int) -> tuple[str, ...]:
    return tuple(item.name for item in source.items if item.kind == "mod" and item.start < offset < item.end)
