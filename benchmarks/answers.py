"""Answers made by machine from a task's reference: harmless rewrites, and answers that say nothing."""

from collections.abc import Callable, Iterator, Sequence

from lift.checking.assess import empty_fills
from lift.checking.fragments import Fragment, assertion, fragment
from lift.checking.goals import goal_fill
from lift.tasks.model import Task, splice
from lift.tasks.steps import parsed
from lift.verus.source import Block, Clause, Node, Source, Span, Statement, tokenize, walk

Edits = Iterator[tuple[int, int, str]]

MIRRORED = {"==": "==", "!=": "!=", "=~=": "=~=", "<": ">", ">": "<", "<=": ">=", ">=": "<="}
LOOSER = {"||", "==>", "<==>", "<==", "&&&", "|||", "forall", "exists", "choose", "matches", "if", "let"}


def blocks(code: Fragment) -> list[Block]:
    return [block for function in code.source.functions if function.body for block in function.body.walk()]


def plain_assertions(code: Fragment) -> Iterator[tuple[Statement, Span]]:
    for statement in (s for block in blocks(code) for s in block.statements if s.kind == "assert"):
        if (found := assertion(statement, code.source)) and not found.variables:
            yield statement, found.claim


def invariants(clauses: Sequence[Clause]) -> list[Span]:
    return [span for clause in clauses if clause.keyword == "invariant" for span in clause.expressions]


def claims(code: Fragment) -> list[Span]:
    loops = [span for block in blocks(code) for span in invariants(block.clauses)]
    return loops + [claim for _, claim in plain_assertions(code)]


def swap_sides(code: Fragment) -> Edits:
    for span in claims(code):
        text = code.source[span]
        nodes = tokenize(text)[0]
        signs = [node for node in nodes if node.text in MIRRORED]
        if len(signs) == 1 and not any(node.text in LOOSER | {"&&"} for node in nodes):
            left, right = text[: signs[0].start].strip(), text[signs[0].end :].strip()
            yield span.start, span.end, f"({right}) {MIRRORED[signs[0].text]} ({left})"


def conjuncts(text: str) -> list[str]:
    nodes = tokenize(text)[0]
    if any(node.text in LOOSER for node in nodes):
        return [text]
    return splice(text, ((node.start, node.end, "\0") for node in nodes if node.text == "&&")).split("\0")


def split_conjunctions(code: Fragment) -> Edits:
    for statement, claim in plain_assertions(code):
        parts = conjuncts(code.source[claim])
        if len(parts) > 1 and not any(node.text == "by" for node in statement.nodes):
            yield statement.start, statement.end, " ".join(f"assert({part});" for part in parts)
    for span in (span for block in blocks(code) for span in invariants(block.clauses)):
        if len(parts := conjuncts(code.source[span])) > 1:
            yield span.start, span.end, ", ".join(parts)


def rename_bound(code: Fragment) -> Edits:
    renamed: dict[int, Node] = {}
    for level in [node.children for node in walk(code.source.tokens)]:
        for index, node in enumerate(level):
            if node.text in ("forall", "exists", "choose") and level[index + 1].text == "|":
                renamed |= {word.start: word for word in bound_words(level[index + 2 :])}
    return ((word.start, word.end, f"{word.text}_renamed") for word in renamed.values())


def bound_words(after_bar: Sequence[Node]) -> Iterator[Node]:
    bar = next(index for index, node in enumerate(after_bar) if node.text == "|")
    names = {
        node.text
        for index, node in enumerate(after_bar[:bar])
        if not index or after_bar[index - 1].text == ","
    }
    end = bar
    while end < len(after_bar) and after_bar[end].text not in (",", ";", "ensures", "decreases"):
        end += 1
        if after_bar[end - 1].text == "{" and (after_bar[end - 2].text == "by" or end == len(after_bar)):
            break
    words = list(walk(after_bar[:end]))
    return (word for index, word in enumerate(words) if word.text in names and words[index - 1].text != ".")


def variables(source: Source, span: Span) -> set[str]:
    words = list(walk(tokenize(source[span])[0]))
    names = {w.text for i, w in enumerate(words) if w.kind == "name" and not (i and words[i - 1].text == ".")}
    return names - {"as", "int", "nat", "old", "forall", "trigger"}


def reorder_steps(code: Fragment) -> Edits:
    """Invariants are always independent. Two assertions are if they share no variable."""
    source, plain = code.source, {s: claim for s, claim in plain_assertions(code) if not s.blocks}
    for block in blocks(code):
        clauses = invariants(block.clauses)
        yield from (
            (a.start, a.end, source[b]) for a, b in zip(clauses, reversed(clauses), strict=True) if a != b
        )
        index = 0
        while index + 1 < len(block.statements):
            a, b = block.statements[index : index + 2]
            if a in plain and b in plain and not variables(source, plain[a]) & variables(source, plain[b]):
                yield a.start, b.end, f"assert({source[plain[b]]}); assert({source[plain[a]]});"
                index += 1
            index += 1


REWRITES: dict[str, Callable[[Fragment], Edits]] = {
    "sides swapped": swap_sides,
    "variables renamed": rename_bound,
    "conjunctions split": split_conjunctions,
    "steps reordered": reorder_steps,
}


def rewritten(task: Task, rewrite: Callable[[Fragment], Edits]) -> list[str] | None:
    """The references of a task with a rewrite made wherever it applies; None if that is nowhere."""
    fills = []
    for hole in task.holes:
        code = fragment(hole.kind, hole.reference)
        body = (
            code.function.body.start if hole.kind == "lemma" and code.function and code.function.body else 0
        )
        edits = [(a - code.shift, b - code.shift, new) for a, b, new in rewrite(code) if a >= body]
        fills.append(splice(hole.reference, edits))
    return fills if fills != [hole.reference for hole in task.holes] else None


def only_true(task: Task) -> list[str]:
    """A lemma gets the reference's contract."""
    fills = []
    for hole, empty in zip(task.holes, empty_fills(task.holes), strict=True):
        code = fragment(hole.kind, hole.reference)
        lemma = code.function if hole.kind == "lemma" else None
        if lemma and lemma.body and not lemma.return_type:
            fills.append(f"{hole.reference[: lemma.body.start - code.shift]}{{ assert(true); }}")
        else:
            fills.append(
                {"invariant": "invariant true,\n", "assertion": "assert(true);\n"}.get(hole.kind, empty)
            )
    return fills


def only_the_goal(task: Task) -> list[str]:
    return [
        goal_fill(parsed(task.solved.files[h.file], h.file), h.kind, Span(h.reference_start, h.reference_end))
        or empty
        for h, empty in zip(task.holes, empty_fills(task.holes), strict=True)
    ]
