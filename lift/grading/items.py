"""Sort the items of an answer: those that repeat the task's, the new ones that it may add, and the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from lift.checking.spelling import spelling
from lift.tasks.model import Hole
from lift.verus.source import Function, Item, Node, Source
from lift.verus.source.essence import essence

_CONTAINERS = ("mod", "impl", "trait")
_Words = tuple[object, ...]
#: The ends of the blocks in which a new item can stand, by their path.
_Homes = dict[tuple[_Words, ...], list[int]]


@dataclass
class Outline:
    #: Each with the task's item, as its ground truth has it.
    repeated: list[tuple[Item, Item]] = field(default_factory=list)
    #: Each with the offset in the ground truth at which it goes.
    new: list[tuple[Item, int]] = field(default_factory=list)
    foreign: list[Node] = field(default_factory=list)


@dataclass(frozen=True)
class _Entry:
    """An item that holds no others, with the heads of the modules, `impl`s and traits around it."""

    item: Item
    path: tuple[_Words, ...]
    function: Function | None

    def may_be_in(self, path: tuple[_Words, ...]) -> bool:
        return path[len(path) - len(self.path) :] == self.path

    @property
    def key(self) -> _Words:
        if [node.text for node in self.item.nodes[:2]] == ["broadcast", "use"]:
            return ("broadcast use",)  # A module has at most one.
        is_named = self.item.name and self.item.kind not in ("use", "macro", "global", "assume_specification")
        return (self.item.kind, self.item.name) if is_named else tuple(spelling(self.item.nodes))


def outline(answer: Source, truth: Source, holes: Sequence[Hole]) -> Outline:
    """An item may stand without the modules and the `impl` around it, if it has a hole or is unchanged."""
    found, (theirs, homes) = Outline(), _entries_of(truth)
    holed, taken = [e for e in theirs if any(_overlap(e.item, hole) for hole in holes)], set()
    by_key: dict[_Words, list[_Entry]] = {}
    for entry in (*holed, *theirs):
        by_key.setdefault(entry.key, []).append(entry)
    ours = list(_entries(answer, found.foreign, {}))
    # An answer that names no module is in that of the first hole.
    around = holed[0].path if holed else ()
    names_modules = any("mod" in head for entry in ours for head in entry.path)
    modules = () if names_modules else tuple(head for head in around if "mod" in head)
    for entry in ours:
        namesakes = [other for other in by_key.get(entry.key, []) if entry.may_be_in(other.path)]
        same = [other for other in namesakes if other.path in (entry.path, modules + entry.path)] or [
            other for other in namesakes if other in holed or entry.item.kind == "use" or _same(entry, other)
        ]
        same.sort(key=lambda other: (not _same(entry, other), other.item.start in taken))
        paths = [around] * _is_method(entry, answer) + [modules + entry.path, entry.path]
        if same:
            found.repeated.append((entry.item, same[0].item))
            taken.add(same[0].item.start)
        elif _may_be_added(entry) and (ends := next((homes[path] for path in paths if path in homes), None)):
            near = holed[0].item.start if holed else 0
            found.new.append((entry.item, min((end for end in ends if end >= near), default=ends[0])))
        elif spelling(entry.item.nodes) != ["fn", "main", "(", ")", "{", ")"]:
            found.foreign.append(entry.item.nodes[0])
    return found


def _overlap(item: Item, hole: Hole) -> bool:
    return item.start < max(hole.reference_end, hole.reference_start + 1) and hole.reference_start < item.end


def _same(ours: _Entry, theirs: _Entry) -> bool:
    return spelling(ours.item.nodes) == spelling(theirs.item.nodes)


def _may_be_added(entry: _Entry) -> bool:
    """In a trait, or an `impl` of one, a new function would change what the task's code means."""
    if function := entry.function:
        return function.mode != "exec" and not (function.owner and function.owner.trait)
    return entry.item.kind == "use" or (entry.item.kind in ("const", "group") and entry.item.in_verus)


def _is_method(entry: _Entry, answer: Source) -> bool:
    """Tell whether a function that stands in no `impl` needs one."""
    words = {child.text for node in entry.item.nodes if node.text == "(" for child in node.children}
    is_member = {"self", "Self"} & words or f"Self::{entry.item.name}(" in answer.text
    return bool(entry.function and not entry.path and is_member)


@lru_cache(maxsize=16)
def _entries_of(truth: Source) -> tuple[list[_Entry], _Homes]:
    homes: _Homes = {}
    return list(_entries(truth, [], homes)), homes


def _entries(source: Source, stray: list[Node], homes: _Homes) -> Iterator[_Entry]:
    """`stray` gets the tokens that belong to no item, other than inner attributes."""
    items = {item.nodes[0].start: item for item in source.items}
    functions = {function.start: function for function in source.functions}

    def level(nodes: Sequence[Node], path: tuple[_Words, ...]) -> Iterator[_Entry]:
        done = 0
        for node in nodes:
            if node.start < done:
                continue
            if (item := items.get(node.start)) is None:
                stray.extend([node] * (node.text not in ("#", "!", "[", ";")))
                continue
            done, last = item.end, item.nodes[-1 - (item.nodes[-1].text == ";")]
            is_frame = item.kind == "macro" and item.name.startswith("verus")
            if is_frame or (item.kind in _CONTAINERS and last.text == "{" and last.children):
                inner = path if is_frame else (*path, tuple(spelling(essence(item.nodes[:-1]))))
                if is_frame or item.in_verus:
                    homes.setdefault(inner, []).append(last.end - 1)
                yield from level(last.children, inner)
            else:
                yield _Entry(item, path, functions.get(item.start))

    return level(source.tokens, ())
