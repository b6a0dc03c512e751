"""Require that what a task assumes means the same in an answer, and holds no more widely.

An answer could keep the text of an `assume`, and hide one of its variables or drop the `if` around it. So
each is asserted instead, in both programs, and the claims are compared.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from lift.checking.attempt import wording
from lift.checking.checked import Check, Checked, Name, name_of
from lift.checking.claims import GHOST
from lift.checking.drafts import Draft
from lift.checking.spelling import spelling
from lift.checking.trust import trusted
from lift.grading.pieces import Piece
from lift.grading.rejection import Rejection
from lift.tasks.stubs import Edit
from lift.verus.source import walk


def require_same_assumptions(found: Checked, truth: Checked, pieces: Sequence[Piece]) -> None:
    changed = [p for p in pieces if p.given and spelling(p.item.nodes) != spelling(p.given.nodes)]
    trust = trusted(found.run) if changed else []
    assumed = [(each.file, each.line) for each in trust if each.kind in ("assume", "admit")]
    for name in {name_of(p.truth, p.original) for p in changed if p.original} & found.functions.keys():
        own = found.functions[name]
        first, last = (own.source.position(node.end)[0] for node in (own.nodes[0], own.nodes[-1]))
        if not (count := sum(file == name[0] and first <= line <= last for file, line in assumed)):
            continue
        ours, given = list(_asserted(found, name)), set(map(wording, _asserted(truth, name)))
        # The value of a ghost variable from outside a loop does not show in a claim.
        is_same = all(wording(check) in given and GHOST not in repr(wording(check)) for check in ours)
        if len(ours) < count or not is_same:
            raise Rejection(f"it may change what `{name[1]}` assumes; keep its variables and conditions")


def _asserted(checked: Checked, name: Name) -> Iterator[Check]:
    """Yield an obligation for each `assume` and `admit` that a function has in so many words."""
    own, edits = checked.functions[name], list[Edit]()
    for word, group in pairwise(walk(own.nodes)):
        if word.text in ("assume", "admit") and group.text == "(":
            claim = own.source[group] if group.children else "(false)"
            edits.append((word.start, group.end, f"assert{claim}"))
    draft = Draft(checked.run.program, {}).edited({name[0]: edits})
    for check in Checked(draft.verdict).checks([name]):
        at = check.function.offsets(check.origin.span)
        if at and draft.given_offset(name[0], at.start) is None:
            yield check
