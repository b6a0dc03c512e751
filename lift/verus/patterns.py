"""The Rust types of the variables that patterns bind.

Matched against a reference, `Some(x)` makes `x` a reference. The SST declares it as the value, and has the
true type only where `x` is used.
"""

from collections.abc import Iterator

from lift.smt.sexpr import Sexpr
from lift.verus.sst import fields, statements_in
from lift.verus.types import Type, sst_type


def typed_declarations(check: dict[str, Sexpr]) -> list[tuple[dict[str, Sexpr], Type | None]]:
    """The locals of a function, each with its type. None if nothing tells whether that is a reference."""
    doubtful = dict[str, Type | None].fromkeys(_read_through_references(check["body"]))
    todo = [check["body"]] if doubtful else []
    while todo:
        match node := todo.pop():
            case ["@@", _, ["Exp", "Var", name], type_]:
                if doubtful.get(str(name), True) is None:
                    doubtful[str(name)] = sst_type(type_)
            case list():
                todo += (part for part in node if isinstance(part, list))
    found = list[tuple[dict[str, Sexpr], Type | None]]()
    for local in map(fields, check["local_decls"]):
        declared = sst_type(local["typ"])
        used = doubtful.get(str(local["ident"]), declared)
        found.append((local, used if used in (None, Type("&", (declared,))) else declared))
    return found


def _read_through_references(body: Sexpr) -> Iterator[str]:
    """The variables that start as a field of something behind a shared reference."""
    todo = [body]
    while todo:
        statement = todo.pop()
        todo += statements_in(statement)
        if statement[2][1] == "Assign":
            target, value = (fields(statement[2])[side] for side in ("lhs", "rhs"))
            place = fields(target)["dest"][2]
            if place[1] == "VarLoc" and fields(target)["is_init"] == "true" and _is_borrowed_field(value):
                yield str(place[2])


def _is_borrowed_field(value: Sexpr) -> bool:
    while value[2][1] == "UnaryOpr" and value[2][2][1] in ("Field", "Box", "Unbox"):
        is_field, value = value[2][2][1] == "Field", value[2][3]
        if is_field and sst_type(value[3]).name == "&":
            return True
    return False
