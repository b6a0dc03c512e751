"""Finds the statements and blocks in a token tree.

Expressions are not built. It is enough to know whether an operand or an operator comes next: that tells
a closure's bar from `|`, and a block from a struct literal or from the body that follows a condition.
Malformed code gets some structure rather than an error, since judging syntax is the job of Verus.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from lift.verus.source.model import Block, Clause, Mode, Span, Statement
from lift.verus.source.tokens import Node, at, find, skip_angles, skip_attributes, walk

Nodes = Sequence[Node]

CLAUSE_KEYWORDS = frozenset(
    {"requires", "ensures", "default_ensures", "recommends", "returns", "decreases", "when", "via"}
    | {"invariant", "invariant_except_break", "invariant_ensures", "opens_invariants", "no_unwind"}
)
_LOOPS = ("while", "for", "loop")
_OWN_KINDS = ("if", "match", "return", "break", "continue", *_LOOPS)
_PREFIXES = frozenset({"return", "break", "move", "mut", "async", "static", "tracked", "dyn"})
_REVEALS = frozenset({"reveal", "reveal_with_fuel", "reveal_strlit", "hide"})
#: vstd's macros that are given blocks of proof, and the tokens that come just ahead of such a block.
_PROOF_FOLLOWS = {
    "calc": (";", "(", "==", "<", "<=", ">", ">=", "==>", "<==>"),
    "assert_by_contradiction": (",",),
    r"assert_i?(seq|set|map|multiset)s_equal": ("=>",),
}


#: Those whose last block runs while an invariant is open, and must restore it.
_OPENS_INVARIANT = re.compile(r"atomic_with_ghost|open_(atomic|local)_invariant(_in_proof)?")


def _opened_block(arguments: Nodes) -> int:
    """The index of the block in `... name => { }`, or 0 if the arguments do not end so."""
    ends = (n for n in range(2, len(arguments)) if (arguments[n - 1].text, arguments[n].text) == ("=>", "{"))
    return max(ends, default=0)


def takes_proof(macro: str) -> bool:
    return any(re.fullmatch(names, macro) for names in _PROOF_FOLLOWS)


def span_of(nodes: Nodes, first: int, after: int) -> Span | None:
    after = min(after, len(nodes))
    return Span(nodes[first].start, nodes[after - 1].end) if first < after else None


@dataclass(frozen=True)
class Scanner:
    """Each method reads from an index, adds the blocks that it meets to `out`, and gives the next index."""

    # Reads the item that starts at an index; gives the same index if there is none.
    item: Callable[[Nodes, int], int]

    def block(self, group: Node, mode: Mode, role: str, head: int | None = None) -> Block:
        nodes = group.children
        statements = []
        index = 0
        while index < len(nodes):
            if nodes[index].text == ";":
                index += 1
            elif nodes[index].text == "#" and at(nodes, index + 1).text == "!":
                index += 3
            else:
                statement, index = self._statement(nodes, index, mode)
                statements.append(statement)
        head = group.start if head is None else head
        return Block(group.start, group.end, True, mode, role, head, tuple(statements))

    def clauses(self, nodes: Nodes, index: int, out: list[Block]) -> tuple[tuple[Clause, ...], int]:
        clauses = []
        while at(nodes, index).text in CLAUSE_KEYWORDS:
            keyword = nodes[index]
            index += 1
            expressions = []
            while _starts_clause_expression(nodes, index):
                first, index = index, max(self._expression(nodes, index, "spec", out, False), index + 1)
                expressions.append(Span(nodes[first].start, nodes[index - 1].end))
                if at(nodes, index).text != ",":
                    break
                index += 1
            clauses.append(Clause(keyword.text, keyword.start, nodes[index - 1].end, tuple(expressions)))
        return tuple(clauses), index

    def attribute_clauses(self, spec: Node) -> tuple[Clause, ...]:
        return self.clauses(spec.children, find(spec.children, 0, *CLAUSE_KEYWORDS), [])[0]

    def _statement(self, nodes: Nodes, first: int, mode: Mode) -> tuple[Statement, int]:
        out: list[Block] = []
        index = self.item(nodes, first)
        kind = "item"
        if index == first:
            kind, index = _classify(nodes, first)
            if kind in ("let", "ghost_let"):
                inner = _ghost(mode) if kind == "ghost_let" else mode
                index = find(nodes, index, "=", ">=", ">>=", ";")
                if at(nodes, index).text != ";":
                    index = self._expression(nodes, index + 1, inner, out)
            else:
                index = self._statement_expression(nodes, index, mode, out)
            if at(nodes, index).text == ";":
                index += 1
            index = min(max(index, first + 1), len(nodes))
        if kind in _LOOPS and out and (spec := verus_spec(nodes, first)):
            out[-1] = replace(out[-1], clauses=self.attribute_clauses(spec), spec=spec)
        last = nodes[index - 1]
        tail = index == len(nodes) and last.text != ";" and kind != "item"
        own = tuple(nodes[first:index])
        return Statement(kind, nodes[first].start, last.end, tail, tuple(out), own), index

    def _statement_expression(self, nodes: Nodes, index: int, mode: Mode, out: list[Block]) -> int:
        """An expression that, if it starts like a block, ends with that block."""
        if index >= len(nodes) or _classify(nodes, index)[0] in ("expr", "return", "break", "continue"):
            return self._expression(nodes, index, mode, out)
        index = self._operand(nodes, index, mode, out, True)
        if nodes[index - 1].text == "{" and at(nodes, index).text not in (".", "?"):
            return index
        return self._expression(nodes, index, mode, out, after_operand=True)

    def _expression(
        self,
        nodes: Nodes,
        index: int,
        mode: Mode,
        out: list[Block],
        structs: bool = True,
        after_operand: bool = False,
    ) -> int:
        while index < len(nodes):
            node, following = nodes[index], at(nodes, index + 1)
            text = node.text
            if text in (",", ";", "=>"):
                break
            if text == "#" and (skipped := skip_attributes(nodes, index)) > index:
                index = skipped
            elif not after_operand:
                if index and nodes[index - 1].text == ".." and not structs and _ends_header(text):
                    break
                if text == "let":
                    index = find(nodes, index, "=") + 1
                elif text in ("forall", "exists", "choose") and following.text == "|":
                    index, mode = find(nodes, index + 2, "|") + 1, "spec"
                elif node.kind == "lifetime" and following.text == ":":
                    index += 2
                elif text in _PREFIXES or (node.kind == "punct" and text not in ("|", "||", "<")):
                    index += 1
                else:
                    index, after_operand = self._operand(nodes, index, mode, out, structs), True
            elif node.kind == "group":
                if text == "{" and not structs:
                    break
                wrapped = nodes[index - 1].text in ("Ghost", "Tracked")
                self._contents(node, _ghost(mode) if wrapped else mode, out)
                index += 1
            elif text == "::" and following.text in ("<", "<<"):
                index = skip_angles(nodes, index + 1)
            elif text in (".", "->", "::", "is"):
                index += 2
            elif text in ("?", "@") or (text == "!" and following.text in ("is", "has")):
                index += 1
            elif text == "as":
                index = _skip_cast(nodes, index + 1)
            elif text == "matches":
                index = _skip_pattern(nodes, index + 1)
            elif text == "else" and following.text == "{":
                out.append(self.block(following, mode, "else"))
                index += 2
            elif node.kind == "punct" or text in ("has", "implies"):
                index, after_operand = index + 1, False
            else:
                break
        return min(index, len(nodes))

    def _operand(self, nodes: Nodes, index: int, mode: Mode, out: list[Block], structs: bool) -> int:
        node, following = nodes[index], at(nodes, index + 1)
        text = node.text
        if text == "{":
            out.append(self.block(node, mode, "plain"))
        elif node.kind == "group":
            self._contents(node, mode, out)
        elif text == "if":
            return self._if(nodes, index, mode, out)
        elif text == "match":
            return self._match(nodes, index, mode, out)
        elif text in _LOOPS:
            return self._loop(nodes, index, mode, out)
        elif text in ("|", "||"):
            return self._closure(nodes, index, mode, out, structs)
        elif text == "<":
            return skip_angles(nodes, index)
        elif text == "assert" and following.text in ("(", "forall"):
            return self._assert(nodes, index, out)
        elif text == "assume" and following.text == "(":
            self._contents(following, "spec", out)
            return index + 2
        elif text in ("proof", "unsafe", "const") and following.text == "{":
            is_proof = text == "proof"
            out.append(
                self.block(
                    following, "proof" if is_proof else mode, text if is_proof else "plain", node.start
                )
            )
            return index + 2
        elif (after := macro_end(nodes, index)) > index:
            self._macro(nodes[after - 3].text, nodes[after - 1], mode, out)
            return after
        return index + 1

    def _contents(self, group: Node, mode: Mode, out: list[Block]) -> None:
        index = 0
        while index < len(group.children):
            after = self._expression(group.children, index, mode, out)
            index = max(after, index + 1)

    def _macro(self, name: str, group: Node, mode: Mode, out: list[Block]) -> None:
        if leads := next((leads for names, leads in _PROOF_FOLLOWS.items() if re.fullmatch(names, name)), ()):
            head = group.start
            for before, node in pairwise(group.children):
                if node.text == "{" and before.text in leads:
                    out.append(self.block(node, "proof", "macro", head))
                    head = node.end
        elif _OPENS_INVARIANT.fullmatch(name) and (block := _opened_block(group.children)):
            inside = group.children
            head = min(find(inside, 0, ";") + 1, block - 2)  # where the names for the block start
            self._contents(group._replace(children=inside[:head]), mode, out)
            is_ghost = name.endswith(("ghost", "proof"))
            out.append(self.block(inside[block], "proof" if is_ghost else mode, "opened", inside[head].start))
        elif name in ("proof", "proof_decl") and group.text == "{":
            out.append(replace(self.block(group, "proof", "proof"), declares=name == "proof_decl"))
        else:
            self._contents(group, _ghost(mode) if name in ("proof", "proof_decl") else mode, out)

    def _if(self, nodes: Nodes, first: int, mode: Mode, out: list[Block]) -> int:
        index = self._expression(nodes, first + 1, mode, out, False)
        if at(nodes, index).text != "{":
            return index
        then = self.block(nodes[index], mode, "then", nodes[first].start)
        out.append(replace(then, condition=span_of(nodes, first + 1, index)))
        branch = at(nodes, index + 2)
        if at(nodes, index + 1).text != "else" or branch.text not in ("{", "if"):
            return index + 1
        if branch.text == "{":
            out.append(self.block(branch, mode, "else"))
            return index + 3
        inner: list[Block] = []
        after = self._if(nodes, index + 2, mode, inner)
        out.append(_unbraced(nodes, index + 2, after, mode, "else", branch.start, inner))
        return after

    def _match(self, nodes: Nodes, first: int, mode: Mode, out: list[Block]) -> int:
        end = self._expression(nodes, first + 1, mode, out, False)
        if at(nodes, end).text != "{":
            return end
        arms = nodes[end].children
        index = skip_attributes(arms, 0)
        while index < len(arms):
            head = arms[index].start
            index = find(arms, index, "if", "=>")
            if at(arms, index).text == "if":
                index = find(arms, self._expression(arms, index + 1, mode, out), "=>")
            body = index + 1
            inner: list[Block] = []
            index = max(self._statement_expression(arms, body, mode, inner), body)
            out += _as_block(arms, body, index, mode, "arm", head, inner)
            index = skip_attributes(arms, index + (at(arms, index).text == ","))
        return end + 1

    def _loop(self, nodes: Nodes, first: int, mode: Mode, out: list[Block]) -> int:
        index = first + 1
        if nodes[first].text == "for":
            index = find(nodes, index, "in") + 1
        if nodes[first].text != "loop":
            index = self._expression(nodes, index, mode, out, False)
        condition = span_of(nodes, first + 1, index)
        clauses, index = self.clauses(nodes, index, out)
        if at(nodes, index).text != "{":
            return index
        body = self.block(nodes[index], mode, "loop", nodes[first].start)
        out.append(replace(body, condition=condition, clauses=clauses))
        return index + 1

    def _closure(self, nodes: Nodes, first: int, mode: Mode, out: list[Block], structs: bool) -> int:
        index = first + 1 if nodes[first].text == "||" else find(nodes, first + 1, "|") + 1
        if at(nodes, index).text == "->":
            index = find(nodes, index, "{", "requires", "ensures")
        clauses: tuple[Clause, ...] = ()
        if at(nodes, index).text in ("requires", "ensures"):
            clauses, index = self.clauses(nodes, index, out)
        inner: list[Block] = []
        after = self._expression(nodes, index, mode, inner, structs)
        body = _as_block(nodes, index, after, mode, "closure", nodes[first].start, inner)
        out += [replace(block, clauses=clauses) for block in body]
        return after

    def _assert(self, nodes: Nodes, first: int, out: list[Block]) -> int:
        if nodes[first + 1].text == "(":
            self._contents(nodes[first + 1], "spec", out)
            index = first + 2
        else:
            index = self._expression(nodes, first + 1, "spec", out, False)
        if at(nodes, index).text != "by":
            return index
        claim, after = span_of(nodes, first + 1, index), at(nodes, index + 1)
        prover = at(after.children, 0).text if after.text == "(" else ""
        clauses, index = self.clauses(nodes, index + 1 + (after.text == "("), out)
        if at(nodes, index).text != "{":
            return index
        body = self.block(nodes[index], "proof", "by", nodes[first].start)
        out.append(replace(body, condition=claim, clauses=clauses, prover=prover))
        return index + 1


def macro_end(nodes: Nodes, index: int) -> int:
    """The index after the `path!(...)` that starts at `index`, or `index` if there is none."""
    name = index + (at(nodes, index).text == "::")
    while at(nodes, name + 1).text == "::":
        name += 2
    called = at(nodes, name + 1).text == "!" and at(nodes, name + 2).kind == "group"
    return name + 3 if called and nodes[name].kind == "name" else index


def verus_spec(nodes: Nodes, first: int) -> Node | None:
    """Among the attributes at an index, the arguments of `verus_spec`, or its name if it has none."""
    inside = list(walk(nodes[first : skip_attributes(nodes, first)]))  # a `cfg_attr` may hold it
    index = find(inside, 0, "verus_spec")
    return inside[index + (at(inside, index + 1).text == "(")] if index < len(inside) else None


def name_in(spec: Node) -> str | None:
    """The `out` of `verus_spec(out => ...)`: a function's result, or a loop's iterator."""
    name, arrow = at(spec.children, 0), at(spec.children, 1)
    return name.text if name.kind == "name" and arrow.text in ("=>", ":") else None


def _ghost(mode: Mode) -> Mode:
    return "proof" if mode == "exec" else mode


def _ends_header(text: str) -> bool:
    return text == "{" or text in CLAUSE_KEYWORDS


def _starts_clause_expression(nodes: Nodes, index: int) -> bool:
    text, following = at(nodes, index).text, at(nodes, index + 1).text
    if text == "{":
        return following == "," or following in CLAUSE_KEYWORDS
    if text in ("when", "via"):
        return following in (".", ",", "@", "==")
    return text not in ("", ";") and text not in CLAUSE_KEYWORDS


def _classify(nodes: Nodes, index: int) -> tuple[str, int]:
    """A statement's kind, and its index after attributes and label."""
    index = skip_attributes(nodes, index)
    if at(nodes, index).kind == "lifetime" and at(nodes, index + 1).text == ":":
        index += 2
    text, following = at(nodes, index).text, at(nodes, index + 1).text
    if text == "let":
        ghost = following in ("ghost", "tracked") and at(nodes, index + 2).text not in ("=", ":", ";")
        kind = "ghost_let" if ghost else "let"
    elif text in _OWN_KINDS or (text in ("assert", "assume") and following in ("(", "forall")):
        kind = text
    elif text in _REVEALS and following == "(":
        kind = "reveal"
    elif (text, following) in (("proof", "{"), ("proof", "!"), ("proof_decl", "!")):
        kind = "proof"
    elif text == "{" or (text in ("unsafe", "const") and following == "{"):
        kind = "block"
    else:
        kind = "macro" if macro_end(nodes, index) > index else "expr"
    return kind, index


def _unbraced(
    nodes: Nodes, first: int, after: int, mode: Mode, role: str, head: int, inner: list[Block]
) -> Block:
    own = tuple(nodes[first:after])
    statement = Statement(_classify(own, 0)[0], own[0].start, own[-1].end, True, tuple(inner), own)
    return Block(statement.start, statement.end, False, mode, role, head, (statement,))


def _as_block(
    nodes: Nodes, first: int, after: int, mode: Mode, role: str, head: int, inner: list[Block]
) -> list[Block]:
    """The body of an arm or closure, given the blocks found in it. There is none if it is missing."""
    if first >= min(after, len(nodes)):
        return []
    if after == first + 1 and nodes[first].text == "{":
        return [replace(inner[0], role=role, head=head)]
    return [_unbraced(nodes, first, after, mode, role, head, inner)]


def _skip_path(nodes: Nodes, index: int) -> int:
    while at(nodes, index).text in ("&", "*", "-", "const", "mut", "dyn", "::"):
        index += 1
    while at(nodes, index + 1).text == "::":
        index += 2
    return index


def _skip_cast(nodes: Nodes, index: int) -> int:
    index = _skip_path(nodes, index)
    if at(nodes, index).text == "<":
        return skip_angles(nodes, index)
    generic = at(nodes, index + 1).text == "<" and at(nodes, index).text[:1].isupper()
    return skip_angles(nodes, index + 1) if generic else index + 1


def _skip_pattern(nodes: Nodes, index: int) -> int:
    index = _skip_path(nodes, index)
    if at(nodes, index).text == "<":
        return _skip_pattern(nodes, skip_angles(nodes, index))
    has_fields = at(nodes, index).kind == "name" and at(nodes, index + 1).text in ("(", "{")
    return index + 1 + has_fields


def matched_value(loop: Statement) -> Span | None:
    """Return the `value` of a `while let pattern = value`, unless more conditions follow it."""
    if loop.kind != "while" or (condition := loop.condition) is None:
        return None
    nodes = [node for node in loop.nodes if condition.start <= node.start < condition.end]
    is_plain = at(nodes, 0).text == "let" and find(nodes, 0, "&&") == len(nodes)
    return span_of(nodes, find(nodes, 0, "=") + 1, len(nodes)) if is_plain else None
