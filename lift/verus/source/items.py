"""Finds the items and functions in a token tree."""

from bisect import bisect_right
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import pairwise

from lift.errors import LimitError
from lift.verus.source.model import Function, Item, Mode, Owner, Source, Span
from lift.verus.source.statements import (
    CLAUSE_KEYWORDS,
    Nodes,
    Scanner,
    macro_end,
    name_in,
    span_of,
    verus_spec,
)
from lift.verus.source.tokens import Node, at, find, skip_angles, skip_attributes, skip_type, tokenize, walk

_MODIFIERS = frozenset(
    {"pub", "open", "closed", "uninterp", "broadcast", "const", "async", "unsafe", "extern", "default"}
    | {"spec", "proof", "exec", "axiom", "tracked", "ghost", "auto", "safe"}
)
_ENDS_AT_SEMICOLON = frozenset({"use", "type", "const", "static", "global", "assume_specification", "crate"})
_KEYWORDS = _ENDS_AT_SEMICOLON | {"fn", "mod", "impl", "trait", "struct", "enum", "union", "group"}
_VERUS_MACROS = frozenset({"verus", "verus_", "verus_keep_ghost", "verus_erase_ghost", "verus_impl"})
_MACHINE_MACROS = frozenset({"state_machine", "tokenized_state_machine", "tokenized_state_machine_vstd"})
# The modifiers that give a function its mode, and the attributes that do in a state machine.
_SPEC, _PROOF = frozenset({"spec", "invariant"}), frozenset({"proof", "axiom", "inductive"})
_SIGNATURE_ENDS = CLAUSE_KEYWORDS | {"{", ";", "where"}


def parse(text: str, path: str = "") -> Source:
    """Parse a Verus file. `path` serves only to place errors."""
    tokens, comments = tokenize(text, path)
    reader = _Reader(text, comments)
    try:
        reader.items_of(tokens)
    except RecursionError:
        raise LimitError("the code is nested too deeply", path, "Split the deepest function") from None
    items = sorted(reader.items, key=lambda item: item.start)
    functions = sorted(reader.functions, key=lambda function: function.start)
    templates = sorted(reader.templates, key=lambda function: function.start)
    return Source(
        text, path, tokens, comments, tuple(items), tuple(functions), tuple(templates), tuple(reader.assumed)
    )


@lru_cache(maxsize=64)
def parsed(text: str, file: str) -> Source:
    """Parse a file that many tasks or stages share, unless that was done lately."""
    return parse(text, file)


def state_machine(item: Item) -> str:
    """The name of the state machine that an item defines, if it defines one."""
    return at(_machine_in(item), 0).text


def _machine_in(item: Item) -> Nodes:
    """The definition of a state machine, from its name on."""
    if item.kind != "macro" or item.name not in _MACHINE_MACROS:
        return ()
    nodes = next(node for node in item.nodes[::-1] if node.kind == "group").children
    return nodes[skip_attributes(nodes, 0) :]


@dataclass(frozen=True)
class _Reader:
    """Reads the items of one scope. The readers of inner scopes add to the same lists."""

    text: str
    comments: tuple[Node, ...]
    items: list[Item] = field(default_factory=list)
    functions: list[Function] = field(default_factory=list)
    templates: list[Function] = field(default_factory=list)
    assumed: list[Function] = field(default_factory=list)
    in_verus: bool = False
    module: tuple[str, ...] = ()
    owner: Owner | None = None

    def items_of(self, nodes: Nodes) -> None:
        index = 0
        while index < len(nodes):
            if nodes[index].text == "#" and at(nodes, index + 1).text == "!":
                index += 3
                continue
            after = self.item(nodes, index)
            if after == index:
                after = self._macro_call(nodes, index)
            # What starts no item is skipped up to the next place where one could start.
            index = after if after > index else find(nodes, index, ";", "{") + 1

    def item(self, nodes: Nodes, first: int) -> int:
        lead = skip_attributes(nodes, first)
        kind, keyword = _keyword(nodes, lead)
        if not kind:
            return first
        name = at(nodes, keyword + 1 + (at(nodes, keyword + 1).text in ("!", "mut")))
        if kind == "fn":
            after = self._function(nodes, first, lead, keyword + 1)
        elif kind == "assume_specification":
            self._assumed(nodes, first, lead, keyword)
            after = find(nodes, keyword, ";") + 1
        elif kind in ("const", "static") and nodes[lead].text != kind and _has_body(nodes, keyword):
            after = Scanner(self.item).clauses(nodes, find(nodes, keyword, "ensures", "{"), [])[1] + 1
        elif kind in _ENDS_AT_SEMICOLON:
            after = find(nodes, keyword, ";") + 1
        else:
            after = skip_type(nodes, keyword, ("{", ";")) + 1
        after = min(after, len(nodes))
        item = self._add(kind, name.text if name.kind == "name" else "", nodes, first, after)
        contents = nodes[after - 1].children
        if kind == "mod":
            replace(self, module=(*self.module, item.name), owner=None).items_of(contents)
        elif kind in ("impl", "trait"):
            replace(self, owner=self._owner(item, nodes[keyword:after])).items_of(contents)
        elif kind == "extern":
            self.items_of(contents)
        elif kind == "macro_rules":
            inner = replace(self, items=[], functions=self.templates, assumed=[], in_verus=False, owner=None)
            for arrow, transcriber in pairwise(contents):
                inner.items_of(_as_code(transcriber.children) if arrow.text == "=>" else ())
        return after

    def _macro_call(self, nodes: Nodes, first: int) -> int:
        lead = skip_attributes(nodes, first)
        after = macro_end(nodes, lead)
        if after > lead:
            name = nodes[after - 3].text
            item = self._add("macro", name, nodes, first, after + (at(nodes, after).text == ";"))
            if name in _VERUS_MACROS:
                replace(self, in_verus=True).items_of(nodes[after - 1].children)
            elif definition := _machine_in(item):
                self._machine(item, definition)
        return after

    def _machine(self, item: Item, nodes: Nodes) -> None:
        """Its functions become methods of `State`, in a module of its own name."""
        generics = self._text(nodes, 1, skip_angles(nodes, 1)) if at(nodes, 1).text == "<" else ""
        owner = Owner("impl", item.start, item.end, None, None, f"State{generics}", None)
        inner = replace(self, items=[], functions=self.templates, in_verus=True, owner=owner)
        replace(inner, module=(*self.module, nodes[0].text)).items_of(nodes[-1].children)

    def _add(self, kind: str, name: str, nodes: Nodes, first: int, after: int) -> Item:
        own = tuple(nodes[first:after])
        item = Item(
            kind, name, self._start(own[0].start), own[-1].end, self.in_verus, self.module, own, self.owner
        )
        self.items.append(item)
        return item

    def _start(self, offset: int) -> int:
        """The start of the doc comments that stand before an offset, plain comments between them or not."""
        start = offset
        for index in range(bisect_right(self.comments, offset, key=lambda c: c.end) - 1, -1, -1):
            comment = self.comments[index]
            if self.text[comment.end : offset].strip():
                break
            offset = comment.start
            if comment.text[:3] in ("///", "/**") and comment.text[:4] not in ("////", "/***", "/**/"):
                start = offset
        return start

    def _owner(self, item: Item, nodes: Nodes) -> Owner:
        opening = 1 if item.kind == "impl" else 2
        index = skip_angles(nodes, opening) if at(nodes, opening).text == "<" else opening
        where = skip_type(nodes, index, ("where", "{"))
        trait: str | None = item.name
        self_type = "Self"
        if item.kind == "impl":
            split = skip_type(nodes, index, ("for", "where", "{"))
            trait = self._text(nodes, index, split) if split < where else None
            self_type = self._text(nodes, split + 1 if split < where else index, where)
        generics, bounds = span_of(nodes, opening, index), span_of(nodes, where, len(nodes) - 1)
        return Owner(item.kind, item.start, item.end, generics, bounds, self_type, trait)

    def _text(self, nodes: Nodes, first: int, after: int) -> str:
        span = span_of(nodes, first, after)
        return self.text[span.start : span.end] if span else ""

    def _assumed(self, nodes: Nodes, first: int, lead: int, keyword: int) -> None:
        """Its path stands after its generics. Read without that, it has the form of a function."""
        path = skip_angles(nodes, keyword + 1) if at(nodes, keyword + 1).text == "<" else keyword + 1
        if at(nodes, path).text == "[":
            name = nodes[keyword]._replace(
                text=self.text[nodes[path].start + 1 : nodes[path].end - 1].strip()
            )
            plain = (*nodes[:keyword], name, *nodes[keyword + 1 : path], *nodes[path + 1 :])
            replace(self, functions=self.assumed)._function(plain, first, lead, keyword)

    def _function(self, nodes: Nodes, first: int, lead: int, name: int) -> int:
        params = skip_angles(nodes, name + 1) if at(nodes, name + 1).text == "<" else name + 1
        if at(nodes, params).text != "(":
            return params
        modifiers = tuple(node.text for node in nodes[lead:name] if node.kind == "name" and node.text != "fn")
        attributes = walk(nodes[first:lead])
        said = {*modifiers, *(at(node.children, 0).text for node in nodes[first:lead] if self.owner)}
        mode: Mode = "spec" if said & _SPEC else "proof" if said & _PROOF else "exec"
        where = skip_type(nodes, params + 1, _SIGNATURE_ENDS)
        result = nodes[params:where]
        result = result[find(result, 0, "->") + 1 : find(result, 0, "by")]
        return_name, return_type = _result(result)
        signature_end = skip_type(nodes, where, _SIGNATURE_ENDS - {"where"})
        scanner = Scanner(replace(self, owner=None).item)
        clauses, index = scanner.clauses(nodes, signature_end, [])
        body = scanner.block(nodes[index], mode, "body") if at(nodes, index).text == "{" else None
        after = index + (at(nodes, index).text in ("{", ";"))
        spec = None if self.in_verus else verus_spec(nodes, first)
        hashes = [i for i in range(first, lead) if nodes[i].text == "#"]
        function = Function(
            name=nodes[name].text,
            mode=mode,
            start=self._start(nodes[first].start),
            end=nodes[after - 1].end,
            signature=Span(nodes[lead].start, nodes[signature_end - 1].end),
            in_verus=self.in_verus,
            attributes=tuple(Span(nodes[i].start, nodes[find(nodes, i, "[")].end) for i in hashes),
            modifiers=modifiers + ("broadcast",) * any(n.text == "broadcast_forall" for n in attributes),
            generics=span_of(nodes, name + 1, params),
            where=span_of(nodes, where, signature_end),
            params=Span(nodes[params].start, nodes[params].end),
            return_name=name_in(spec) if spec else return_name,
            return_type=return_type,
            clauses=clauses,
            body=body,
            owner=self.owner,
            module=self.module,
            by_attribute=spec is not None,
            returns_tracked=at(at(result, 0).children, 0).text == "tracked",
        )
        self.functions.append(function)
        return after


def _as_code(nodes: Nodes) -> tuple[Node, ...]:
    """What a macro writes, with `$x` as one name, and one round of each `$(...)*`."""
    code: list[Node] = []
    index = 0
    while index < len(nodes):
        node, following = nodes[index], at(nodes, index + 1)
        if node.text == "$" and following.text == "(":
            code += _as_code(following.children)
            index = find(nodes, index + 2, "*", "+", "?") + 1
        elif node.text == "$" and following.kind == "name":
            code.append(Node("name", f"${following.text}", node.start, following.end))
            index += 2
        else:
            code.append(node._replace(children=_as_code(node.children)))
            index += 1
    return tuple(code)


def _keyword(nodes: Nodes, lead: int) -> tuple[str, int]:
    """The kind of the item whose modifiers start at `lead`, and the index of its keyword."""
    index = lead
    while (text := at(nodes, index).text) in _MODIFIERS:
        following = at(nodes, index + 1)
        if text == "const" and following.text not in _MODIFIERS | {"fn", "{"}:
            break
        has_argument = following.kind == "string" or (following.text == "(" and text != "proof")
        index += 1 + has_argument
        if text == "extern" and at(nodes, index).text in ("{", "crate"):
            return "extern", index - 1
    following = at(nodes, index + 1)
    if text == "macro_rules" and following.text == "!":
        return text, index
    if text in ("impl", "use", "assume_specification") and following.text in ("<", "::", "{", "[", "(", "&"):
        return text, index
    return (text if text in _KEYWORDS and following.kind == "name" else ""), index


def _has_body(nodes: Nodes, keyword: int) -> bool:
    """Whether this is `exec const X: T ensures ... { ... }`, which has no `;`."""
    return at(nodes, find(nodes, keyword, "=", ";", "ensures", "{")).text in ("ensures", "{")


def _result(nodes: Nodes) -> tuple[str | None, Span | None]:
    """The name and type of `(name: Type)`, `(tracked name: Type)` or a bare type."""
    if len(nodes) == 1 and nodes[0].text == "(":
        inner = nodes[0].children
        colon = find(inner, 0, ":")
        if 0 < colon < len(inner):
            name = inner[colon - 1]
            return name.text if name.kind == "name" else None, span_of(inner, colon + 1, len(inner))
    return None, span_of(nodes, 0, len(nodes))
