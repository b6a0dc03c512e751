"""Attributes by which a program has Verus check less. The logs leave out what they mark."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from lift.verus.source import Function, Item, Node, Source, tokenize, walk

_OF_FUNCTIONS = ("external_body", "external", "assume_termination")
_OF_ITEMS = (
    "external",
    "external_body",
    "external_type_specification",
    "external_trait_specification",
    "external_derive",
    "accept_recursive_types",
)


def declared_trust(source: Source, function: Function) -> list[str]:
    """Its own attributes, and `external` on anything around it."""
    words = {node.text for span in function.attributes for node in walk(tokenize(source[span])[0])}
    words |= {"external_body"} if "axiom" in function.modifiers else set()
    words |= {kind for kind, item in _marked(source) if kind == "external" and _holds(item, function)}
    return [kind for kind in _OF_FUNCTIONS if kind in words]


def trusted_items(source: Source) -> Iterator[tuple[str, Item]]:
    """Those that are no function. An `external` one is left to its functions, if it has any."""
    for kind, item in _marked(source):
        if kind != "external" or not any(_holds(item, function) for function in source.functions):
            yield kind, item


def _holds(item: Item, function: Function) -> bool:
    return item.start <= function.start < item.end


@lru_cache(maxsize=64)
def _marked(source: Source) -> list[tuple[str, Item]]:
    found = []
    for item in (item for item in source.items if item.in_verus and item.kind != "fn"):
        inner = item.nodes[-1].children if item.kind in ("mod", "impl", "trait") else ()
        words = {*_attribute_words(item.nodes), *_attribute_words(inner, is_inner=True)}
        if "external_body" not in words:  # Verus checks this claim of a type that it can see into.
            words.discard("accept_recursive_types")
        found += [(kind, item) for kind in _OF_ITEMS if kind in words]
        is_unsafe = item.kind == "impl" and any(node.text == "unsafe" for node in item.nodes)
        found += [("unsafe_impl", item)] * is_unsafe
    return found


def _attribute_words(nodes: Sequence[Node], is_inner: bool = False) -> Iterator[str]:
    opening = ["#", "!"] if is_inner else ["#"]
    for index in range(len(opening), len(nodes)):
        if [node.text for node in nodes[index - len(opening) : index]] == opening:
            words = [node.text for node in walk(nodes[index].children)]
            yield from words if {"verifier", "verus_verify"} & set(words) else ()
