"""The steps that a span of proof holds: its assertions, invariants, lemma calls and witnesses."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from lift.verus.source import Block, Source, Span, Statement, parse


@dataclass(frozen=True)
class Step:
    kind: str  # "assert", "invariant", "call", "reveal" or "witness"
    span: Span  # less the proof in a `by` block, whose steps follow
    claim: Span  # what it states


@lru_cache(maxsize=64)
def parsed(text: str, file: str) -> Source:
    """Many tasks share one ground truth, which is parsed once."""
    return parse(text, file)


def steps_between(source: Source, start: int, end: int) -> list[Step]:
    return [step for step in _steps(source) if start <= step.span.start and step.claim.end <= end]


@lru_cache(maxsize=64)
def _steps(source: Source) -> list[Step]:
    blocks = (block for function in source.functions if function.body for block in function.body.walk())
    return sorted((step for block in blocks for step in _own_steps(block)), key=lambda step: step.span)


def _own_steps(block: Block) -> Iterator[Step]:
    if block.role == "loop":
        for clause in block.clauses:
            if clause.keyword != "decreases":
                yield from (Step("invariant", span, span) for span in clause.expressions)
    for statement in block.statements:
        span = Span(statement.start, statement.end)
        if statement.kind == "assert":
            yield _assertion(statement)
        elif statement.kind == "reveal":
            yield Step("reveal", span, span)
        elif block.mode == "proof" and statement.kind in ("expr", "macro"):
            yield Step("call", span, span)
        elif statement.kind in ("let", "ghost_let") and any(n.text == "choose" for n in statement.nodes):
            yield Step("witness", span, span)


def _assertion(statement: Statement) -> Step:
    nodes = statement.nodes
    keyword = next(index for index, node in enumerate(nodes) if node.text == "assert")
    after = next((index for index, node in enumerate(nodes) if node.text in ("by", ";")), len(nodes))
    first, last = nodes[keyword + 1], nodes[after - 1]
    inset = int(first.text == "(")
    return Step("assert", Span(statement.start, last.end), Span(first.start + inset, last.end - inset))
