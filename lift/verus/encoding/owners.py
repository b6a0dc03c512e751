"""The axioms of a log that belong to one function: its definition, or its broadcast claim."""

import re

from lift.kernel.symbols import FUEL_ON
from lift.smt.script import Command
from lift.smt.terms import Binder, Term, app
from lift.verus.encoding.quantifiers import defined_by
from lift.verus.encoding.symbols import rust_path

_DEFINES = re.compile(r":pattern\s+\(\((\S+\.\?)\s[^:]*:qid\s+internal_\S*(?<!_pre_post)_definition\s")
_GUARDED = re.compile(r"\(assert\s+\(=>\s+\(fuel_bool\s+fuel%(\S+\.)\s*\)")


def defined_symbol(command: Command) -> str | None:
    """The spec function that a command may define, told without parsing it."""
    found = _DEFINES.findall(command.text) if command.head == "assert" else ()
    return found[-1] if found else None


def definition_in(command: Command) -> tuple[Binder, Term, Term] | None:
    """The quantifier of a definition, the call that it defines, and the body."""
    term = command.term.args[1] if command.term.op == "=>" else command.term
    if not isinstance(term, Binder) or (call := defined_by(term)) is None:
        return None
    equation = term.body
    while equation.op == "=>":
        equation = equation.args[1]
    return term, call, equation.args[1]


def is_recursion(symbol: str) -> bool:
    """Whether it is the twin that has the body of a recursive spec function, and takes fuel."""
    return "rec%" in symbol


def revealed(symbol: str, is_recursive: bool, fuel: int) -> list[Term]:
    """What `reveal_with_fuel` assumes."""
    name, amount = symbol.removesuffix("?"), app("zero")
    for _ in range(fuel - 1):
        amount = app("succ", amount)
    return [app(FUEL_ON, app(f"fuel%{name}")), *[app("=", app(f"fuel_nat%{name}"), amount)] * is_recursive]


def broadcast_by(command: Command) -> str | None:
    """The path of the broadcast lemma whose claim a command states.

    The claim's closures are declared between its heading and itself.
    """
    heading = next((said for said in command.comments if said.startswith("Broadcast ")), None)
    if match := _GUARDED.match(command.text):
        is_claim = heading or ("(forall" in command.text and not defined_symbol(command))
        return rust_path(match[1]) if is_claim else None
    return heading.split()[1] if heading and command.head == "assert" else None
