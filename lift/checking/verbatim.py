"""Find the steps of a reference that an answer has word for word."""

from collections.abc import Iterator

from lift.checking.fragments import Fragment, assertion, clause_spans, is_call
from lift.checking.spelling import spelling_of
from lift.verus.source import Block, Span

_Words = tuple[str, ...]


def repeated_spans(reference: Fragment, answer: Fragment) -> set[Span]:
    """A claim counts only under no other conditions than the reference's, or `if false` would prove all."""
    given: dict[_Words, list[frozenset[_Words]]] = {}
    for _, words, conditions in _claims(answer):
        given.setdefault(words, []).append(conditions)
    return {
        span
        for span, words, conditions in _claims(reference)
        if any(own <= conditions for own in given.get(words, ()))
    }


def _claims(code: Fragment) -> Iterator[tuple[Span, _Words, frozenset[_Words]]]:
    if code.function is None or code.function.body is None:
        return

    def spelled(span: Span) -> _Words:
        return spelling_of(code.source[span].rstrip("; "))

    needs = frozenset(map(spelled, clause_spans(code.function.clauses, "requires")))
    yield from ((span, spelled(span), needs) for span in clause_spans(code.function.clauses, "ensures"))
    stack: list[tuple[Block, frozenset[_Words]]] = [(code.function.body, needs)]
    while stack:
        block, conditions = stack.pop()
        for statement in block.statements:
            inside = conditions
            spans = clause_spans(statement.clauses, "invariant")
            if statement.kind == "assert" and (found := assertion(statement, code.source)):
                inside |= {spelled(found.guard)} if found.guard else set()
                spans.append(found.claim)
            elif statement.kind == "expr" and is_call(statement):
                spans.append(Span(statement.start, statement.end))
            yield from ((span, spelled(span), inside) for span in spans)
            for inner in statement.blocks:
                is_plain = inner.role in ("by", "proof", "plain") and not inner.clauses
                head = Span(statement.start, inner.start)
                if inner.role in ("then", "else") and statement.blocks[0].condition:
                    head = statement.blocks[0].condition
                way = (inner.role, "".join(code.source[head].split()))
                stack.append((inner, inside if is_plain else inside | {way}))
