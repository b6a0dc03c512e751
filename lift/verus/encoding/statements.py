"""Statements of the AIR log that only keep the encoding in order."""

from lift.smt.sexpr import Sexpr


def typed_variable(formula: Sexpr) -> Sexpr | None:
    """The variable of which a formula says that it has its type."""
    match formula:
        case ["has_type", [_, str(name)] | str(name), _] | ["uInv" | "iInv", _, str(name)]:
            return name
        case ["<=", "0", str(name)] | ["charInv", str(name)]:
            return name
    return None


def is_bookkeeping(formula: Sexpr) -> bool:
    """Whether a formula gives a type, or says what a borrow holds when it starts or when it ends."""
    match formula:
        case ["has_resolved", *_] | ["=", ["mut_ref_current%", _] | [_, ["mut_ref_current%", _]], _]:
            return True
    return typed_variable(formula) is not None and formula[0] != "<="


def keeps_part(formula: Sexpr) -> bool:
    """Whether a formula says that a loop leaves alone a field, or what a `&mut` will finally hold."""
    match formula:
        case ["=", before, after]:
            while isinstance(before, list) and isinstance(after, list) and before[0] == after[0] != "old":
                before, after = before[-1], after[-1]
            return isinstance(before, list) and before[0] == "old" and before[-1] == after
    return False


def gives_value_to(statement: Sexpr, name: str) -> bool:
    """Whether a statement sets a variable that has this name in the SST."""
    return str(assigned_variable(statement, "assignment")).startswith(name)


def is_forgetting(statement: Sexpr, previous: Sexpr) -> bool:
    """Whether a statement forgets a variable's value, or types the variable that the one before forgot."""
    match previous, statement:
        case _, ["havoc", _]:
            return True
        case ["havoc", variable], [
            "assume",
            ["has_type", [_, typed] | typed, _] | ["uInv" | "iInv", _, typed],
        ]:
            return bool(typed == variable)
    return False


def assigned_variable(statement: Sexpr, kind: str) -> Sexpr | None:
    """The variable that a statement gives a value or a type. `kind` is that of its `Origin`."""
    match statement:
        case ["assign", variable, _]:
            return variable
        case ["assume", [_, *_, result]] if kind == "call":
            return result
        case ["assume", ["=" | "has_type", variable, _]] if kind in ("assignment", "assume"):
            return variable
    return None


def closes_invariant(message: str) -> bool:
    """Whether an error's message is that of the check at the end of a block that has opened an invariant."""
    return "invariant holds at end of block" in message
