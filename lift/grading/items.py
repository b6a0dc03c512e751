"""Sort the items of an answer: those that repeat the task's, the new ones that it may add, and the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

from lift.checking.spelling import spelling
from lift.tasks.model import Hole
from lift.verus.source import Function, Item, Node, Source

_CONTAINERS = ("mod", "impl", "trait")
_Words = tuple[object, ...]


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
    #: The innermost item around it, which may be a `verus!`.
    parent: Item | None

    @property
    def key(self) -> _Words:
        is_named = self.item.name and self.item.kind not in ("use", "macro", "global", "assume_specification")
        return (self.item.kind, self.item.name) if is_named else tuple(spelling(self.item.nodes))


def outline(answer: Source, truth: Source, holes: Sequence[Hole]) -> Outline:
    """An answer that is only a few functions may leave out the modules and `impl`s around them."""
    found, theirs = Outline(), _entries_of(truth)
    holed = [e for e in theirs if any(_overlap(e.item, hole) for hole in holes)]
    by_key: dict[_Words, list[_Entry]] = {}
    for entry in (*holed, *theirs):
        by_key.setdefault(entry.key, []).append(entry)
    ours, taken = list(_entries(answer, found.foreign)), set()
    is_excerpt = not any(entry.path for entry in ours)
    modules = tuple(head for entry in holed[:1] for head in entry.path if "mod" in head)
    if not is_excerpt and not any("mod" in head for entry in ours for head in entry.path):
        paths = {other.path for other in theirs}
        ours = [e if e.path in paths else replace(e, path=modules + e.path) for e in ours]
    for entry in ours:
        namesakes = by_key.get(entry.key, [])
        same = [other for other in namesakes if other.path == entry.path]
        same = same or [
            other for other in namesakes if is_excerpt and (other in holed or _same(entry, other))
        ]
        same.sort(key=lambda other: (not _same(entry, other), other.item.start in taken))
        if same:
            found.repeated.append((entry.item, same[0].item))
            taken.add(same[0].item.start)
        elif _may_be_added(entry) and (home := _home(entry, is_excerpt, holed, theirs)) is not None:
            found.new.append((entry.item, home))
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
    return entry.item.kind == "use" or (entry.item.kind == "const" and entry.item.in_verus)


def _home(entry: _Entry, is_excerpt: bool, holed: Sequence[_Entry], theirs: Sequence[_Entry]) -> int | None:
    """The end of the `verus!` block or the `impl` that a new item goes into, near a hole if it can be."""
    path = entry.path
    if is_excerpt and holed and not any(other.path == () for other in holed):
        is_method = any(node.text in ("self", "Self") for node in _signature(entry))
        is_method = is_method and entry.function is not None
        path = tuple(head for head in holed[0].path if is_method or "mod" in head)
    for other in (*holed, *theirs):
        if other.path == path and other.item.in_verus and other.parent:
            return other.parent.nodes[-1 - (other.parent.nodes[-1].text == ";")].end - 1
    return None


def _signature(entry: _Entry) -> Iterator[Node]:
    return (child for node in entry.item.nodes if node.text == "(" for child in node.children)


@lru_cache(maxsize=16)
def _entries_of(truth: Source) -> list[_Entry]:
    return list(_entries(truth, []))


def _entries(source: Source, stray: list[Node]) -> Iterator[_Entry]:
    """`stray` gets the tokens that belong to no item, other than inner attributes."""
    items = {item.nodes[0].start: item for item in source.items}
    functions = {function.start: function for function in source.functions}

    def level(nodes: Sequence[Node], path: tuple[_Words, ...], parent: Item | None) -> Iterator[_Entry]:
        done = 0
        for node in nodes:
            if node.start < done:
                continue
            if (item := items.get(node.start)) is None:
                stray.extend([node] * (node.text not in ("#", "!", "[", ";")))
                continue
            done, last = item.end, item.nodes[-1 - (item.nodes[-1].text == ";")]
            if item.kind == "macro" and item.name.startswith("verus"):
                yield from level(last.children, path, item)
            elif item.kind in _CONTAINERS and last.text == "{" and last.children:
                yield from level(last.children, (*path, tuple(spelling(item.nodes[:-1]))), item)
            else:
                yield _Entry(item, path, functions.get(item.start), parent)

    return level(source.tokens, (), None)
