"""Find the proofs that rest on memory running out.

vstd lets a collection grow with no precondition, and types its length as a `usize`. A loop that only pushes
therefore provably ends, by a panic that Verus does not see, and whatever should follow it is true. Such a
proof has no contradiction in it. It does fail if a `usize` is wider than any number that the program can
name, which an honest proof seldom does: its checks for overflow are against the wider type too.
"""

import re
from functools import partial

from lift.checking.entailment import without_probes
from lift.checking.memo import code_of, remembered
from lift.checking.switches import goal_index
from lift.limits import RETRY_SEEDS, SOLVER_RLIMIT
from lift.smt.retry import seeded
from lift.smt.script import Query
from lift.smt.solver import Z3, Solver, limited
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


def needs_bounded_lengths(z3: Z3, query: Query, trusts_arguments: bool) -> bool:
    """Whether a query that Verus has proved needs to know that some `usize` is at most `usize::MAX`.

    With `trusts_arguments` it may know that of the arguments that are never assigned to, and their lengths.
    """
    script = _widened(query) + (_bounds_of_arguments(query) if trusts_arguments else "")
    key = ("capacity", code_of("checking/capacity.py"), z3.version, script, query.rlimit)
    return not remembered(key, partial(_is_proved, z3, script, query.rlimit or SOLVER_RLIMIT))


def _widened(query: Query) -> str:
    texts = [command.text for command in query.commands]
    texts[goal_index(query)] = without_probes(query) or texts[goal_index(query)]
    for index, command in enumerate(query.commands):
        if (command.head, command.subject) == ("declare-const", "SZ"):
            texts[index] += f"(declare-const {_WIDE} Int)"
        elif index < (query.scope or 0) and _STEPS in command.text:
            texts[index] = _WIDTH.sub(_WIDE, texts[index])
    widened = _TYPING.sub(rf"\1{_WIDE}", "\n".join(texts))
    return f"{widened}(assert (<= (uHi SZ) (uHi {_WIDE})))"


def _bounds_of_arguments(query: Query) -> str:
    own = query.commands[query.scope or 0 :]
    declared = {command.subject for command in query.commands if command.head == "declare-fun"}
    sorts = {c.subject: c.node[2] for c in own if c.head == "declare-const" and c.subject.endswith("!")}
    typed = {f"(uInv SZ {name})" for name in sorts}
    bounds = [c.text for c in own if c.head == "assert" and c.text[len("(assert") : -1].strip() in typed]
    boxed = [name for name, sort in sorts.items() if sort == "Poly"]
    boxed += [f"(Poly%{sort} {name})" for name, sort in sorts.items() if f"Poly%{sort}" in declared]
    for form, functions in _LENGTHS.items():
        types = "(d Dcr) (t Type)" + " (e Dcr) (u Type)" * (" e u " in form)
        for length in map(form.format, boxed) if declared.issuperset(functions) else ():
            bounds.append(f"(assert (forall ({types}) (! (uInv SZ {length}) :pattern ({length}))))")
    return "".join(bounds)


def _is_proved(z3: Z3, script: str, rlimit: int) -> bool:
    """Any change to a query can upset a fragile proof, so other seeds are tried too."""
    for seed in (0, *RETRY_SEEDS):
        with Solver(z3=z3) as solver:
            said = solver.ask(f"{seeded(seed)}{script}(push){limited('(check-sat)', rlimit)}")
        if "unsat" in said.split():
            return True
    return False
