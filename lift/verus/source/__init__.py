"""Verus source: a token tree that keeps every byte, with functions, blocks and statements on top."""

from lift.verus.source.items import parse, parsed
from lift.verus.source.model import (
    Block,
    Clause,
    Function,
    Item,
    Mode,
    Owner,
    Source,
    Span,
    Statement,
    clause_spans,
)
from lift.verus.source.tokens import Node, tokenize, walk

__all__ = [
    "Block",
    "Clause",
    "Function",
    "Item",
    "Mode",
    "Node",
    "Owner",
    "Source",
    "Span",
    "Statement",
    "clause_spans",
    "parse",
    "parsed",
    "tokenize",
    "walk",
]
