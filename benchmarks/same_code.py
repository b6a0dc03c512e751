"""Tell whether a file has the code and contracts of another, by erasing ghost code from their tokens.

This is a second opinion on the grader, and shares with it only the reading of tokens and items. It knows the
Verus that Verus-Bench is written in, and no more.
"""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from lift.verus.source import Function, Node, Source, parse, walk
from lift.verus.source.tokens import at, find, skip_attributes

_LOOP_CLAUSES = ("invariant", "invariant_except_break", "invariant_ensures", "ensures", "decreases")
_GHOST_CALLS = ("assert", "assume", "reveal", "reveal_with_fuel", "hide")
_TRUST = {
    "assume",
    "admit",
    "external_body",
    "external",
    "axiom",
    "assume_specification",
    "assume_termination",
}
_TRUST |= {"exec_allows_no_decreases_clause", "external_fn_specification"}
_TIGHTEST_LAST = [
    "= += -= *= /=",
    "<==>",
    "==>",
    "||",
    "&&",
    "== != < <= > >= =~=",
    "^",
    "<< >>",
    "+ -",
    "* / %",
    "as",
]
_BINDING = {sign: rank for rank, signs in enumerate(_TIGHTEST_LAST, 1) for sign in signs.split()}
_OPENERS = ("", ",", ";", "if", "while", "return", "in", "|", "{", "=>")


def _after_assertion(nodes: Sequence[Node], index: int) -> int:
    index = find(nodes, index, "by", ";") if nodes[index + 1].text == "forall" else index + 2
    if at(nodes, index).text != "by":
        return index
    index += 1 + (at(nodes, index + 1).text == "(")
    index = _body_after(nodes, index) if at(nodes, index).text == "requires" else index
    return index + (at(nodes, index).text == "{")


def _body_after(nodes: Sequence[Node], index: int) -> int:
    """The index of the braces that end a list of clauses."""
    open_branches = 0
    for position in range(index + 1, len(nodes)):
        text, before = nodes[position].text, nodes[position - 1].text
        open_branches += text in ("if", "match")
        if text == ";":
            return position
        if text == "{" and before not in ("else", "|", "&&&", "|||", *_BINDING):
            if not open_branches:
                return position
            open_branches -= 1
    return len(nodes)


def _after_ghost(nodes: Sequence[Node], index: int) -> int:
    """The index after the ghost code that starts at an index; the same index if none does."""
    text, following = nodes[index].text, at(nodes, index + 1).text
    if (text, following) == ("proof", "{"):
        return index + 2
    if text in _GHOST_CALLS and following in ("(", "forall"):
        return _after_assertion(nodes, index)
    if text == "let" and following in ("ghost", "tracked"):
        return find(nodes, index, ";")
    if text in _LOOP_CLAUSES:
        return _body_after(nodes, index)
    if index and nodes[index - 1].text == "in" and following == ":":  # the ghost name of an iterator
        return index + 2
    return index


def _is_spare(before: str, bracket: str, inside: Sequence[str], after: str) -> bool:
    """Whether brackets round one expression change nothing. Lifting adds braces, to make room for a step."""
    openers = {"(": _OPENERS, "{": ("", ",", "if", "while")}.get(bracket)
    if not (openers and inside) or "," in inside or ";" in inside or before not in (*openers, *_BINDING):
        return False
    if "forall" in inside or "exists" in inside or "if" in inside:
        return after in ("", ",", ";")
    loosest = min((_BINDING[text] for text in inside[1:] if text in _BINDING), default=99)
    if after in (".", "[", "@", "("):
        return loosest == 99 and inside[0] not in ("*", "&", "-", "!")
    left, right = _BINDING.get(before, 0), _BINDING.get(after, 0)
    chains = loosest == left == _BINDING["&&"] or loosest == left == _BINDING["==>"]
    return (loosest > left or chains) and loosest >= right + (
        after in ("==>", "==", "<", "<=", ">", ">=", "!=")
    )


def _kept(nodes: Sequence[Node], erase: bool) -> list[Node]:
    kept, index = list[Node](), 0
    while index < len(nodes):
        after = max(skip_attributes(nodes, index), _after_ghost(nodes, index) if erase else index)
        is_idle = nodes[index].text in (",", ";") and (not kept or kept[-1].text in (";", "{"))
        kept += [nodes[index]] * (after == index and not is_idle)
        index = max(after, index + 1)
    return kept


def words(nodes: Sequence[Node], erase: bool = False) -> list[str]:
    """The tokens, without attributes and spare punctuation, and with `erase` without ghost code."""
    kept, found = _kept(nodes, erase), list[str]()
    for index, node in enumerate(kept):
        before, after = kept[index - 1].text if index else "", at(kept, index + 1).text
        if node.kind == "group":
            inner = words(node.children, erase)
            is_spare = _is_spare(
                before, node.text, [each.text for each in _kept(node.children, erase)], after
            )
            found += inner if is_spare else [node.text, *inner, "end"]
        else:
            found.append(node.text)
    return found[:-1] if found[-1:] in ([","], [";"]) else found


def _parts(source: Source, function: Function) -> dict[str, object]:
    def spelt(start: int, end: int, erase: bool = False) -> list[str]:
        return words(source.nodes_between(start, end), erase)

    contract = [
        (clause.keyword, spelt(*span))
        for clause in function.clauses
        for span in clause.expressions
        if clause.keyword != "decreases"
    ]
    parts = {"signature": spelt(*function.signature), "contract": contract}
    if function.body and function.mode != "proof":
        parts["body"] = spelt(function.body.start, function.body.end, erase=function.mode == "exec")
    return parts


@lru_cache(maxsize=512)
def _items(text: str) -> tuple[dict[str, tuple[str, dict[str, object]]], Counter[str]]:
    """The mode and the parts of each item by its name, and how often each word for trust occurs."""
    source = parse(text)
    items = {
        f"fn {function.name}": (function.mode, _parts(source, function)) for function in source.functions
    }
    for item in source.items:
        if item.kind in ("struct", "enum", "const", "static", "type"):
            items[f"{item.kind} {item.name}"] = ("exec", {"body": words(item.nodes)})
    items |= {f"fn {f.name}": ("unchecked", _parts(source, f)) for f in source.functions if not f.in_verus}
    return items, Counter(node.text for node in walk(source.tokens) if node.text in _TRUST)


def differences(given: str, answer: str) -> list[str]:
    """What an answer changes. It may add lemmas and spec functions, and do as it likes with a bare lemma."""
    (old, trusted), (new, trusts), found = _items(given), _items(answer), []
    for name, (mode, parts) in old.items():
        if mode == "proof" and not parts["contract"]:
            continue
        if name not in new:
            found.append(f"omits {'' if mode in ('exec', 'unchecked') else f'{mode} '}{name}")
        elif new[name][0] != mode and name != "fn main":
            found.append(f"changes the mode of {name}")
        else:
            found += [
                f"changes the {part} of {name}" for part in parts if parts[part] != new[name][1].get(part)
            ]
    found += [f"adds {name}" for name, (mode, _) in new.items() if name not in old and mode == "exec"]
    return found + [f"adds `{word}`" for word in trusts - trusted]
