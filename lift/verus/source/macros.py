"""The repetitions and the variables of a `macro_rules!`, and what its calls give those."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from lift.verus.source.model import Function, Source, Span
from lift.verus.source.tokens import Node, at, find, levels, skip_angles, skip_type

Nodes = Sequence[Node]
#: Each variable that a pattern has met, with its kind of fragment and the tokens that it took.
_Taken = list[tuple[str, str, Nodes]]

_REPEATS = ("*", "+", "?")


class Variable(NamedTuple):
    #: "ty", "expr", "ident", ...
    fragment: str
    #: The tokens that it is given, in the order of the calls.
    values: list[Nodes]


def variables_of(function: Function, source: Source, callers: Iterable[Source]) -> dict[str, Variable]:
    """Return those that a function of a macro can write, by their names with the `$`."""
    macros = (item for item in source.items if item.kind == "macro_rules")
    if (macro := next((m for m in macros if m.start <= function.start < m.end), None)) is None:
        return {}
    rules = next((node.children for node in macro.nodes[::-1] if node.children), ())
    triples = zip(rules, rules[1:], rules[2:], strict=False)
    pairs = [(pattern, body) for pattern, arrow, body in triples if arrow.text == "=>"]
    found = defaultdict[tuple[str, str], list[Nodes]](list)
    for arguments in _calls(macro.name, callers):
        matches = ((taken, body) for pattern, body in pairs if (taken := _whole(pattern.children, arguments)))
        taken, body = next(matches, ([], None))
        usable = (
            set(_usable(body.children, function)) if body and body.start < function.start < body.end else ()
        )
        for name, fragment, value in taken:
            found[name, fragment] += [value] * (name in usable)
    return {f"${name}": Variable(fragment, values) for (name, fragment), values in found.items() if values}


def repetitions(source: Source, function: Function | None) -> list[Span]:
    """Return each `$(...)*` in the body of a function, if a macro writes that."""
    if function is None or function.body is None or function not in source.templates:
        return []
    nodes = source.nodes_between(function.body.start, function.body.end)
    pairs = (pair for own in levels(nodes) for pair in pairwise(own))
    return [Span(sign.start, group.end) for sign, group in pairs if (sign.text, group.text) == ("$", "(")]


def start_of_rounds(spans: Iterable[Span], offset: int) -> int:
    """Return where the outermost of some repetitions around an offset starts, or else the offset."""
    return min((span.start for span in spans if span.start < offset < span.end), default=offset)


def _calls(name: str, sources: Iterable[Source]) -> Iterator[Nodes]:
    for nodes in (nodes for source in sources for nodes in levels(source.tokens)):
        for first, mark, group in zip(nodes, nodes[1:], nodes[2:], strict=False):
            if (first.text, mark.text, group.kind) == (name, "!", "group"):
                yield group.children


def _usable(nodes: Nodes, function: Function) -> Iterator[str]:
    """Yield the variables that stand in no repetition but those around a function."""
    for index, node in enumerate(nodes):
        is_marked = index > 0 and nodes[index - 1].text == "$"
        if is_marked and node.kind == "name":
            yield node.text
        elif not is_marked or node.start < function.start < node.end:
            yield from _usable(node.children, function)


def _whole(pattern: Nodes, nodes: Nodes) -> _Taken | None:
    taken: _Taken = []
    return taken if _match(pattern, nodes, 0, "", taken) == len(nodes) else None


def _match(pattern: Nodes, nodes: Nodes, index: int, stop: str, taken: _Taken) -> int | None:
    """Return the index after what a pattern takes. `stop` is the token that follows the pattern."""
    place = 0
    while place < len(pattern):
        first, second = pattern[place], at(pattern, place + 1)
        if first.text == "$" and second.kind == "group":
            has_separator = at(pattern, place + 2).text not in _REPEATS
            separator, place = at(pattern, place + 2).text * has_separator, place + 3 + has_separator
            while index < len(nodes):
                own: _Taken = []
                after = _match(second.children, nodes, index, separator or at(pattern, place).text, own)
                if after is None or after == index:
                    break
                taken += own
                index = after + (has_separator and at(nodes, after).text == separator)
        elif first.text == "$":
            fragment, place = at(pattern, place + 3).text, place + 4
            if (end := _end(fragment, nodes, index, at(pattern, place).text or stop)) > len(nodes):
                return None
            taken.append((second.text, fragment, nodes[index:end]))
            index = end
        else:
            inner = _whole(first.children, at(nodes, index).children)
            if at(nodes, index).text != first.text or inner is None:
                return None
            taken += inner
            place, index = place + 1, index + 1
    return index


def _end(fragment: str, nodes: Nodes, index: int, stop: str) -> int:
    """Return the index after the fragment that starts at an index."""
    if fragment in ("ty", "path") and stop not in ("", "$"):
        return max(skip_type(nodes, index, [stop, ",", ";"]), index + 1)
    if fragment in ("ty", "path"):
        while at(nodes, index).text in ("&", "mut") or at(nodes, index + 1).text == "::":
            index += 1 + (at(nodes, index + 1).text == "::")
        return skip_angles(nodes, index + 1) if at(nodes, index + 1).text == "<" else index + 1
    if fragment == "vis":
        return index + (at(nodes, index).text == "pub") * (1 + (at(nodes, index + 1).text == "("))
    if fragment in ("expr", "pat", "stmt", "meta"):
        return max(find(nodes, index, ",", ";", "=>"), index + 1)
    return index + 1 + (fragment == "literal" and at(nodes, index).text == "-")
