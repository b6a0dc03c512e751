"""The steps that a span of proof holds: its assertions, invariants, lemma calls and witnesses."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from lift.verus.source import Block, Node, Source, Span, Statement, walk


@dataclass(frozen=True)
class ProofStatement:
    kind: str  # "assert", "invariant", "call", "reveal" or "witness"
    span: Span  # less the proof in a `by` block, whose steps follow
    claim: Span  # what it states


def steps_between(source: Source, start: int, end: int) -> list[ProofStatement]:
    steps = _steps(source)
    first, after = (bisect_left(steps, offset, key=lambda step: step.span.start) for offset in (start, end))
    return [step for step in steps[first:after] if step.claim.end <= end]


def tokens_between(source: Source, start: int, end: int) -> range:
    """Indices into `flat_tokens`."""
    tokens = flat_tokens(source)
    return range(*(bisect_left(tokens, offset, key=lambda token: token.start) for offset in (start, end)))


@lru_cache(maxsize=64)
def flat_tokens(source: Source) -> list[Node]:
    """The tokens in order, with each bracket as one."""
    nodes = list(walk(source.tokens))
    closers = [Node("closer", source.text[n.end - 1], n.end - 1, n.end) for n in nodes if n.kind == "group"]
    return sorted(nodes + closers, key=lambda token: token.start)


@lru_cache(maxsize=64)
def _steps(source: Source) -> list[ProofStatement]:
    blocks = (block for function in source.functions if function.body for block in function.body.walk())
    return sorted((step for block in blocks for step in _own_steps(block)), key=lambda step: step.span)


def _own_steps(block: Block) -> Iterator[ProofStatement]:
    if block.role == "loop":
        for clause in block.clauses:
            if clause.keyword != "decreases":
                yield from (ProofStatement("invariant", span, span) for span in clause.expressions)
    for statement in block.statements:
        span = Span(statement.start, statement.end)
        if statement.kind == "assert":
            yield _assertion(statement)
        elif statement.kind == "reveal":
            yield ProofStatement("reveal", span, span)
        elif block.mode == "proof" and statement.kind in ("expr", "macro"):
            yield ProofStatement("call", span, span)
        elif statement.kind in ("let", "ghost_let") and any(n.text == "choose" for n in statement.nodes):
            yield ProofStatement("witness", span, span)


def _assertion(statement: Statement) -> ProofStatement:
    nodes = statement.nodes
    keyword = next(index for index, node in enumerate(nodes) if node.text == "assert")
    after = next((index for index, node in enumerate(nodes) if node.text in ("by", ";")), len(nodes))
    first, last = nodes[keyword + 1], nodes[after - 1]
    inset = int(first.text == "(")
    return ProofStatement(
        "assert", Span(statement.start, last.end), Span(first.start + inset, last.end - inset)
    )
