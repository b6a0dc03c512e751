"""What the `use` items of a file bring into scope."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lift.verus.source.model import Item
from lift.verus.source.tokens import Node, at, find, parameters_in


@dataclass(frozen=True)
class Import:
    #: As written, so it may start with `crate`, `self` or `super`.
    path: tuple[str, ...]
    #: What it is called where it is imported. For "*", the path is that of a module.
    name: str
    is_public: bool


def is_public(item: Item) -> bool:
    return find(item.nodes, 0, "pub") < find(item.nodes, 0, item.kind)


def imports(item: Item) -> Iterator[Import]:
    """`broadcast use` switches facts on, and imports nothing."""
    keyword = find(item.nodes, 0, "use")
    if item.kind == "use" and find(item.nodes, 0, "broadcast") > keyword:
        for path, name in _leaves(item.nodes[keyword + 1 : find(item.nodes, keyword, ";")], ()):
            yield Import(path, name, is_public(item))


def _leaves(tree: Sequence[Node], prefix: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    end = find(tree, 0, "as", "*", "{")
    words = [node.text for node in tree[:end] if node.kind == "name"]
    path = prefix if prefix and words == ["self"] else (*prefix, *words)
    if at(tree, end).text == "{":
        for branch in parameters_in(tree[end].children):
            yield from _leaves(branch, path)
    elif path:
        yield path, tree[-1].text if end < len(tree) else path[-1]
