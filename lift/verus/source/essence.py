"""The tokens of some code without what is only layout, so that two versions of it can be compared."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence

from lift.verus.source.model import Span
from lift.verus.source.statements import CLAUSE_KEYWORDS
from lift.verus.source.tokens import Node, at, find, skip_attributes

_LEVELS = (
    "= += -= *= /= %= |= &= ^= <<= >>= forall exists choose if match return",
    "&&& |||",
    ".. ..=",
    "<==>",
    "==> <==",
    "||",
    "&&",
    "== != < <= > >= =~= =~~= === !==",
    "|",
    "^",
    "&",
    "<< >>",
    "+ -",
    "* / %",
    "as",
    "!",
    ". @ ? [",
)
_BINDING = {word: level for level, words in enumerate(_LEVELS) for word in words.split()}
_ASSOCIATIVE = (_BINDING["&&"], _BINDING["||"])
_OPENERS = frozenset(["", ",", ";", "{", "=>", ":", "if", "while", "in", "match", "return", "implies"])
_OPENERS |= CLAUSE_KEYWORDS
_LIST_ENDS = CLAUSE_KEYWORDS | {"{", ",", ">", ">>"}


def significant(nodes: Sequence[Node]) -> list[Node]:
    """Leave out the commas and semicolons that a formatter may add or drop."""
    kept = []
    for index, node in enumerate(nodes):
        before = nodes[index - 1].text if index else ";"
        after = nodes[index + 1].text if index + 1 < len(nodes) else "{"
        spare_comma = node.text == "," and (after in _LIST_ENDS or before == "{")
        if not (spare_comma or (node.text == ";" and before in (";", "{"))):
            kept.append(node)
    return kept


def essence(
    nodes: Sequence[Node], without: Iterable[Span] = (), keeps: Callable[[Node], bool] = lambda _: False
) -> list[Node]:
    """Return tokens in a form that is the same for code that only looks different.

    Those that start in a span of `without` are left out, as is each attribute that `keeps` does not keep.
    """
    edges: list[int] = []
    for start, end in sorted(without):
        edges[-1:] = [max(edges[-1], end)] if edges and start <= edges[-1] else [*edges[-1:], start, end]
    return _plain(nodes, lambda node: bisect_right(edges, node.start) % 2 == 1, keeps)


def flattened(nodes: Sequence[Node]) -> list[Node]:
    """List tokens in order, each group followed by its contents and its closing bracket."""
    found = []
    for node in significant(nodes):
        found += [node, *flattened(node.children)]
        if node.kind == "group":
            found.append(Node("closer", {"(": ")", "[": "]", "{": "}"}[node.text], node.end - 1, node.end))
    return found


def _plain(
    nodes: Sequence[Node], is_gone: Callable[[Node], bool], keeps: Callable[[Node], bool], around: str = ""
) -> list[Node]:
    kept: list[Node] = []
    index = 0
    while index < len(nodes):
        after = skip_attributes(nodes, index)
        attributes = (node for node in nodes[index:after] if node.children and not is_gone(node))
        kept += map(as_path, filter(keeps, attributes))
        node, index = at(nodes, after), after + 1
        if not node.text or is_gone(node):
            continue
        node = node._replace(children=tuple(_plain(node.children, is_gone, keeps, node.text)))
        if node.text == ":" and [earlier.text for earlier in kept[-2:-1]] == ["in"]:
            kept.pop()  # `for x in name: xs` names the iterator for invariants.
        elif kept and (kept[-1].text, node.text) == ("as", "int"):
            kept.pop()  # In a specification every integer is an `int` already.
        elif kept and (kept[-1].text, node.text) == ("@", "["):
            kept[-1] = node
        elif node.text == "{" and not node.children and kept and kept[-1].text == "else":
            kept.pop()
        elif node.kind == "group" and not node.children and _is_idle(node, kept, at(nodes, index), around):
            continue
        elif node.text == "{" and kept and kept[-1].text == "else" and _is_one_if(node.children):
            kept += node.children
        else:
            kept.append(node)
    if around == "(":  # the commas beside an argument's braces are not spare
        kept = _unbracketed(kept)
    kept = _unbracketed(significant(_result_unnamed(_tail_unmatched(kept))))
    is_match = any(node.text == "=>" for node in kept)
    kept = [node for node in kept if not (is_match and node.text == ",")]
    return kept[:-1] if kept and kept[-1].text == ";" else kept


def as_path(attribute: Node) -> Node:
    """Return the brackets of an attribute with `verifier(x)` written as `verifier::x`."""
    name, group = at(attribute.children, 0), at(attribute.children, 1)
    if (name.text, group.text) != ("verifier", "("):
        return attribute
    separator = Node("punct", "::", group.start, group.start + 1)
    return attribute._replace(children=(name, separator, *group.children))


def _is_idle(empty: Node, before: Sequence[Node], after: Node, around: str) -> bool:
    """Tell whether empty brackets are a whole arm, or a block that stands alone. Either can hold a proof."""
    last = before[-1].text if before else ";" * (around == "{")
    return (empty.text, last) == ("{", ";") or ((empty.text, last) == ("(", "=>") and after.text in ("", ","))


def _is_one_if(nodes: Sequence[Node]) -> bool:
    """Tell whether some code is one `if` with its `else`s, which needs no braces after an `else`."""
    ends = [at(nodes, index + 1).text for index, node in enumerate(nodes) if node.text == "{"]
    return nodes[0].text == "if" and ends == [*["else"] * (len(ends) - 1), ""]


def _tail_unmatched(nodes: list[Node]) -> list[Node]:
    """`match e { r => r }` and `match e { () => {} }` are `e`, and let a proof follow it."""
    arm = [node.text for node in nodes[-1].children] if nodes else []
    start = max((index for index, node in enumerate(nodes) if node.text == "match"), default=None)
    is_identity = arm == ["(", "=>"] or (
        len(arm) == 3 and arm[1:] == ["=>", arm[0]] and arm[0].isidentifier()
    )
    return [*nodes[:start], *nodes[start + 1 : -1]] if is_identity and start is not None else nodes


def _result_unnamed(nodes: list[Node]) -> list[Node]:
    """`let r = e; r` is `e`. A proof about a result needs such a name."""
    body = nodes[:-1] if nodes and nodes[-1].text == ";" else nodes
    jump = body[-2:-1] if [node.text for node in body[-2:-1]] == ["return"] else []
    end = len(body) - 2 - len(jump)
    lets = (i for i in range(max(end, 0)) if (body[i].text, body[i + 1].text) == ("let", body[-1].text))
    start = max(lets, default=None)
    if start is None or find(body, start, ";") != end:
        return nodes
    return [*body[:start], *jump, *body[find(body, start, "=") + 1 : end]]


def _unbracketed(nodes: Sequence[Node]) -> list[Node]:
    """Drop the brackets that change nothing."""
    kept: list[Node] = []
    for index, node in enumerate(nodes):
        before, after = kept[-1].text if kept else "", at(nodes, index + 1).text
        is_lone = not any(inner.text in (",", ";") for inner in node.children)
        holds_one_value = before == "=>" or (is_lone and before in ("while", "if", "|"))
        is_operand = node.text == "(" or (node.text == "{" and before in ("&&", "||", "=", "return"))
        only_groups = is_operand and is_lone and _is_spare(kept, node.children, after)
        is_argument = is_lone and bool(node.children) and before in ("", ",") and after in ("", ",")
        if only_groups or (node.text == "{" and (holds_one_value or is_argument)):
            kept += node.children
        else:
            kept.append(node)
    return kept


def _is_spare(before: Sequence[Node], inside: Sequence[Node], after: str) -> bool:
    last = before[-1].text if before else ""
    if not inside or last == "[" or (last not in _OPENERS and last not in _BINDING):
        return False  # A unit, or the arguments of a call.
    left = -1 if last in _OPENERS else _binding(before, len(before) - 1)
    operators = (_binding(inside, index) for index, node in enumerate(inside) if node.text in _BINDING)
    loosest = min(operators, default=len(_LEVELS))
    right = _BINDING.get(after, -1) if after != "(" else len(_LEVELS)
    chains = loosest == _BINDING["=="]  # `(a < b) == c` is not `a < b == c`.
    fits_left = loosest > left or (loosest == left and (loosest in _ASSOCIATIVE or left == 0))
    return fits_left and (loosest > right or (loosest == right and not chains and loosest != _BINDING["==>"]))


def _binding(nodes: Sequence[Node], index: int) -> int:
    """Return how tightly an operator binds. It may be a sign, or the bar that ends a quantifier's head."""
    text, before = nodes[index].text, nodes[index - 1].text if index else ""
    if text == "|":
        opening = next((n for n in reversed(range(1, index)) if nodes[n].text == "|"), 0)
        return 0 if opening and nodes[opening - 1].text in ("forall", "exists", "choose") else _BINDING[text]
    is_sign = before in _OPENERS - {"{"} or _BINDING.get(before, len(_LEVELS)) < _BINDING["."]
    return _BINDING["!" if is_sign and text in ("-", "*", "&") else text]
