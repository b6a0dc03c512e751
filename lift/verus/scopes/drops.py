"""Whether the order in which a block drops things can be seen. Both tests err on the side of yes."""

from collections.abc import Sequence

from lift.verus.source import Node, Statement
from lift.verus.source.tokens import at
from lift.verus.sst import Sst
from lift.verus.types import VEC, Type

_ONLY_FREE_MEMORY = (
    VEC,
    "alloc::string::String",
    "alloc::alloc::Global",
    "Box",
    "tuple",
    "array",
    "slice",
    "str",
)
_NOTHING_TO_DROP = ("&", "&mut", "Ghost", "Tracked", "bool", "char", "f32", "f64", "real", "const", "fn")
_BORROWING = ("==", "!=", "<", "<=", ">", ">=", "match", "let", "+=", "-=")


def drops_quietly(type_: Type, sst: Sst | None, seen: tuple[str, ...] = ()) -> bool:
    """Whether dropping a value of a type surely runs no code of the program's, or of a library's."""
    if type_.is_integer or type_.name in _NOTHING_TO_DROP or type_.name.startswith("vstd::seq::"):
        return True
    parts = list(type_.args)
    if type_.name not in (*_ONLY_FREE_MEMORY, *seen):
        datatype = sst.datatype(type_.name) if sst else None
        if datatype is None or not datatype.is_plain:
            return False
        values = dict(zip(datatype.type_parameters, type_.args, strict=False))
        parts = [
            t.with_parameters(values) for variant in datatype.variants.values() for _, t in variant.fields
        ]
    return all(drops_quietly(part, sst, (*seen, type_.name)) for part in parts)


def may_make_temporaries(tail: Statement) -> bool:
    """Whether an expression may borrow, or look into, a value that it has just made."""
    return tail.kind not in ("while", "for", "loop", "proof", "assert", "assume") and borrows_temporary(
        tail.nodes
    )


def borrows_temporary(nodes: Sequence[Node]) -> bool:
    for index, node in enumerate(nodes):
        before, after = nodes[index - 1].text if index else "", at(nodes, index + 1)
        is_value = node.kind == "group" or (node.kind == "name" and not node.text.islower())
        is_place = node.text == "[" and index > 0 and nodes[index - 1].kind != "punct"
        is_used_in_place = after.text in (".", "[", "?") or any(
            n.text in ("&", "&&", *_BORROWING) for n in nodes
        )
        if (is_value and not is_place and (is_used_in_place or before == "!")) or borrows_temporary(
            node.children
        ):
            return True
    return False
