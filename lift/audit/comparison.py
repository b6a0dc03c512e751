"""Compare a program with its original, token by token, leaving out proof and whatever is only layout."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from lift.audit.case import Case, read_sources
from lift.audit.findings import one_line
from lift.checking.spelling import qualified, significant
from lift.verus.source import Block, Function, Node, Source, Span, Statement
from lift.verus.source.tokens import at, find, skip_attributes

_GHOST = ("assert", "assume", "proof", "ghost_let", "reveal")
_LEVELS = (
    "= += -= *= /= %= |= &= ^= <<= >>= forall exists choose if match return",
    "&&& |||",
    ".. ..=",
    "<==>",
    "==> <==",
    "||",
    "&&",
    "== != < <= > >= =~= =~~= === !==",
    "|",
    "^",
    "&",
    "<< >>",
    "+ -",
    "* / %",
    "as",
    "!",
    ". @ ? [",
)
_BINDING = {word: level for level, words in enumerate(_LEVELS) for word in words.split()}
_ASSOCIATIVE = (_BINDING["&&"], _BINDING["||"])
_OPENERS = frozenset(["", ",", ";", "{", "=>", ":", "if", "while", "in", "match", "return", "implies"])


def counterparts(case: Case) -> Iterator[tuple[Source, Source]]:
    """Each file of the original with the same file now. Two single files go together whatever their names."""
    original = case.subject.original
    for file, theirs in read_sources(original, {}).items() if original else ():
        assert original is not None
        now = case.program.root if file == original.root else file
        if now not in case.unparsed:
            yield theirs, case.sources.get(now) or Source("", case.program.root, (), (), (), ())


def paired(theirs: Source, ours: Source) -> Iterator[tuple[Function | None, Function | None]]:
    """Functions by their full name; those that share one go in order."""
    left: dict[str, list[Function]] = {}
    for function in ours.functions:
        left.setdefault(qualified(function), []).append(function)
    for function in theirs.functions:
        same = left.get(qualified(function))
        yield function, same.pop(0) if same else None
    yield from ((None, function) for rest in left.values() for function in rest)


def essence(source: Source, span: Span | Block, without: Sequence[Span] = ()) -> list[Node]:
    """The tokens of a span, in a form that is the same for code that only looks different."""
    return _plain(source.nodes_between(span.start, span.end), without)


def executable(source: Source, body: Block) -> list[Node]:
    ghost = []
    for block in (block for block in body.walk() if not block.ghost):
        ghost += [clause.span for clause in block.clauses]
        ghost += [Span(s.start, s.end) for s in block.statements if _is_ghost(s)]
    return essence(source, body, ghost)


def differences(
    theirs: Source, before: Sequence[Node], ours: Source, after: Sequence[Node]
) -> list[tuple[str, int, str]]:
    """The lines on which tokens differ: "-" in the original or "+" now, an offset, and the line."""
    (old, old_offsets), (new, new_offsets) = _words(before), _words(after)
    lines: dict[tuple[str, int], tuple[str, int, str]] = {}
    for change, a, b, c, d in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        sides = (("-", theirs, old_offsets[a:b]), ("+", ours, new_offsets[c:d])) if change != "equal" else ()
        for sign, source, offset in ((sign, text, one) for sign, text, offsets in sides for one in offsets):
            line = source.position(offset)[0]
            text = source.text[source.offset(line, 1) : source.offset(line + 1, 1)]
            lines.setdefault((sign, line), (sign, offset, f"{sign} line {line}: {one_line(text)}"))
    return list(lines.values())


def _words(nodes: Sequence[Node]) -> tuple[list[str], list[int]]:
    words, offsets = [], []
    for node in significant(nodes):
        inner, places = _words(node.children)
        closer = {"(": [")"], "[": ["]"], "{": ["}"]}[node.text] if node.kind == "group" else []
        words += [node.text, *inner, *closer]
        offsets += [node.start, *places, *[node.end - 1] * len(closer)]
    return words, offsets


def _is_ghost(statement: Statement) -> bool:
    texts = [node.text for node in statement.nodes]
    wraps_ghost = statement.kind == "let" and texts[-4:] == ["=", "Ghost", "(", ";"]
    return statement.kind in _GHOST or wraps_ghost or texts[:2] == ["broadcast", "use"]


def _plain(nodes: Sequence[Node], without: Sequence[Span], around: str = "") -> list[Node]:
    kept: list[Node] = []
    index = 0
    while (index := skip_attributes(nodes, index)) < len(nodes):
        node, index = nodes[index], index + 1
        if any(span.start <= node.start < span.end for span in without):
            continue
        node = node._replace(children=tuple(_plain(node.children, without, node.text)))
        if node.text == ":" and [earlier.text for earlier in kept[-2:-1]] == ["in"]:
            kept.pop()  # `for x in name: xs` names the iterator for invariants.
        elif kept and (kept[-1].text, node.text) == ("as", "int"):
            kept.pop()  # In a specification every integer is an `int` already.
        elif kept and (kept[-1].text, node.text) == ("@", "["):
            kept[-1] = node
        elif node.text == "{" and not node.children and kept and kept[-1].text == "else":
            kept.pop()
        else:
            kept.append(node)
    if around == "(":  # the commas beside an argument's braces are not spare
        kept = _unbracketed(kept)
    kept = _unbracketed(significant(_result_unnamed(_tail_unmatched(kept))))
    is_match = any(node.text == "=>" for node in kept)
    kept = [node for node in kept if not (is_match and node.text == ",")]
    return kept[:-1] if kept and kept[-1].text == ";" else kept


def _tail_unmatched(nodes: list[Node]) -> list[Node]:
    """`match e { r => r }` and `match e { () => {} }` are `e`, and let a proof follow it."""
    arm = [node.text for node in nodes[-1].children] if nodes else []
    start = max((index for index, node in enumerate(nodes) if node.text == "match"), default=None)
    is_identity = arm == ["(", "=>"] or (
        len(arm) == 3 and arm[1:] == ["=>", arm[0]] and arm[0].isidentifier()
    )
    return [*nodes[:start], *nodes[start + 1 : -1]] if is_identity and start is not None else nodes


def _result_unnamed(nodes: list[Node]) -> list[Node]:
    """`let r = e; r` is `e`. A proof about a result needs such a name."""
    body = nodes[:-1] if nodes and nodes[-1].text == ";" else nodes
    jump = body[-2:-1] if [node.text for node in body[-2:-1]] == ["return"] else []
    end = len(body) - 2 - len(jump)
    lets = (i for i in range(max(end, 0)) if (body[i].text, body[i + 1].text) == ("let", body[-1].text))
    start = max(lets, default=None)
    if start is None or find(body, start, ";") != end:
        return nodes
    return [*body[:start], *jump, *body[find(body, start, "=") + 1 : end]]


def _unbracketed(nodes: Sequence[Node]) -> list[Node]:
    """Drop the brackets that change nothing."""
    kept: list[Node] = []
    for index, node in enumerate(nodes):
        before, after = kept[-1] if kept else at((), 0), at(nodes, index + 1).text
        is_lone = not any(inner.text in (",", ";") for inner in node.children)
        holds_one_value = before.text == "=>" or (is_lone and before.text in ("while", "if", "|"))
        is_operand = node.text == "(" or (node.text == "{" and before.text in ("&&", "||", "=", "return"))
        only_groups = is_operand and is_lone and _is_spare(before, node.children, after)
        is_argument = is_lone and bool(node.children) and before.text in ("", ",") and after in ("", ",")
        if only_groups or (node.text == "{" and (holds_one_value or is_argument)):
            kept += node.children
        else:
            kept.append(node)
    return kept


def _is_spare(before: Node, inside: Sequence[Node], after: str) -> bool:
    if (
        not inside
        or before.text in ("(", "[")
        or (before.text not in _OPENERS and before.text not in _BINDING)
    ):
        return False  # A unit, or the arguments of a call.
    left = -1 if before.text in _OPENERS else _BINDING[before.text]
    loosest = min((_BINDING[node.text] for node in inside if node.text in _BINDING), default=len(_LEVELS))
    right = _BINDING.get(after, -1) if after != "(" else len(_LEVELS)
    chains = loosest == _BINDING["=="]  # `(a < b) == c` is not `a < b == c`.
    fits_left = loosest > left or (loosest == left and (loosest in _ASSOCIATIVE or left == 0))
    return fits_left and (loosest > right or (loosest == right and not chains and loosest != _BINDING["==>"]))
