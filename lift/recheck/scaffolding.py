"""Match a lifted file, less its steps, with the original. Only what has to be around a step may be new."""

from collections.abc import Iterator, Sequence

from lift.chain.expressions import LEVELS, Level
from lift.recheck.statements import ITERATOR, STEP
from lift.verus.source import Node
from lift.verus.source.tokens import at, skip_angles

#: What opens a block that holds steps alone.
_OPENINGS = (["proof"], ["proof", "!"], ["proof_decl", "!"], ["verus", "!"])
_CHOICE = ["macro_rules", "!", "steps_of_expansion", "{", "steps_of_expansion", "!", "(", ";"]
_ARM = ["vstd", "::", "prelude", "::", "verus_proof_expr", "!", "{"]
_GHOST = ("assert", "assume", "proof", "reveal", "reveal_with_fuel")
#: How tightly a token holds on to an operand beside it.
_LEVELS = LEVELS | {"as": Level.CAST, "is": Level.COMPARE, "!": Level.PREFIX}
_LEVELS |= dict.fromkeys(["=", "..", "..=", "<==", "&&&", "|||", "+=", "-=", "*=", "/=", "%="], Level.OPEN)
_POSTFIX = (".", "?", "@", "->", "(", "[")


class Scaffolding:
    def __init__(self) -> None:
        #: The offset of the last token of the lifted file that was tried.
        self.reached = 0

    def fits(self, original: Sequence[Node], lifted: Sequence[Node]) -> bool:
        return len(original) in self._ends(original, 0, lifted)

    def _ends(self, original: Sequence[Node], start: int, lifted: Sequence[Node]) -> set[int]:
        """Each `end` for which some lifted nodes stand for `original[start:end]`."""
        ends = {0: {start}}
        while ends and (index := min(ends)) < len(lifted):
            self.reached = max(self.reached, lifted[index].start)
            for position in ends.pop(index):
                for after, end in self._moves(original, position, lifted, index):
                    ends.setdefault(after, set()).add(end)
        return ends.get(len(lifted), set())

    def _moves(
        self, original: Sequence[Node], start: int, lifted: Sequence[Node], index: int
    ) -> Iterator[tuple[int, int]]:
        """The ways to go on from a node of each file, as the index at which each then stands."""
        node, own = lifted[index], at(original, start)
        if (node.kind, node.text) == (own.kind, own.text) and self.fits(own.children, node.children):
            yield index + 1, start + 1
        if node.kind == ITERATOR or (node.text == ";" and _ends_tail(lifted, index)):
            yield index + 1, start
        if (after := _after_steps(lifted, index)) > index and _starts_statement(lifted, index):
            yield after, start
        for inner, after in _wrapped(lifted, index):
            yield from (
                (after, end) for end in self._ends(original, start, inner) if _is_whole(original, start, end)
            )


def _after_steps(nodes: Sequence[Node], index: int) -> int:
    """The index after a step, or after a block that holds steps alone. The same index if neither is there."""
    if at(nodes, index).kind == STEP:
        return index + 1
    if _chooses_steps(nodes[index : index + len(_CHOICE)]):
        return index + len(_CHOICE)
    for opening in _OPENINGS:
        if nodes[index].text == opening[0]:
            block = at(nodes, end := index + len(opening))
            if [n.text for n in nodes[index : end + 1]] == [*opening, "{"] and _are_steps(block.children):
                return end + 1
    return index


def _chooses_steps(nodes: Sequence[Node]) -> bool:
    """Whether they define and call the macro that gives each expansion of another its own steps."""
    if [node.text for node in nodes] != _CHOICE:
        return False
    rules = nodes[3].children
    bodies = [body.children for body in rules[2::4]]
    patterns = [[node.text for node in pattern.children] for pattern in rules[::4]]
    return (
        [node.kind for node in nodes[6].children] == ["punct", "name"]
        and nodes[6].children[0].text == "$"
        and patterns[-1:] == [["$", "any_other", ":", "tt"]]
        and all(len(pattern) == 1 and pattern[0].isidentifier() for pattern in patterns[:-1])
        and [node.text for node in rules] == ["(", "=>", "{", ";"] * len(bodies)
        and [[node.text for node in body] for body in bodies] == [*[_ARM] * len(bodies[1:]), []]
        and all([node.text for node in body[-1].children] == ["{"] for body in bodies[:-1])
        and all(_are_steps(body[-1].children[0].children) for body in bodies[:-1])
    )


def _are_steps(nodes: Sequence[Node]) -> bool:
    """Whether there is a step, and nothing else."""
    index = 0
    while index < len(nodes) and (after := _after_steps(nodes, index)) > index:
        index = after
    return 0 < index == len(nodes)


def _starts_statement(nodes: Sequence[Node], index: int) -> bool:
    """After an attribute, for one, a step would take it away from the statement that it is for."""
    before = [node.text for node in nodes[max(index - 3, 0) : index]]
    is_after_fragment = "$" in before[-2:-1] or before[:2] == ["$", "("]
    return not before or before[-1] in (";", "{", "") or before == ["#", "!", "["] or is_after_fragment


def _ends_tail(nodes: Sequence[Node], index: int) -> bool:
    """Whether a `;` ends a block's last statement: one that only steps follow, or that is ghost code."""
    if index + 1 < len(nodes):
        return bool(_after_steps(nodes, index + 1) > index + 1 and _are_steps(nodes[index + 1 :]))
    start = max((n + 1 for n in range(index) if nodes[n].text == ";"), default=0)
    return any(node.text in _GHOST for node in nodes[start:index])


def _wrapped(nodes: Sequence[Node], index: int) -> Iterator[tuple[Sequence[Node], int]]:
    """The expression in what makes room for steps at an index, and the index after that."""
    node = nodes[index]
    if node.text == "{" and (inner := node.children):
        has_steps = any(_after_steps(inner, n) > n for n in range(len(inner)))
        if has_steps or (inner[-1].text == ";" and inner[0].text in _GHOST):
            yield inner, index + 1
    elif node.text == "let":
        # let [tracked] name = value; steps name
        name = index + 1 + (at(nodes, index + 1).text == "tracked")
        end = next((n for n in range(index, len(nodes)) if nodes[n].text == ";"), len(nodes))
        is_given_back = at(nodes, name + 1).text == "=" and _is_name(nodes[name], nodes[-1])
        if is_given_back and _are_steps(nodes[end + 1 : -1]):
            yield nodes[name + 2 : end], len(nodes)
    elif node.text == "match":
        # match value { name => { steps name } }
        end = next((n for n in range(index, len(nodes)) if nodes[n].text == "{"), len(nodes))
        if _only_runs_steps(at(nodes, end).children):
            value = nodes[index + 1 : end]
            yield value, end + 1
            if [part.text for part in value] == ["("]:
                yield value[0].children, end + 1


def _only_runs_steps(arm: Sequence[Node]) -> bool:
    """Whether the arms of a `match` are one, which gives back what it matches after some steps."""
    if [node.text for node in arm[1:]] != ["=>", "{"] or not (body := arm[2].children):
        return False
    if arm[0].text == "(" and not arm[0].children:
        return _are_steps(body)
    return _is_name(arm[0], body[-1]) and _are_steps(body[:-1])


def _is_name(declared: Node, used: Node) -> bool:
    return declared.kind == "name" and declared.text == used.text


def _is_whole(nodes: Sequence[Node], start: int, end: int) -> bool:
    """Whether `nodes[start:end]` is one expression, so that brackets around it change no meaning."""
    loosest, index = Level.ATOM, start
    while index < end:
        if nodes[index].text == ";":
            return False
        is_prefix = index == start and nodes[index].kind == "punct" and nodes[index].text != "|"
        loosest = min(loosest, Level.PREFIX if is_prefix else _LEVELS.get(nodes[index].text, Level.ATOM))
        has_types = nodes[index].text == "::" and at(nodes, index + 1).text == "<"
        index = skip_angles(nodes, index + 1) if has_types else index + 1
    before, after = nodes[start - 1].text if start else "", at(nodes, end).text
    if before in ("|", "||") and _opens_closure(nodes, start - 1):
        before = ""
    # `a - { b - c }` is not `a - b - c`, though it makes no difference with `&&` or `||`.
    left = _LEVELS.get(before)
    holds_left = left is not None and (
        left > loosest or (left == loosest and before not in ("&&", "||", "==>", "="))
    )
    right = Level.ATOM if after in _POSTFIX else _LEVELS.get(after, Level.OPEN)
    return start < end and not holds_left and right <= loosest


def _opens_closure(nodes: Sequence[Node], bar: int) -> bool:
    """Whether a bar ends the parameters of a closure or a quantifier, and is no operator."""
    first = (
        bar if nodes[bar].text == "||" else max((n for n in range(bar) if nodes[n].text == "|"), default=-1)
    )
    before = nodes[first - 1] if first > 0 else None
    return first >= 0 and (
        before is None or before.kind == "punct" or before.text in ("move", "forall", "exists", "choose")
    )
