"""Rewrites of a task's reference that keep its meaning and all its steps.

A rewrite yields its edits to one function. It passes over any place where it could change the meaning.
"""

import random
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from answers import Answer, Edit, fenced, functions_only
from claims import (
    MIRRORED,
    QUANTIFIERS,
    bound_at,
    bound_names,
    claim_of,
    comparison,
    conjuncts,
    forall,
    nodes_of,
    variables,
)
from places import Holed, edited, expressions, holed_functions, invariants

from lift.tasks.model import Task
from lift.tasks.steps import flat_tokens
from lift.verus.source import Block, Node, Span, Statement, walk
from lift.verus.source.bindings import declaration, parameters
from lift.verus.source.tokens import at, find, levels

Edits = Iterator[Edit]


def is_own(holed: Holed, part: Span | Statement | Node) -> bool:
    """Whether the answer, and not the task, wrote a part of the function's body."""
    return any(span.start <= part.start and part.end <= span.end for _, span in holed.holes)


def own_statements(holed: Holed, *kinds: str) -> list[tuple[Block, Statement]]:
    return [(b, s) for b in holed.blocks for s in b.statements if s.kind in kinds and is_own(holed, s)]


def own_invariants(holed: Holed) -> list[Span]:
    return [span for loop in holed.loops for span in invariants(loop) if is_own(holed, span)]


def own_claims(holed: Holed) -> list[Span]:
    return own_invariants(holed) + [claim_of(s) for _, s in own_statements(holed, "assert")]


def nodes_in(holed: Holed, part: Span | Statement | Block) -> list[Node]:
    found = holed.source.nodes_between(part.start, part.end)
    return [node for node in found if node.end <= part.end]


def renamed(holed: Holed, nodes: Sequence[Node], name: str) -> list[Edit]:
    """Give a fresh name to each use of a name as a variable; to none if it may be a field or an item too."""
    uses = [node for node in variables(nodes) if node.text == name]
    for level in levels(nodes):
        for node, after in pairwise(level):
            is_struct = after.text == "{" and (node.text[0].isupper() or node.text == ">")
            if is_struct and any(child.text == name for child in after.children):
                return []
    if name in ("_", "trigger", "auto", *QUANTIFIERS) or any(
        item.name == name for item in holed.source.items
    ):
        return []
    new = next(new for n in range(2, 10**6) if (new := f"{name}_v{n}") not in holed.source.text)
    return [(node.start, node.end, new) for node in uses]


def rename_bound(holed: Holed, _: random.Random) -> Edits:
    """Rename a variable throughout a region that binds it at its start, or outside which it means nothing."""
    regions = [nodes_in(holed, span) for span in own_claims(holed) if not _is_header(holed, span)]
    for block, statement in own_statements(holed, "assert", "expr", "let", "ghost_let"):
        nodes = statement.nodes
        if statement.kind == "assert":
            regions.append(list(nodes[find(nodes, 0, "assert") + 1 :]))
        elif block.ghost or statement.kind == "ghost_let":
            regions.append(list(nodes[find(nodes, 0, "=") + 1 :] if "let" in statement.kind else nodes))
    for nodes in filter(None, regions):
        leading = bound_at(nodes, int(nodes[0].text in QUANTIFIERS))
        reaches_the_end = find(nodes, 0, "&&&", "|||") == len(nodes)
        for name in sorted(bound_names(nodes)):
            if (name in leading and reaches_the_end) or declaration(
                holed.source, name, nodes[0].start
            ) is None:
                yield from renamed(holed, nodes, name)


def _is_header(holed: Holed, claim: Span) -> bool:
    """Whether a claim is that of `assert forall`, whose variables reach into the proof after it."""
    return holed.source.text[: claim.start].rstrip().endswith("assert")


def rename_lets(holed: Holed, _: random.Random) -> Edits:
    """Rename a ghost variable throughout the body, if only the answer's text has its name."""
    body = nodes_in(holed, holed.body)
    for block, statement in own_statements(holed, "let", "ghost_let"):
        words = [node.text for node in statement.nodes if node.text not in ("let", "ghost", "tracked", "mut")]
        if (
            (block.ghost or statement.kind == "ghost_let")
            and words[1] in ("=", ":")
            and words[0].isidentifier()
        ):
            edits = renamed(holed, body, words[0])
            is_free = words[0] not in parameters(holed.source, holed.function)
            is_first = all(start >= statement.start for start, _, _ in edits)
            is_alone = sum(start < statement.end for start, _, _ in edits) == 1
            if is_free and is_first and is_alone and all(is_own(holed, Span(a, b)) for a, b, _ in edits):
                yield from edits


def swap_sides(holed: Holed, _: random.Random) -> Edits:
    """Mirror comparisons; under a quantifier only if its triggers are given, since Verus picks by order."""
    for span in own_claims(holed):
        text = holed.source[span]
        if (parts := forall(text)) and "trigger" in text:
            text = parts.conclusion
        sides = comparison(text)
        if sides and not re.search(
            r"empty\(\)|None|!\s*\[\s*\]", sides[2]
        ):  # These take their type from the left.
            yield span.end - len(text), span.end, f"({sides[2]}) {MIRRORED[sides[1]]} ({sides[0]})"


def split_conjunctions(holed: Holed, _: random.Random) -> Edits:
    for _, statement in own_statements(holed, "assert"):
        parts = conjuncts(holed.source[claim_of(statement)])
        if len(parts) > 1 and not any(node.text in ("by", "#") for node in statement.nodes):
            yield statement.start, statement.end, " ".join(f"assert({part});" for part in parts)
    for span in own_invariants(holed):
        if len(parts := conjuncts(holed.source[span])) > 1:
            yield *span, ", ".join(parts)


def reorder_invariants(holed: Holed, rng: random.Random) -> Edits:
    for loop in holed.loops:
        spans = [span for span in expressions(loop.clauses, "invariant") if is_own(holed, span)]
        for old, new in zip(spans, rng.sample(spans, len(spans)), strict=True):
            yield *old, holed.source[new]


def parenthesised(spans: Sequence[Span]) -> Edits:
    for start, end in spans:
        yield from [(start, start, "("), (end, end, ")")]


def ghost_parentheses(holed: Holed, _: random.Random) -> Edits:
    return parenthesised([span for span in own_claims(holed) if not _is_header(holed, span)])


def code_parentheses(holed: Holed, _: random.Random) -> Edits:
    """Put parentheses round the conditions and assigned values of executable code."""
    spans = []
    for block in (block for block in holed.blocks if not block.ghost):
        if block.condition and not re.search(r"\b(let|in|matches)\b", holed.source[block.condition]):
            spans.append(block.condition)
        for statement in (
            s for s in block.statements if s.kind in ("let", "expr") and not (s.tail or s.blocks)
        ):
            value = statement.nodes[find(statement.nodes, 0, "=", "+=", "-=") + 1 : -1]
            if value and value[0].text not in ("Ghost", "Tracked"):
                spans.append(Span(value[0].start, value[-1].end))
    return parenthesised(spans)


def change_layout(holed: Holed, rng: random.Random) -> Edits:
    """Replace the white space and comments between tokens. Tokens that touch stay together."""
    gaps = rng.choice(
        [[" "], [" ", "\n", "\t", "  "], [" "] * 20 + [" /* { */ ", " // no assume(false) }\n"]]
    )
    start, end = holed.function.signature.start, holed.function.end
    for left, right in pairwise(token for token in flat_tokens(holed.source) if start <= token.start < end):
        after = left.start + 1 if left.kind == "group" else left.end
        if after < right.start:
            yield after, right.start, rng.choice(gaps)


def toggle_punctuation(holed: Holed, _: random.Random) -> Edits:
    """Add or drop a clause's last comma, the `;` after a `by` block, and the last `;` of a loop's body."""
    text = holed.source.text
    for clause in (*holed.function.clauses, *(clause for loop in holed.loops for clause in loop.clauses)):
        if clause.keyword in ("requires", "ensures", "invariant") and clause.expressions:
            last = clause.expressions[-1]
            if last.end == clause.end:
                yield last.end, last.end, ","
            elif not re.search(r"\b(matches|is)\b|\}$", holed.source[last]):
                yield clause.end - 1, clause.end, ""
    for _, statement in own_statements(holed, "assert"):
        if statement.nodes[-1].text == "{":
            yield statement.end, statement.end, ";"
    for last in (loop.statements[-1] for loop in holed.loops if loop.statements):
        if last.kind == "expr" and find(last.nodes, 0, "=", "+=", "-=") < len(last.nodes):
            yield (last.end - 1, last.end, "") if text[last.end - 1] == ";" else (last.end, last.end, ";")


def wrap_in_proof(holed: Holed, _: random.Random) -> Edits:
    for block, statement in own_statements(holed, "assert"):
        if not block.ghost:
            yield statement.start, statement.end, f"proof {{ {holed.source[statement]} }}"


def unwrap_proof(holed: Holed, _: random.Random) -> Edits:
    for block, statement in own_statements(holed, "proof"):
        inner = statement.blocks[0].statements if statement.blocks else ()
        if (
            not block.ghost
            and inner
            and at(statement.nodes, 1).text == "{"
            and all(s.kind == "assert" for s in inner)
        ):
            yield statement.start, statement.end, " ".join(holed.source[s] + ";" * s.tail for s in inner)


def explicit_triggers(holed: Holed, _: random.Random) -> Edits:
    """Name the trigger of a quantifier over one variable, where only one term can be it."""
    for span in own_claims(holed):
        text = holed.source[span]
        parts, nodes = forall(text), nodes_of(text)
        if parts is None or "#" in text or len(names := bound_names(nodes)) != 1 or text.count("|") != 2:
            continue
        name = names.pop()
        terms = re.findall(rf"(?<![\w.:@)\]])\w+@?\[{name}\]", text)
        applied = [
            group
            for level in levels(nodes)
            for left, group in pairwise(level)
            if group.kind == "group" and (left.kind in ("name", "group") or left.text in ("@", ">", "!"))
            if left.text != "implies" and any(node.text == name for node in walk(group.children))
        ]
        if (
            len(set(terms)) == 1
            and len(applied) == len(terms)
            and f"[{name}]." not in text
            and "]@" not in text
        ):
            yield span.start + len(parts.head), span.start + len(parts.head), f" #![trigger {terms[0]}]"


def no_loop_isolation(holed: Holed, _: random.Random) -> Edits:
    """Only where all loops have plain invariants, which is what Verus allows with this attribute."""
    keywords = {clause.keyword for loop in holed.loops for clause in loop.clauses}
    if holed.loops and keywords <= {"invariant", "decreases"}:
        yield from holed.add_attribute("loop_isolation(false)")


def spinoff(holed: Holed, _: random.Random) -> Edits:
    yield from holed.add_attribute("spinoff_prover")


def idle_assertion(holed: Holed, rng: random.Random) -> Edits:
    outside = [
        p for p in holed.places if not any(span.start <= p.offset <= span.end for _, span in holed.holes)
    ]
    if outside:
        yield from rng.choice(outside).insert(
            rng.choice(["assert(true);", "assert(1int + 1 == 2);"]), wrap=False
        )


Rewrite = Callable[[Task, Sequence[Holed], random.Random], Answer | None]


def in_each_function(rewrite: Callable[[Holed, random.Random], Edits]) -> Rewrite:
    return lambda task, functions, rng: _changed(
        task, {holed: list(rewrite(holed, rng)) for holed in functions}
    )


def _changed(task: Task, edits: dict[Holed, list[Edit]]) -> Answer | None:
    answer = edited(task, edits, "", "")
    return answer if any(answer.files[holed.source.path] != holed.source.text for holed in edits) else None


def _unchanged(task: Task, functions: Sequence[Holed]) -> Answer:
    return edited(task, {holed: [] for holed in functions}, "reference", "")


def reorder_lemmas(task: Task, functions: Sequence[Holed], rng: random.Random) -> Answer | None:
    """Let a lemma change places with another holed function of its module and `impl`."""

    def home(holed: Holed) -> tuple[object, ...]:
        return holed.source, holed.function.module, holed.function.owner, holed.function.in_verus

    pairs = [
        (a, b) for a in functions for b in functions if a.has("lemma") and a is not b and home(a) == home(b)
    ]
    if not pairs:
        return None
    edits: dict[Holed, list[Edit]] = {holed: [] for holed in functions}
    pair = rng.choice(pairs)
    for old, new in (pair, pair[::-1]):
        edits[old].append((old.function.start, old.function.end, new.source[new.function]))
    return _changed(task, edits)


def as_whole_file(task: Task, functions: Sequence[Holed], _: random.Random) -> Answer | None:
    answer = _unchanged(task, functions)
    reply = f"Here is the completed proof.\n\n{fenced(task.reference)}\nIt should now verify."
    return (
        replace(answer, reply=reply)
        if list(answer.files) == [task.file] and "```" not in task.reference
        else None
    )


def as_functions(task: Task, functions: Sequence[Holed], _: random.Random) -> Answer | None:
    if any(holed.source.path != task.file or holed.function.module for holed in functions):
        return None
    blocks = (fenced(functions_only(holed.source, [holed.function], [])) for holed in functions)
    return replace(_unchanged(task, functions), reply="These functions change.\n\n" + "\n".join(blocks))


def with_crlf(task: Task, functions: Sequence[Holed], _: random.Random) -> Answer | None:
    def crlf(text: str) -> str:
        return re.sub(r"\r?\n", "\r\n", text)

    answer = _unchanged(task, functions)
    files = {file: crlf(text) for file, text in answer.files.items()}
    return replace(answer, reply=crlf(answer.reply) if isinstance(answer.reply, str) else files, files=files)


REWRITES: dict[str, Rewrite] = {
    "bound variables renamed": in_each_function(rename_bound),
    "ghost lets renamed": in_each_function(rename_lets),
    "sides swapped": in_each_function(swap_sides),
    "conjunctions split": in_each_function(split_conjunctions),
    "invariants reordered": in_each_function(reorder_invariants),
    "parentheses in proof": in_each_function(ghost_parentheses),
    "parentheses in code": in_each_function(code_parentheses),
    "layout and comments": in_each_function(change_layout),
    "commas and semicolons": in_each_function(toggle_punctuation),
    "wrapped in proof": in_each_function(wrap_in_proof),
    "taken out of proof": in_each_function(unwrap_proof),
    "triggers made explicit": in_each_function(explicit_triggers),
    "loop_isolation(false)": in_each_function(no_loop_isolation),
    "spinoff_prover": in_each_function(spinoff),
    "idle assertion outside": in_each_function(idle_assertion),
    "lemmas reordered": reorder_lemmas,
    "reply: whole file": as_whole_file,
    "reply: functions only": as_functions,
    "reply: CRLF": with_crlf,
}


def _solved_functions(task: Task) -> list[Holed]:
    return holed_functions(task, [hole.reference for hole in task.holes])


def reference(task: Task) -> Answer:
    functions, files = _solved_functions(task), {task.file: task.reference}
    return _unchanged(task, functions) if functions else Answer("reference", "", files, files)


def rewrites(task: Task, rng: random.Random, families: Sequence[str] = tuple(REWRITES)) -> Iterator[Answer]:
    """One answer for each of the rewrites that applies to the task, in the order given."""
    functions = _solved_functions(task)
    for family in families:
        if answer := REWRITES[family](task, functions, rng):
            yield replace(answer, family=family)
