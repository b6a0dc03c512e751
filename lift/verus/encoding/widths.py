"""How Verus bounds a `usize`, and a query in which that bound is out of the program's reach."""

import re

from lift.smt.script import Query, commands
from lift.verus.encoding.library import SEQ_LEN, SLICE_LEN, VEC_LEN, VIEW

_WIDTH = re.compile(r"\bSZ\b")
_TYPING = re.compile(r"(\(\s*u(?:Inv|Clip)\s+)SZ\b")
_WIDE = "wide%"
#: A `for` loop counts as far as the type goes, by axioms of this trait.
_STEPS = "vstd!std_specs.iter.StepSpec."
_LENGTHS = {
    f"({VEC_LEN} d t e u {{}})": (VEC_LEN,),
    f"({SLICE_LEN} d t {{}})": (SLICE_LEN,),
    f"({SEQ_LEN} d t ({VIEW} e u {{}}))": (SEQ_LEN, VIEW),
}


def with_wider_usize(query: Query, more: str = "") -> str:
    """The query's script, with `more` added, for a wider `usize` and the same MAX."""
    texts = [command.text for command in query.commands]
    for index, command in enumerate(query.commands):
        if (command.head, command.subject) == ("declare-const", "SZ"):
            texts[index] += f"(declare-const {_WIDE} Int)"
        elif index < (query.scope or 0) and _STEPS in command.text:
            texts[index] = _WIDTH.sub(_WIDE, texts[index])
    widened = _TYPING.sub(rf"\1{_WIDE}", "\n".join([*texts, more]))
    return f"{widened}(assert (<= (uHi SZ) (uHi {_WIDE})))"


def bounds_of_arguments(query: Query, more: str = "") -> str:
    """Assertions that the arguments which are never assigned to, and their lengths, fit the real `usize`."""
    own = [*query.commands[query.scope or 0 :], *commands(more, "")]
    declared = {command.subject for command in query.commands if command.head == "declare-fun"}
    sorts = {c.subject: c.node[2] for c in own if c.head == "declare-const" and c.subject.endswith("!")}
    typed = {f"(uInv SZ {name})" for name in sorts}
    bounds = [c.text for c in own if c.head == "assert" and c.text[len("(assert") : -1].strip() in typed]
    others = {f"(has_type (I {name}) USIZE)": name for name in sorts}
    bounds += [
        f"(assert (uInv SZ {name}))" for typing, name in others.items() if f"(assert {typing})" in more
    ]
    boxed = [name for name, sort in sorts.items() if sort == "Poly"]
    boxed += [f"(Poly%{sort} {name})" for name, sort in sorts.items() if f"Poly%{sort}" in declared]
    for form, functions in _LENGTHS.items():
        types = "(d Dcr) (t Type)" + " (e Dcr) (u Type)" * (" e u " in form)
        for length in map(form.format, boxed) if declared.issuperset(functions) else ():
            bounds.append(f"(assert (forall ({types}) (! (uInv SZ {length}) :pattern ({length}))))")
    return "".join(bounds)
