"""Which declaration a variable's name refers to at a point of a function."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from lift.verus.source.model import Block, Function, Source, Statement
from lift.verus.source.statements import name_in
from lift.verus.source.tokens import Node, at, find, parameters_in, skip_attributes, walk

PARAMETER = -1
"""Stands for the position of a parameter's declaration."""

_NOT_NAMES = frozenset(["mut", "ref", "tracked", "ghost", "box", "_", "true", "false"])
_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")


def pattern_names(nodes: Sequence[Node]) -> Iterator[str]:
    """The variables of a pattern. In `P { x: a, y }` they are `a` and `y`."""
    for index, node in enumerate(nodes):
        if node.kind == "group" and (index == 0 or nodes[index - 1].text != "#"):
            yield from pattern_names(node.children)
        elif node.kind == "name" and node.text not in _NOT_NAMES:
            is_path = at(nodes, index + 1).text in ("::", "(", "{", "!") or (
                index and nodes[index - 1].text in ("::", "$")  # a macro cannot write its caller's name
            )
            if not is_path and at(nodes, index + 1).text != ":":
                yield node.text


def _parameter_names(nodes: Sequence[Node]) -> Iterator[str]:
    for parameter in parameters_in(nodes):
        yield from pattern_names(parameter[: find(parameter, 0, ":")])


@lru_cache(maxsize=256)
def parameters(source: Source, function: Function) -> frozenset[str]:
    return frozenset(_parameter_names(source.nodes_between(*function.params)[0].children))


def unwrapped_parameters(source: Source, function: Function) -> set[str]:
    """Those written as `Tracked(x): Tracked<T>`, where the name is for the `T`."""
    listed = parameters_in(source.nodes_between(*function.params)[0].children)
    patterns = (nodes[: find(nodes, 0, ":")] for nodes in listed)
    return {name for nodes in patterns if at(nodes, 1).text == "(" for name in pattern_names(nodes)}


@lru_cache(maxsize=4096)
def _declared_by(statement: Statement) -> frozenset[str]:
    if statement.kind not in ("let", "ghost_let"):
        return frozenset()
    nodes, first = statement.nodes, find(statement.nodes, 0, "let") + 1
    return frozenset(pattern_names(nodes[first : find(nodes, first, ":", "=", ";")]))


@lru_cache(maxsize=4096)
def _bound_by(source: Source, block: Block) -> frozenset[str]:
    """The variables that the head of a block gives it."""
    head = source.nodes_between(block.head, block.start)
    if block.role == "arm":
        return frozenset(pattern_names(head[skip_attributes(head, 0) : find(head, 0, "if", "=>")]))
    if block.role == "closure" or (block.role == "by" and at(head, 1).text == "forall"):
        first = find(head, 0, "|", "||") + 1
        return frozenset(
            _parameter_names(head[first : find(head, first, "|")] if head[first - 1].text == "|" else ())
        )
    if block.role == "macro":  # `assert_maps_equal!(a, b, key: K => { … })`
        given = source.nodes_between(block.head + 1, block.start)
        triples = zip(given, given[1:], given[2:], strict=False)
        return frozenset(name.text for a, name, b in triples if a.text == "," and b.text in (":", "=>"))
    if block.role == "opened":  # `update prev -> next; ghost g => { … }`
        return frozenset(node.text for node in head if node.kind == "name") - {"update", "returning", "ghost"}
    if block.role not in ("then", "loop") or block.condition is None:
        return frozenset()
    condition, names = source.nodes_between(*block.condition), list[str]()
    if at(head, 0).text == "for":  # `for x in ghost_name: xs` declares both
        split = find(condition, 0, "in")
        named = condition[split + 1 : split + 2] if at(condition, split + 2).text == ":" else ()
        in_attribute = filter(None, [block.spec and name_in(block.spec)])
        return frozenset([*pattern_names(condition[:split]), *pattern_names(named), *in_attribute])
    for index, node in enumerate(condition):
        if node.text in ("let", "matches"):
            names += pattern_names(condition[index + 1 : find(condition, index, "=", "&&", "==>")])
    return frozenset(names)


@lru_cache(maxsize=4096)
def _in_scope_of(block: Block) -> tuple[Statement, ...]:
    """Its statements, each followed by those that it holds if it is a `proof_decl!`."""
    return tuple(
        found
        for statement in block.statements
        for found in (
            statement,
            *(s for inner in statement.blocks if inner.declares for s in inner.statements),
        )
    )


def declaration(source: Source, name: str, offset: int, *, declaring: bool = False) -> int | None:
    """Where the `let` or the pattern starts that a name means at an offset, or `PARAMETER`.

    With `declaring`, the offset is itself somewhere in the declaration.
    """
    for block, statement in source.trail(offset)[::-1]:
        if declaring and statement:
            if name in _declared_by(statement):
                return statement.start
            binding = [inner for inner in statement.blocks if name in _bound_by(source, inner)]
            for inner in binding[::-1]:
                if inner.head <= offset < inner.start:
                    return inner.head
            # A pattern's variables may be assigned under the span of the whole `match`, `if` or `assert`.
            if len(binding) == 1 and not binding[0].start < offset < binding[0].end:
                return binding[0].head
        for earlier in reversed(_in_scope_of(block)):
            if earlier.end <= offset and name in _declared_by(earlier):
                return earlier.start
        if name in _bound_by(source, block):
            return block.head
    function = source.function_at(offset)
    return PARAMETER if function and name in parameters(source, function) else None


def may_be_uninferred(source: Source, name: str, offset: int) -> bool:
    """Whether a variable such as `let n = 0;` may still be of no particular integer type at an offset.

    Rust infers in order, so the type is known once a condition has compared the variable with a typed value.
    """
    position = declaration(source, name, offset)
    if position is None or position == PARAMETER:
        return False
    block, statement = source.trail(position)[-1]
    if statement is None or statement.kind not in ("let", "ghost_let", "for"):
        return False
    nodes = statement.nodes[: -1 if statement.body is None else None]
    if statement.body and statement.condition:
        nodes = tuple(source.nodes_between(*statement.condition))
    split = find(nodes, 0, "=", "in")
    if find(nodes, 0, ":") < split or not _is_untyped(source, nodes[split + 1 :], position):
        return False
    for inner in block.walk():
        if inner.condition and position <= inner.head and inner.condition.end < offset and inner.role != "by":
            tested = source.nodes_between(*inner.condition)
            tested = list(tested[0].children) if len(tested) == 1 and tested[0].children else tested
            split = find(tested, 0, *_COMPARISONS)
            sides = tested[:split], tested[split + 1 : find(tested, split, "&&", "||")]
            for mine, other in (sides, sides[::-1]):
                is_typed = other and not _is_untyped(source, other, position)
                if not inner.ghost and [node.text for node in mine] == [name] and is_typed:
                    return False
    return True


def _is_untyped(source: Source, value: Sequence[Node], offset: int) -> bool:
    """Whether an expression is made only of bare numerals and of variables that may be uninferred."""
    kept, index = list[Node](), 0
    while index < len(value):  # the condition of an `if` has no say in its type
        index = find(value, index, "{") if value[index].text in ("if", "match") else index
        kept += value[index : index + 1]
        index += 1
    for node in walk(kept):
        if node.kind == "number" and not node.text.replace("_", "").removeprefix("0x").isdecimal():
            return False
        if (
            node.kind == "name"
            and node.text not in ("else", "_")
            and not may_be_uninferred(source, node.text, offset)
        ):
            return False
    return True
