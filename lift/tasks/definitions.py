"""The items of a program as a prompt shows them, and which of them a name may mean.

Names are not resolved. A method is meant only if its type or trait is named too.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from math import log
from textwrap import dedent

from lift.tasks.model import splice
from lift.tasks.steps import flat_tokens, tokens_between
from lift.verus.source import Function, Item, Source, parsed, walk
from lift.verus.source.items import state_machine

_DECLARES = frozenset({"struct", "enum", "fn", "type", "const", "trait"})
_CALLED = "()"


@dataclass(frozen=True, eq=False)
class Definition:
    file: str
    item: Item
    function: Function | None
    #: The `impl` or trait around it up to the brace, and where that starts.
    head: str
    head_start: int
    #: Without comments, and without the body of a function that is no specification.
    text: str
    #: The words that may mean it, of which any will do; and for a member, its type and trait.
    names: frozenset[str]
    owners: frozenset[str]
    words: frozenset[str]

    @property
    def is_ghost(self) -> bool:
        """Whether a proof can use it."""
        return not self.function or self.function.mode != "exec" or "when_used_as_spec" in self.words


def words_between(source: Source, start: int, end: int) -> frozenset[str]:
    """The names in a span. One that may be a member comes a second time, with `()`."""
    tokens = flat_tokens(source)
    found = set()
    for index in tokens_between(source, start, end):
        token, after = tokens[index], tokens[min(index + 1, len(tokens) - 1)].text
        if token.kind == "name":
            is_member = after in ("(", "::") or tokens[index - 1].text == "::"
            found |= {token.text, token.text + _CALLED * (is_member and tokens[index - 1].text != "fn")}
        elif token.text == "@":
            found.add("view" + _CALLED)
    return frozenset(found)


class Library:
    def __init__(self, files: Mapping[str, str]) -> None:
        sources = (parsed(text, file) for file, text in sorted(files.items()) if file.endswith(".rs"))
        self.all = [found for source in sources for found in _definitions(source)]
        self._named: dict[str, list[Definition]] = defaultdict(list)
        for each in self.all:
            for name in each.names:
                self._named[name].append(each)
        uses = Counter(word for each in self.all for word in each.words)
        #: A rare word says more of what an item is about. Variables and keywords say nothing.
        self.weights = {
            word: log(1 + len(self.all) / count)
            for word, count in uses.items()
            if word.endswith(_CALLED) or (word[0].isupper() and len(word) > 1)
        }

    def meant(self, word: str, known: frozenset[str] | set[str]) -> list[Definition]:
        return [each for each in self._named.get(word, ()) if not each.owners or each.owners & known]

    def needed(self, words: Iterable[str], known: set[str], shown: set[Definition]) -> list[Definition]:
        """What more some words lead to, when the `shown` items have brought the `known` words."""
        known, found = known.union(words), dict[Definition, None]()
        while new := {d for word in known for d in self.meant(word, known)} - shown - found.keys():
            found |= dict.fromkeys(new)
            known.update(*(each.words for each in new))
        return list(found)


@lru_cache(maxsize=4)
def library(files: tuple[tuple[str, str], ...]) -> Library:
    return Library(dict(files))


def _definitions(source: Source) -> Iterator[Definition]:
    functions = {function.start: function for function in source.functions}
    container: Item | None = None
    done = 0
    for item in source.items:
        if (
            item.start < done
            or item.kind == "mod"
            or (item.kind == "macro" and item.name.startswith("verus"))
        ):
            continue
        if item.kind in ("impl", "trait"):
            container = item
        else:
            done = item.end
        around = container if container and item.start < container.end else None
        if item.kind != "impl":
            yield _definition(source, item, functions.get(item.start), around)


def _definition(source: Source, item: Item, function: Function | None, around: Item | None) -> Definition:
    start, end, rest = item.nodes[0].start, item.end, ""
    if function and function.body and function.mode != "spec":
        end, rest = function.body.start, " { ... }"
    end = start if item is around else end
    words = words_between(source, start, end)
    if item.kind == "use" and not any(node.text == "broadcast" for node in item.nodes):
        words = frozenset(a.text for a, b in pairwise(walk(item.nodes)) if b.text == "as")
    elif item.kind == "macro":  # What it declares is plain without the macro's rules.
        words -= {item.name}
    text = _plain(source, start, end) + rest
    found = Definition(source.path, item, function, "", 0, text, _names(item), frozenset(), words)
    if around is None:
        return found
    head = (around.nodes[0].start, around.nodes[-1].start)
    said = words_between(source, *head)
    found = replace(found, head=_plain(source, *head), head_start=around.start, words=words | said)
    if item is around:
        return found
    owners = frozenset(_owners(around))
    if item.kind == "type":  # It comes with any member of its `impl`.
        return replace(found, names=frozenset({f"{source.path}:{around.start}"}))
    # A method of a trait has its contract there.
    is_of_trait = around.kind == "trait" or any(node.text == "for" for node in around.nodes)
    own = {f"{source.path}:{around.start}", *[item.name + _CALLED] * is_of_trait}
    return replace(found, names=frozenset({item.name + _CALLED}), owners=owners, words=found.words | own)


def _names(item: Item) -> frozenset[str]:
    pairs = [(a.text, b.text) for a, b in pairwise(walk(item.nodes))]
    if item.kind == "use":
        return frozenset(b for a, b in pairs if a == "as")
    if item.kind == "macro":
        return frozenset(
            [state_machine(item)] if state_machine(item) else (b for a, b in pairs if a in _DECLARES)
        )
    if item.kind == "assume_specification":
        paths = (node.children for node in item.nodes if node.text == "[" and node.children)
        return frozenset(path[-1].text + _CALLED for path in paths)
    return frozenset({item.name} - {""})


def _owners(around: Item) -> Sequence[str]:
    """The name of a trait, or of the type of an `impl`. An `impl` for a tuple goes by its trait."""
    if around.kind == "trait":
        return [around.name]
    head = " ".join(node.text for node in around.nodes[:-1] if node.kind != "group")
    head = head.partition("impl")[2].partition(" where ")[0].replace(">>", "> >")
    while (shorter := re.sub("<[^<>]*>", "", head)) != head:
        head = shorter
    return re.findall(r"\w+", head.replace(" for ", " "))[-1:]


def _plain(source: Source, start: int, end: int) -> str:
    comments = ((c.start - start, c.end - start, "") for c in source.comments if start <= c.start < end)
    before = source.text[source.text.rfind("\n", 0, start) + 1 : start]
    text = before[: len(before) - len(before.lstrip(" \t"))] + splice(source.text[start:end], comments)
    return dedent("\n".join(line.rstrip() for line in text.split("\n") if line.strip()))
