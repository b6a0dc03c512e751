"""Find where a body that can grow a collection rests on the bound of a `usize`.

Its proof must hold for a wider `usize`, and so must the proofs of all that it calls. What cannot be proved
again that way must not be able to give the bound back.
"""

import re
from collections.abc import Container, Iterator

from lift.audit.calls import executed_by, is_unchecked, named_by, proved_elsewhere, reached, with_definitions
from lift.audit.case import Case
from lift.audit.contracts import contract_at
from lift.audit.totality import has_returned
from lift.checking.capacity import holds_with_wider_usize
from lift.checking.trust import Logged
from lift.verus.spans import LogSpan

#: The executable functions of vstd whose result is larger than their arguments, and their like in a contract.
_GROWS = re.compile(
    r"push|insert|append|extend|resize|concat|collect|from_(elem|iter)|entry|union|allocate|pptr"
)
_GROWN = re.compile(r"vstd::i?(seq|set|map)\S*::(push|insert|add|new|union)")
#: The parts of vstd whose contracts hold for a `usize` of any width.
_ANY_WIDTH = re.compile(r"(core|alloc|std)::(?!mem)|vstd::(std_specs|seq|slice|array|string|hash_|wrapping)")
_SIZE = re.compile(r"\b[UI]Size\b|ArchWordBits|len\b")
_WORD = re.compile(r"\b[UI]Size\b|ArchWordBits")
_BOUND = re.compile(r"IntegerTypeBound|IntRange\s+[UI]\s+(64|128)|Int\s+\d{10}|pow")


def bounded_at(case: Case, root: str, failed: Container[str]) -> Iterator[tuple[str, LogSpan | None, str]]:
    """Yield a function that `root` rests on, a place in it, and how it may bound a `usize` there."""
    if not any(_grows(case, case.logged[path]) for path in reached(case, [root]) if path in case.logged):
        return
    broadcast = [path for path, logged in case.logged.items() if logged.has("broadcast_forall")]
    own = [path for path in reached(case, [root, *broadcast]) if path in case.logged and path not in failed]
    proved = {unit.path for unit in case.units} - case.unproved
    for path in own:
        sst = (logged := case.logged[path]).sst
        for callee in [path, *named_by(case, logged)]:
            signature = None if callee in proved or _ANY_WIDTH.match(callee) else sst.signature(callee)
            text = with_definitions(sst.text(callee), sst) if signature and signature.mode != "spec" else ""
            if _SIZE.search(text) and _BOUND.search(text):
                yield path, None, f"by the contract of `{callee.rpartition('::')[2]}`"
        for span, claim in proved_elsewhere(case, logged):
            if _WORD.search(with_definitions(claim, sst)):
                yield path, span, "by `bit_vector` or `compute`"
    for unit in (unit for unit in case.units if unit.path in own and unit.prover != "bit_vector"):
        # Any other query could be handed a new length as an argument.
        is_given = unit.path == root and not (unit.prover or case.logged[root].has("is_recursive"))
        if not holds_with_wider_usize(case.prover.z3, unit.query, is_given):
            contract = contract_at(case, root) if is_given else None
            known = has_returned(contract, unit.query) if contract else ""
            if not (known and holds_with_wider_usize(case.prover.z3, unit.query, True, known)):
                yield unit.path, unit.span, "by its type alone"


def _grows(case: Case, logged: Logged) -> bool:
    is_trusted = logged.is_exec and is_unchecked(case, logged.path)
    if is_trusted and _GROWN.search(with_definitions(logged.text, logged.sst)):
        return True
    return any(callee not in case.logged and _GROWS.search(callee) for callee in executed_by(logged))
