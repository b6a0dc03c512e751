"""The few symbols of Verus's encoding that the checker has to know."""

import re
from functools import lru_cache

from lift.smt.script import Command
from lift.smt.terms import Binder, Term

LABEL = "%%location_label%%"
GLOBAL_LABEL = "%%global_location_label%%"
SWITCH_LABEL, BREAK_LABEL = "%%switch_label%%", "%%break_label%%"
FUEL_ON = "fuel_bool"

#: The functions behind which Verus hides arithmetic from the solver, each with the operator that it hides.
HIDDEN = {"Add": "+", "Sub": "-", "Mul": "*", "EucDiv": "div", "EucMod": "mod"}
HIDDEN |= {"RAdd": "+", "RSub": "-", "RMul": "*", "RDiv": "/"}

_ACCESSOR = re.compile(r"((?!proj%)[^/<]+\./[^/]+/)([^/?]+)")
_CLOSURE_AXIOM = re.compile(r":pattern\s+\(\((?:%%apply%%\d+\s+\(?)?(%%(?:lambda|choose|array)%%\d+)")


@lru_cache(maxsize=65_536)
def selector_of(op: str) -> str | None:
    """The selector of a datatype, if `op` is the accessor through which Verus reads that field."""
    match = _ACCESSOR.fullmatch(op)
    return f"{match[1]}?{match[2]}" if match else None


def without_fuel(op: str) -> str | None:
    """A recursive function, if `op` is its twin that takes fuel as a last argument."""
    return op.replace("rec%", "", 1) if "rec%" in op and op.endswith(".?") else None


def is_switch(term: Term) -> bool:
    """Whether a formula says that an axiom has fuel, without which it does not hold."""
    return term.op == FUEL_ON


def is_prelude(qid: str) -> bool:
    return qid.startswith("prelude_")


def is_temporary(term: Term) -> bool:
    """Whether a term is one of the constants in which Verus keeps the parts of an expression."""
    return not term.args and term.op.startswith("tmp%")


def closure_defined(command: Command) -> str | None:
    """The closure, `choose` or array literal that a command is the axiom of."""
    match = _CLOSURE_AXIOM.search(command.text) if "%%" in command.text else None
    is_axiom = match and isinstance(command.term, Binder) and not command.term.qid
    return _CLOSURE_AXIOM.findall(command.text)[-1] if is_axiom else None
