"""Keep an answer away from the parts of Verus and vstd that are known to be unsound.

`falsehood` finds a proof of `false`. But a flaw can also prove `goal || false`, which is no contradiction,
so the known ones are closed here and in `provers` as well.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from lift.checking.assess import Assessment
from lift.checking.fragments import Fragment, fragment
from lift.grading.fills import Fill
from lift.grading.rejection import Rejection
from lift.verus.encoding.library import misnumbers_less
from lift.verus.source import walk

_WRONG_SPECIFICATIONS = frozenset({"new_assuming_finite", "end_bound", "shl", "shr"})
_SKIP_PRECONDITIONS = frozenset({"then", "all", "any", "find", "position"})


def reject_flaws(fill: Fill) -> None:
    """What the hole's reference does is the task's own choice."""
    own = set(_flaws(fragment(fill.hole.kind, fill.hole.reference)))
    for flaw in _flaws(fragment(fill.hole.kind, fill.text)):
        if flaw not in own:
            raise Rejection(f"{flaw}, so an answer may not use it (line {fill.line})")


def reject_wrong_casts(found: Assessment, reference: Assessment) -> None:
    """Only the queries tell the type of what is cast."""
    if _casts_less(found) and not _casts_less(reference):
        raise Rejection(
            "Verus gives `Ordering::Less` a wrong number, so an answer may not cast an `Ordering`"
        )


def _casts_less(found: Assessment) -> bool:
    return any(misnumbers_less(log.smt) for log in found.verdict.run.logs)


def _flaws(code: Fragment) -> Iterator[str]:
    pairs = pairwise(walk(code.source.tokens))
    used = {node.text.removeprefix("r#") for before, node in pairs if before.text in (".", "::")}
    yield from (f"vstd specifies `{name}` wrongly" for name in sorted(used & _WRONG_SPECIFICATIONS))
    for block in code.function.body.walk() if code.function and code.function.body else ():
        if block.role == "closure" and any(clause.keyword == "requires" for clause in block.clauses):
            for name in sorted(used & _SKIP_PRECONDITIONS):
                yield f"vstd does not check the `requires` of a closure that `{name}` calls"
        if block.role == "loop" and block.condition and re.search(r"\bbreak\b", code.source[block.condition]):
            yield "Verus overlooks a `break` in the condition of a loop"
