"""The inputs that a program itself gives a function, as its tests and its `main` write them out."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from lift.audit.evaluation.samples import Built, Sample, Samples
from lift.audit.experiments.shapes import Shape
from lift.verus.source import Node, Source
from lift.verus.source.tokens import at, find, levels, parameters_in

_NUMBER = re.compile(r"(-?(?:0[box][\da-fA-F_]+|[\d_]+))(?:[iu](?:\d+|size))?")
#: What may stand before a literal, and after it, and leave its value as it is.
_BEFORE = ("&", "mut", "vec", "!", "String", "Vec", "::", "from")
_AFTER = (".", "(", "to_string", "to_owned", "to_vec", "into", "clone", "as_slice", "as_str")
_LONGEST = 32

_Lets = Mapping[str, Sequence[Node]]


class _NoLiteral(Exception):
    pass


def written_inputs(source: Source, name: str, shapes: Sequence[Shape]) -> Iterator[Samples]:
    """Yield the arguments of each call of a name that has only literals, or variables that were given one."""
    for function in source.functions if name in source.text else ():
        if function.mode != "exec" or not function.body or name not in source[function.body]:
            continue
        runs = levels(source.nodes_between(function.body.start, function.body.end))
        for callee, group in (pair for nodes in runs for pair in pairwise(nodes)):
            if callee.text == name and group.text == "(":
                try:
                    yield _each(group, shapes, dict(_lets(runs, callee.start)))
                except _NoLiteral:
                    continue


def _lets(runs: Sequence[Sequence[Node]], end: int) -> Iterator[tuple[str, Sequence[Node]]]:
    for nodes in runs:
        for index in (n for n, node in enumerate(nodes) if node.text == "let" and node.start < end):
            value = nodes[find(nodes, index, "=", ">=", ">>=") + 1 : find(nodes, index, ";")]
            if value and value[-1].end < end:
                yield at(nodes, index + 1 + (at(nodes, index + 1).text == "mut")).text, value


def _each(group: Node, shapes: Sequence[Shape], lets: _Lets) -> Samples:
    items = list(parameters_in(group.children))
    if len(items) != len(shapes) or len(items) > _LONGEST:
        raise _NoLiteral
    return tuple(_read(nodes, shape, lets) for nodes, shape in zip(items, shapes, strict=True))


def _read(nodes: Sequence[Node], shape: Shape, lets: _Lets) -> Sample:
    if match := _NUMBER.fullmatch("".join(node.text for node in nodes)):
        return _fitting(
            int(match[1].replace("_", ""), 0 if match[1].lstrip("-0")[:1].isalpha() else 10), shape
        )
    first, *rest = [node for node in nodes if node.text not in _BEFORE] or nodes
    if any(node.text not in _AFTER for node in rest):
        raise _NoLiteral
    if first.text in lets:
        return _read(lets[first.text], shape, {key: own for key, own in lets.items() if key != first.text})
    if first.text in ("true", "false") and shape.kind.name == "bool":
        return first.text == "true"
    if first.kind in ("char", "string") and (text := re.fullmatch(r"""b?(['"])([^\\]*)\1""", first.text)):
        letters = tuple(_fitting(ord(letter), shape.element or shape) for letter in text[2][:_LONGEST])
        if (first.kind == "string") == bool(shape.element) and shape.length in (None, len(letters)):
            return letters if shape.element else letters[0]
    if first.text == "[" and shape.element:
        count = shape.length or len(list(parameters_in(first.children)))
        return _each(first, [shape.element] * count, lets)
    if first.text == "(" and "" in shape.variants:
        return Built("", _each(first, list(shape.variants[""].values()), lets))
    if first.text == "(" and first.children:
        return _read(first.children, shape, lets)
    raise _NoLiteral


def _fitting(number: int, shape: Shape) -> int:
    if not shape.holds(number):
        raise _NoLiteral
    return number
