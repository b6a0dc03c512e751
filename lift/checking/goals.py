"""What the proof in a hole is for: the claims that a reader can copy from the code around it."""

from collections.abc import Iterator, Sequence

from lift.checking.fragments import assertion, clause_spans, fragment
from lift.verus.source import Function, Node, Source, Span, Statement, tokenize, walk
from lift.verus.source.tokens import find


def restated_goal(source: Source, hole: Span, is_lemma: bool) -> str:
    """Ghost statements that assert the goal and nothing else, as they could stand in the hole.

    The goal is the next assertion, and the invariants of the next loop; or else those of the loop around,
    or else the postconditions.
    """
    function = source.function_at(hole.end - 1)
    trail = [] if is_lemma else source.trail(hole.start)
    following = next((s for s in trail[-1][0].statements if s.start >= hole.end), None) if trail else None
    if function is None:
        return ""
    code = ""
    if following and following.kind == "assert" and (found := assertion(following, source)):
        code = f"{source[found.header]} by {{ }}\n" if found.variables else _asserted(source, [found.claim])
    if following and (spans := clause_spans(following.clauses, "invariant")):
        return code + "".join(_first_index(following, source)) + _asserted(source, spans)
    for block, _ in reversed(trail):
        is_leaving = following is not None and following.kind == "return"
        if not is_leaving and (spans := clause_spans(block.clauses, "invariant")):
            return code + _asserted(source, spans)
    return code + _postconditions(function, following, source)


def goal_fill(source: Source, kind: str, hole: Span) -> str:
    """The restated goal as an answer to a hole; empty where it cannot be one.

    A lemma gets its contract from the reference, and a loop the function's goal as its invariants.
    """
    said = restated_goal(source, hole, kind != "assertion")
    if kind == "invariant":
        code = fragment("assertion", said)
        asserted = (assertion(s, code.source) for s in code.statements if s.kind == "assert")
        return f"invariant {', '.join(code.source[each.claim] for each in asserted if each) or 'true'},\n"
    lemma = source.function_at(hole.end - 1)
    if kind == "lemma" and lemma and lemma.body and not lemma.return_type:
        return f"{source.text[hole.start : lemma.body.start]}{{ {said} }}"
    return said if kind == "assertion" else ""


def _asserted(source: Source, claims: Sequence[Span]) -> str:
    return "".join(f"assert({_at_the_exit(source[claim])});\n" for claim in claims)


def _at_the_exit(claim: str) -> str:
    """Inside the function, what a contract calls `final(x)` is `x`."""
    nodes = [Node("nothing", "", 0, 0), *walk(tokenize(claim)[0])]
    for before, node, after in reversed(list(zip(nodes, nodes[1:], nodes[2:], strict=False))):
        if (node.text, after.text) == ("final", "(") and before.text not in (".", "::"):
            claim = claim[: node.start] + claim[node.end :]
    return claim


def _first_index(loop: Statement, source: Source) -> Iterator[str]:
    """The invariants of `for i in a..b` speak of an `i` that does not exist before the loop."""
    nodes = loop.nodes
    start, dots = find(nodes, 0, "in") + 1, find(nodes, 0, "..")
    if loop.kind == "for" and start < dots < len(nodes):
        start += 2 * (nodes[start + 1].text == ":")
        yield f"let ghost {nodes[1].text} = ({source.text[nodes[start].start : nodes[dots].start]}) as int;\n"


def _postconditions(function: Function, following: Statement | None, source: Source) -> str:
    spans, name = clause_spans(function.clauses, "ensures"), function.return_name
    is_result = following is not None and (following.tail or following.kind == "return")
    value = [node for node in following.nodes if node.text not in ("return", ";")] if following else []
    if name and is_result and len(value) == 1 and value[0].kind == "name":
        return f"let ghost {name} = {value[0].text};\n" * (name != value[0].text) + _asserted(source, spans)
    words = [{node.text for node in walk(tokenize(source[span])[0])} for span in spans]
    return _asserted(source, [span for span, own in zip(spans, words, strict=True) if name not in own])
