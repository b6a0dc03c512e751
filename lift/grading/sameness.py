"""Require that an answer, with its ghost code erased, is the task: the same code, contracts and trust."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise

from lift.checking.checked import loops_in
from lift.checking.spelling import spelling_of
from lift.grading.pieces import Piece
from lift.grading.refusals import is_proof_attribute, refusals
from lift.grading.rejection import Rejection
from lift.verus.programs import Program
from lift.verus.source import Block, Function, Item, Node, Source, Span, walk
from lift.verus.source.essence import essence, flattened
from lift.verus.source.ghosts import ghost_spans, type_annotations
from lift.verus.source.imports import Import, imports

#: An answer may drop these, as it is then checked more. `refusals` keeps it from adding them.
_LENIENT = frozenset({"exec_allows_no_decreases_clause", "assume_termination"})


def accepted(versions: Sequence[Piece], truth: Program) -> Piece:
    """Return the last version of an item that changes only what it may. A later one is taken for a sketch."""
    sound = [piece for piece in versions if not any(_problems(piece, truth))]
    if sound:
        return next((piece for piece in reversed(sound) if not piece.is_blank), sound[-1])
    (offset, problem), text = next(_problems(versions[-1], truth)), versions[-1].text
    line = text.line_at(offset) or text.line_at(versions[-1].item.start)
    raise Rejection(problem + f" (line {line})" * bool(line))


def changes_annotations(piece: Piece) -> bool:
    """Tell whether it gives an executable `let` a type otherwise than the task does."""
    ours, theirs = (
        [spelling_of(source[span]) for span in type_annotations(f.body)] if f and f.body else []
        for source, f in ((piece.text.source, piece.function), (piece.truth, piece.original))
    )
    return ours != theirs and any(ours + theirs)


def has_new_code(piece: Piece) -> bool:
    """Tell whether it fills a body's hole with other executable code than the reference's."""
    is_body = piece.is_used and any(hole.kind == "body" for hole in piece.holes)
    return is_body and (any(_changes(piece, False)) or changes_annotations(piece))


def _problems(piece: Piece, truth: Program) -> Iterator[tuple[int, str]]:
    ours, theirs, source = piece.function, piece.original, piece.text.source
    if piece.is_used:
        holes = [range(hole.reference_start, hole.reference_end) for hole in piece.holes]
        refused = refusals(piece.item.nodes, piece.given.nodes if piece.given else (), truth, holes)
        yield from ((node.start, problem) for node, problem in refused)
    if piece.given is None:
        if ours and ours.body is None:
            yield ours.start, f"the new function `{ours.name}` has no body"
        for name in (each.name for each in imports(piece.item) if _takes_over(each, piece.truth, truth)):
            yield piece.item.start, f"the task already uses the name `{name}`; write its path instead"
    elif any(hole.kind == "lemma" and not hole.keeps_contract for hole in piece.holes):
        if ours is None or ours.mode != "proof":
            yield piece.item.start, f"`{piece.item.name}` must stay a `proof fn`"
    elif piece.item.kind != "use":
        yield from _changes(piece, piece.is_blank or any(hole.kind == "body" for hole in piece.holes))
    if ours and ours.body and piece.is_used:
        known = {f.name for f in piece.truth.functions if theirs and theirs.start <= f.start < theirs.end}
        for inner in (f for f in source.functions if ours.start < f.start < ours.end):
            if inner.mode == "exec" and inner.name not in known:
                yield inner.start, f"an answer may add only ghost functions, not `fn {inner.name}`"
        if theirs and theirs.mode == "exec":
            yield from _endless_loops(piece, ours.body, loops_in(theirs.body))


def _takes_over(new: Import, source: Source, truth: Program) -> bool:
    """Tell whether an import may give a constant of the task another value. `compare` sees only calls."""
    if not (new.name.isupper() and any(node.text == new.name for node in walk(source.tokens))):
        return False
    defined = re.findall(rf"\b(?:const|static)\s+{re.escape(new.name)}\b", "\n".join(truth.files.values()))
    return len(defined) != 1 or new.path[0] in ("core", "std", "alloc", "vstd")


def _endless_loops(piece: Piece, body: Block, given: Sequence[Block]) -> Iterator[tuple[int, str]]:
    """A task may have Verus's check of termination off, and then an endless loop meets any contract."""

    def ends(loop: Block) -> bool:
        return any(clause.keyword == "decreases" for clause in loop.clauses)

    loops = loops_in(body)
    if has_new_code(piece):
        heads = {node.start for node in walk(piece.item.nodes) if node.text in ("while", "loop")}
        for head in sorted(heads - {loop.head for loop in loops if ends(loop)}):
            yield head, "each `while` and `loop` of a new body needs a `decreases` clause"
        return
    for ours, theirs in zip(loops, given, strict=False):
        if ends(theirs) and not ends(ours):
            yield ours.head, "it drops the `decreases` clause of a loop"


def _changes(piece: Piece, without_body: bool) -> Iterator[tuple[int, str]]:
    assert piece.given is not None
    source, function, original = piece.text.source, piece.function, piece.original
    is_erased = bool(original and original.in_verus and (original.mode != "spec" or piece.is_blank))
    ours = _fixed(source, piece.item, function if is_erased else None, without_body)
    theirs = _fixed(piece.truth, piece.given, original if is_erased else None, without_body)
    old, new = ([node.text for node in side] for side in (theirs, ours))
    for change, a, b, c, d in SequenceMatcher(None, old, new, False).get_opcodes() if old != new else ():
        while (a == b or c == d) and min(a, c) and old[b - 1] == new[d - 1] not in ";{}":
            a, b, c, d = a - 1, b - 1, c - 1, d - 1  # So that what it adds or lacks is a whole statement.
        if change != "equal":
            was, now = _shown(piece.truth, theirs[a:b]), _shown(source, ours[c:d])
            how = f"has {now} where the task has {was}" if was else f"adds {now}"
            how, at = how if now else f"lacks {was}", ours[min(c, len(ours) - 1)]
            is_code = function and function.mode == "exec" and at.start >= piece.item.nodes[-1].start
            what = "executable code" if is_code else "contract" if is_erased else "definition"
            yield at.start, f"it changes the {what} of `{piece.item.name or piece.item.kind}`: it {how}"


def _fixed(source: Source, item: Item, function: Function | None, without_body: bool) -> list[Node]:
    """Return the tokens of an item that no answer may change. How a recursion ends is part of a proof."""
    free: list[Span] = []
    if function:
        free += [clause.span for clause in function.clauses if clause.keyword == "decreases"]
        provers = (pair for pair in pairwise(item.nodes) if (pair[0].text, pair[1].text) == ("by", "("))
        free += [Span(by.start, name.end) for by, name in provers if name.end == function.signature.end]
        if function.body and function.mode == "exec" and not without_body:
            free += ghost_spans(source, function.body) + type_annotations(function.body)
        else:
            free.append(Span(item.nodes[-1].start, item.end) if item.nodes[-1].text in "{;" else Span(0, 0))

    def matters(attribute: Node) -> bool:
        words = {node.text for node in walk(attribute.children)}
        is_stub = without_body and "external_body" in words
        return not (is_stub or words & _LENIENT or is_proof_attribute(attribute.children))

    return flattened(essence(item.nodes, free, matters))


def _shown(source: Source, tokens: Sequence[Node]) -> str:
    """Quote some tokens, and none of the proof that may stand between them."""
    text = "".join(" " * source.text[token.start - 1].isspace() + token.text for token in tokens).strip()
    text = text.removeprefix("; ")
    return f"`{text if len(text) <= 60 else text[:57] + '...'}`" if text else ""
