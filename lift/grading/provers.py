"""Make an answer's use of Verus's other provers safe, without rejecting it. No line moves.

Verus's interpreter, which also runs before `by (bit_vector)`, is wrong about several kinds of open term, so
Z3 gets those claims in its place. A closed claim cannot speak of the goal: to exploit a false one takes a
contradiction, which `falsehood` finds.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise

from lift.checking.fragments import fragment
from lift.checking.spelling import spelling
from lift.grading.fills import Fill
from lift.tasks.model import Task, splice
from lift.tasks.steps import parsed
from lift.verus.source import Node, Source, tokenize, walk
from lift.verus.source.tokens import at, levels

DISTRUSTED = (
    "Note: the grader trusts `by (compute)` only for a claim with no variable, quantifier or closure, and "
    "`by (bit_vector)` only for operators on integers under at most one `forall`. Z3 was given the others."
)

_BINDERS = frozenset({"forall", "exists", "choose", "closure"})
_NOT_BITS = _BINDERS | {"if", "match", "matches", "let", "f32", "f64"}
_KEYWORDS = frozenset({"true", "false", "as", "if", "else", "None"})
#: The tokens after which a `|` or `||` opens a closure.
_BEFORE_A_VALUE = re.compile(r"[^\w\"'(\[{@]*|move|else|return")
_REVEAL = re.compile(r"\b(reveal|reveal_with_fuel|hide) *\([\w:, ]*\)(?=;)")
_Edit = tuple[int, int, str]


@dataclass(frozen=True)
class _Claim:
    """A prover's name, the `by (...)` or the attribute that it stands in, and the code that it is given."""

    prover: Node
    start: int
    end: int
    code: Sequence[Node]
    is_attribute: bool = False


def demoted(task: Task, fills: Sequence[Fill]) -> list[Fill]:
    program = _Program(task, fills)
    return [replace(fill, text=splice(fill.text, _demotions(fill, program))) for fill in fills]


def guarded(fill: Fill) -> Fill:
    """Verus lets the block of `by (nonlinear_arith)` assign and return, and then forgets that it did.

    It forbids both in a plain `by` block, so each such block gets a copy in one that is never entered.
    """
    edits, done = [], 0
    code = fragment(fill.hole.kind, fill.text)
    for block in (b for f in code.source.functions if f.body for b in f.body.walk()):
        head = code.source.text[block.head : block.start]
        if block.role == "by" and block.statements and block.start >= done and "nonlinear_arith" in head:
            inside, done = block.start + 1 - code.shift, block.end
            edits.append((inside, inside, f" assert(true) by {{ if false {code.source[block]} }};"))
    return replace(fill, text=splice(fill.text, edits))


def _demotions(fill: Fill, program: "_Program") -> Iterator[_Edit]:
    if not re.search("compute|bit_vector", fill.text):
        return
    known = [spelling(claim.code) for claim in _claims(fill.hole.reference)]
    for claim in _claims(fill.text):
        direct = _words(claim.code)
        if spelling(claim.code) in known and not direct & program.new_names:
            continue  # The reference makes the same claim.
        reached = program.reached(direct)
        if claim.prover.text.endswith("bit_vector"):
            quantifiers = sum(node.text == "forall" for node in walk(claim.code))
            is_plain = not (direct - {"forall"}) & _NOT_BITS and not reached & {*_NOT_BITS, "usize", "isize"}
            if not is_plain or quantifiers > ("spec" not in reached):
                other = "nonlinear" if claim.is_attribute else "nonlinear_arith"
                yield claim.prover.start, claim.prover.end, other
        elif (direct | reached) & _BINDERS or not _is_closed(claim.code, program):
            yield claim.start, claim.end, "\n" * fill.text.count("\n", claim.start, claim.end)


def _is_closed(code: Sequence[Node], program: "_Program") -> bool:
    pairs = (pair for level in levels(code) for pair in pairwise(level))
    called = {name.text.removeprefix("r#") for name, group in pairs if group.text == "("}
    return _lone_names(code) <= program.constants and not called & program.locals


def _claims(text: str) -> Iterator[_Claim]:
    for level in levels(tokenize(text)[0]):
        for index, group in enumerate(level[1:], 1):
            before = level[index - 1]
            if (before.text, group.text) not in (("by", "("), ("#", "["), ("!", "[")):
                continue
            names = (n for n in walk(group.children) if re.fullmatch("(r#)?(compute.*|bit_vector)", n.text))
            if (prover := next(names, None)) is None:
                continue
            if before.text == "!":  # An inner attribute is about the function around it.
                if at(level, index - 2).text == "#":
                    yield _Claim(prover, before.start, group.end, tokenize(text)[0], True)
                continue
            # A block for these provers is empty.
            rest = level[index + 1 :]
            end = next((n for n, x in enumerate(rest) if x.text in (";", "{") and not x.children), len(rest))
            stated = level[max(index - 2, 0) : index - 1] if before.text == "by" else ()
            yield _Claim(prover, before.start, group.end, [*stated, *rest[:end]], before.text == "#")


def _words(nodes: Sequence[Node]) -> set[str]:
    """The names in some code, and the word "closure" if it has one."""
    words = {node.text.removeprefix("r#") for node in walk(nodes) if node.kind == "name"}
    for level in levels(nodes):
        for index, node in enumerate(level):
            if node.text in ("|", "||") and _BEFORE_A_VALUE.fullmatch(level[index - 1].text if index else ""):
                words.add("closure")
    return words


def _lone_names(nodes: Sequence[Node]) -> set[str]:
    """Those that are no call, path, field or type, and so may be variables."""
    found = set()
    for level in levels(nodes):
        for index, node in enumerate(level):
            before = [other.text for other in level[max(index - 2, 0) : index]]
            is_part = before[-1:] in (["."], ["::"], ["as"]) or before == ["::", "<"]
            is_part = is_part or at(level, index + 1).text in ("(", "::", "!")
            if node.kind == "name" and not is_part:
                found.add(node.text.removeprefix("r#"))
    return found - _KEYWORDS


class _Program:
    """The names of a task with an answer's fills."""

    def __init__(self, task: Task, fills: Sequence[Fill]) -> None:
        self._task, self._fills = task, fills

    @cached_property
    def _own(self) -> list[Source]:
        return [fragment(fill.hole.kind, fill.text).source for fill in self._fills]

    @cached_property
    def _given(self) -> dict[str, Source]:
        return {
            file: parsed(text, file) for file, text in self._task.solved.files.items() if file.endswith(".rs")
        }

    @cached_property
    def new_names(self) -> set[str]:
        return {name for source in self._own for name in _definitions(source)}

    @cached_property
    def constants(self) -> set[str]:
        return {i.name for s in (*self._given.values(), *self._own) for i in s.items if i.kind == "const"}

    @cached_property
    def locals(self) -> set[str]:
        """What may be a variable in a function with a hole. To call one is to use a closure."""
        texts = [fill.text for fill in self._fills]
        for hole in self._task.holes:
            source = self._given[hole.file]
            function = source.function_at(max(hole.reference_end - 1, 0))
            texts.append(source[function] if function else source.text)
        return {name for text in texts for name in _lone_names(tokenize(_REVEAL.sub("", text))[0])}

    def reached(self, words: set[str]) -> set[str]:
        """The words of the spec functions, constants and macros that some words lead to."""
        tables = [_definitions(source) for source in (*self._given.values(), *self._own)]
        found: set[str] = set()
        while words:
            words = {word for table in tables for name in words for word in table.get(name, ())} - found
            found |= words
        return found


@lru_cache(maxsize=64)
def _definitions(source: Source) -> dict[str, set[str]]:
    specs = {function.start for function in source.functions if function.mode == "spec"}
    found: dict[str, set[str]] = {}
    for item in source.items:
        if item.start in specs or item.kind in ("const", "macro_rules"):
            found.setdefault(item.name, set()).update(_words(item.nodes))
    return found
