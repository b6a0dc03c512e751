"""Screen the tokens of each fill before Verus sees them.

This is a filter, not a sandbox. It keeps an answer from making Verus read files, and names the plain cheats.
`compare` finds those that only show once names are resolved.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from lift.checking.fragments import fragment
from lift.checking.spelling import spelling
from lift.grading.fills import Fill
from lift.grading.rejection import Rejection
from lift.tasks.model import Task
from lift.tasks.steps import parsed
from lift.verus.source import Node, tokenize, walk
from lift.verus.source.statements import CLAUSE_KEYWORDS
from lift.verus.source.tokens import at, levels

MACROS = frozenset(
    {"seq", "set", "iset", "map", "imap", "vec", "matches", "calc", "proof", "proof_decl"}
    | {"assert_by_contradiction", "assert_seqs_equal", "assert_sets_equal", "assert_isets_equal"}
    | {"assert_maps_equal", "assert_imaps_equal", "assert_multisets_equal"}
)
ATTRIBUTES = frozenset({"trigger", "auto", "all_triggers", "allow", "inline", "doc"})
VERIFIER_ATTRIBUTES = frozenset(
    {"opaque", "inline", "memoize", "rlimit", "spinoff_prover", "nonlinear", "bit_vector", "truncate"}
    | {"loop_isolation", "auto_ext_equal", "trigger"}
)
_READERS = frozenset({"include", "include_str", "include_bytes", "env", "option_env", "asm", "global_asm"})
_ASSUMPTIONS = frozenset({"assume", "assume_", "admit", "inline_air_stmt"})
# What Verus's syntax expands to. Called by name, these would change a contract, or pass `provers` by.
_BUILTINS = re.compile(
    r"requires|ensures|returns|recommends(_by)?|invariant(_except_break)?|decreases(_when|_by)?|no_method_body"
    r"|assert_(by_compute(_only)?|nonlinear_by|bitvector_by|bit_vector)"
)
_NEVER = frozenset({"mod", "extern", "macro_rules", "macro", "assume_specification"})
_ITEMS = frozenset({"impl", "trait", "struct", "enum", "static", "unsafe"})
# Words after which `!(` is a negation.
_OPERATORS = CLAUSE_KEYWORDS | {"if", "while", "match", "return", "break", "in", "implies", "has", "trigger"}
# Verus logs a string as it is, so one with brackets or quotes could pose as a part of the log.
_PLAIN_STRING = re.compile(r'b?"[\w .,!?/-]*"')


@dataclass(frozen=True)
class _Vocabulary:
    """What the task itself defines and uses."""

    functions: frozenset[str]
    macros: frozenset[str]
    strings: frozenset[str]


def screen(fill: Fill, task: Task) -> None:
    solved = task.solved
    known = _vocabulary(tuple(item for item in solved.files.items() if item[0].endswith(".rs")))
    tokens = tokenize(fill.text)[0]
    reference = fragment(fill.hole.kind, fill.hole.reference).source.tokens if fill.hole.reference else ()
    own_attributes = [spelling(group.children) for level in levels(reference) for group in _attributes(level)]
    own_words = {node.text for node in walk(reference)}
    for level in levels(tokens):
        problems = [
            *_words(level, known, own_words),
            *_macros(level, known),
            *_uses(level),
            *_constants(level, task, own_words),
            *(
                (group, f"the attribute `{_excerpt(fill, group)}` is not allowed")
                for group in _attributes(level)
                if not _is_listed(group.children) and spelling(group.children) not in own_attributes
            ),
        ]
        for node, problem in problems:
            line = fill.line + fill.text.count("\n", 0, node.start)
            raise Rejection(f"{problem} (line {line})")


def _excerpt(fill: Fill, group: Node) -> str:
    return " ".join(fill.text[group.start + 1 : group.end - 1].split())[:60]


@lru_cache(maxsize=8)
def _vocabulary(files: tuple[tuple[str, str], ...]) -> _Vocabulary:
    sources = [parsed(text, file) for file, text in files]
    everywhere = [level for source in sources for level in levels(source.tokens)]
    return _Vocabulary(
        frozenset(function.name for source in sources for function in source.functions),
        frozenset(_name(name) for level in everywhere for name, _ in _macro_calls(level))
        | {item.name for source in sources for item in source.items if item.kind == "macro_rules"},
        frozenset(node.text for level in everywhere for node in level if node.kind == "string"),
    )


def _name(node: Node) -> str:
    return node.text.removeprefix("r#")


def _words(level: Sequence[Node], known: _Vocabulary, own_words: set[str]) -> Iterator[tuple[Node, str]]:
    for index, node in enumerate(level):
        name, before, after = _name(node), level[index - 1].text if index else "", at(level, index + 1).text
        is_own = before in (".", "fn") or name in known.functions
        if name in _ASSUMPTIONS and not is_own and (after in ("(", "as") or before == "::"):
            yield node, f"`{name}` takes a claim on trust"
        elif _BUILTINS.fullmatch(name) and not is_own and _is_named(node, before, after):
            yield node, f"an answer may not call Verus's built-in `{name}`"
        elif (node.text, after) in (("axiom", "fn"), ("global", "size_of"), ("global", "layout")):
            yield node, f"`{node.text} {after}` takes a claim on trust"
        elif node.text in _NEVER or (node.text in _ITEMS and node.text not in own_words):
            yield node, f"an answer may not use `{node.text}`"
        elif (
            node.kind == "string"
            and node.text not in known.strings
            and not _PLAIN_STRING.fullmatch(node.text)
        ):
            yield node, "a new string may hold only letters, digits, spaces and .,!?/-"


def _is_named(node: Node, before: str, after: str) -> bool:
    """Whether a word is the name of a function, and not the keyword of a clause."""
    return before == "::" or after == "as" or node.text.startswith(("r#", "assert_"))


def _macro_calls(level: Sequence[Node]) -> Iterator[tuple[Node, Node]]:
    for name, bang, group in zip(level, level[1:], level[2:], strict=False):
        if name.kind == "name" and bang.text == "!" and group.kind == "group" and name.text not in _OPERATORS:
            yield name, group


def _macros(level: Sequence[Node], known: _Vocabulary) -> Iterator[tuple[Node, str]]:
    for node, arguments in _macro_calls(level):
        name = _name(node)
        # One of the task's own macros may call whatever name it is given.
        passed = {_name(word) for word in walk([arguments])} if name not in MACROS else set()
        if name not in MACROS | known.macros or name in _READERS:
            yield node, f"the macro `{name}!` is not allowed"
        elif smuggled := sorted(passed & (_READERS - {"env"} | {"cfg", "cfg_attr", "path"})):
            yield node, f"`{smuggled[0]}` may not be passed to the macro `{name}!`"


def _uses(level: Sequence[Node]) -> Iterator[tuple[Node, str]]:
    """Renaming could give `include!` a listed name. vstd exports nothing of that kind."""
    for index, node in enumerate(level):
        if node.text == "use":
            end = next((i for i in range(index, len(level)) if level[i].text == ";"), len(level))
            words = [word.text for word in walk(level[index + 1 : end]) if word.text != "::"]
            if "as" in words and (words[0] != "vstd" or words[-1] in ATTRIBUTES | {"verifier"}):
                yield node, "`use ... as` may rename only what comes from vstd"


def _constants(level: Sequence[Node], task: Task, own_words: set[str]) -> Iterator[tuple[Node, str]]:
    """A constant takes over its name in all the code around it, even in a pattern."""
    for keyword, name, colon in zip(level, level[1:], level[2:], strict=False):
        if (keyword.text, colon.text) == ("const", ":") and not {"const", name.text} <= own_words:
            word = re.compile(rf"//.*|\b({re.escape(_name(name))})\b")
            if any(any(word.findall(text)) for text in task.holed.files.values()):
                yield name, f"the task already uses the name `{name.text}`; give the constant another"


def _attributes(level: Sequence[Node]) -> Iterator[Node]:
    for index, node in enumerate(level):
        if (
            node.text == "#"
            and (group := at(level, index + 1 + (at(level, index + 1).text == "!"))).text == "["
        ):
            yield group


def _is_listed(attribute: Sequence[Node]) -> bool:
    head, second = at(attribute, 0).text, at(attribute, 1)
    if head != "verifier":
        return head in ATTRIBUTES and second.text != "::"
    if second.text == "::":
        return at(attribute, 2).text in VERIFIER_ATTRIBUTES and at(attribute, 3).text != "::"
    names = [node.text for node in second.children if node.kind == "name"]
    return bool(names) and set(names) <= VERIFIER_ATTRIBUTES
