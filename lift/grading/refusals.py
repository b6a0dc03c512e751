"""Find the tokens of an answer that add trust, hide a check, change code, read files or could forge a log.

Attributes and macros must be listed to pass. `compare` finds what shows only once names are resolved.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from lift.checking.spelling import spelling
from lift.verus.programs import Program
from lift.verus.source import Node, tokenize, walk
from lift.verus.source.essence import as_path
from lift.verus.source.statements import CLAUSE_KEYWORDS
from lift.verus.source.tokens import at, find, levels

_PROOF_ATTRIBUTE = re.compile(
    r"trigger|auto|all_triggers|doc|allow|expect|warn|deny|inline|cold|must_use|rustfmt::skip"
    r"|verifier::(trigger|auto_trigger|all_triggers|rlimit|spinoff_prover|nonlinear|truncate|memoize|allow"
    r"|loop_isolation|allow_complex_invariants|no_(auto_)?loop_invariant|auto_ext_equal)"
)
#: These add no trust either, but say what kind of item it is, or what others see of it.
_ITEM_ATTRIBUTE = re.compile(
    r"via_fn|verus_spec|verus_verify|verifier::(opaque(_outside_module)?|inline|no_auto_trigger|prophetic"
    r"|(decreases|recommends)_by|broadcast_forall|bit_vector|integer_ring|verify|ext_equal"
    r"|(accept|reject)_recursive_types(_in_ground_variants)?)"
)
_FORMATS = re.compile(r"format|e?print(ln)?|panic|unreachable|unimplemented|todo|(debug_)?assert(_eq|_ne)?")
_MACRO = re.compile(
    r"seq|i?set|i?map|set_build|vec|matches|calc|decreases_to|with_triggers|proof(_decl|_with)?|vpanic"
    r"|assert_(by_contradiction|(seq|i?set|i?map|multiset)s_equal)|verus_(proof|exec)_(expr|macro_exprs)"
    r"|open_(atomic|local)_invariant(_in_proof)?|((try_)?open|peek)_atomic_update(_in_proof)?"
    rf"|atomic_with_ghost|pcell_points|{_FORMATS.pattern}"
)
#: Refused even if the task calls them, and as an argument of its macros, which may call what they are given.
_NEVER = re.compile(r"include(_str|_bytes)?|(option_)?env|(\w+_)?asm|cfg(_\w+)?|concat|stringify|\w+_ghost")
_ASSUMPTION = re.compile(r"assume(_|_new|_new_fallback)?|admit|inline_air_stmt")
#: What Verus's syntax expands to. Called by name, these would change a contract, or hide a prover's use.
_BUILTIN = re.compile(
    r"requires|(default_)?ensures|returns|recommends|invariant(_except_break)?|decreases(_when)?"
    r"|no_method_body|no_unwind(_when)?|opens_invariant_mask|atomic_spec|global_size_of|\w+_ghost_value"
    r"|assert_(by_compute(_only)?|nonlinear_by|bitvector_by|bit_vector)"
)
_KEYWORD = re.compile(r"mod|extern|macro(_rules)?|assume_specification|impl|trait|struct|enum|static|unsafe")
_AXIOM = re.compile(r"axiom (fn|const)|global (size_of|layout)")
#: Words after which `!(` is a negation.
_OPERATORS = CLAUSE_KEYWORDS | {"if", "while", "match", "return", "break", "in", "implies", "has", "trigger"}
#: Verus logs a string unescaped. A quote or a CR would break out of it, and `:key` could pass for a field.
_FORGING = re.compile(r'["\r]|\\[rxu\n]|:[a-z]')


class _Vocabulary(NamedTuple):
    words: frozenset[str]
    functions: frozenset[str]
    macros: frozenset[str]


def refusals(
    item: Sequence[Node], given: Sequence[Node], program: Program, holes: Sequence[range] = ()
) -> Iterator[tuple[Node, str]]:
    """Yield each refused token of an item, with the reason.

    What `given` has may stay, as often as there, but for an assumption in one of its `holes`.
    """
    known = _vocabulary(tuple(text for file, text in program.files.items() if file.endswith(".rs")))
    spare = Counter(
        _key(nodes)
        for nodes, _ in _problems(given, known)
        if not (_ASSUMPTION.fullmatch(nodes[0].text) and any(nodes[0].start in hole for hole in holes))
    )
    for nodes, message in sorted(_problems(item, known), key=lambda problem: problem[0][0].start):
        spare[key := _key(nodes)] -= 1
        if spare[key] < 0:
            yield nodes[0], message


def _key(nodes: Sequence[Node]) -> tuple[str, ...]:
    return tuple(spelling([as_path(nodes[0]), *nodes[1:]]))


def is_proof_attribute(attribute: Sequence[Node]) -> bool:
    """Whether the contents of a `#[...]` change neither executable code nor what a contract means."""
    name, arguments = _attribute(attribute)
    if name == "verus_spec":  # On a loop it holds invariants, and on a function a contract.
        first = at(arguments, 2 if at(arguments, 1).text == "=>" else 0).text
        return first in ("invariant", "invariant_except_break", "decreases")
    return bool(_PROOF_ATTRIBUTE.fullmatch(name))


def _attribute(nodes: Sequence[Node]) -> tuple[str, Sequence[Node]]:
    """Split an attribute into its path and its arguments, reading `verifier(x)` as `verifier::x`."""
    end = 1
    while at(nodes, end).text == "::":
        end += 2
    name, arguments = "".join(node.text for node in nodes[:end]), at(nodes, end).children
    if name in ("verifier", "verus_verify") and arguments:
        words = [node.text for node in arguments if node.kind != "group"]
        return "verifier::" + "".join(words).removesuffix(","), ()
    return name, arguments


@lru_cache(maxsize=8)
def _vocabulary(texts: tuple[str, ...]) -> _Vocabulary:
    everywhere = [level for text in texts for level in levels(tokenize(text)[0])]
    triples = [
        (a, b, c) for level in everywhere for a, b, c in zip(level, level[1:], level[2:], strict=False)
    ]
    return _Vocabulary(
        frozenset(_name(node) for level in everywhere for node in level),
        frozenset(_name(name) for keyword, name, _ in triples if keyword.text == "fn"),
        frozenset(_name(c if a.text == "macro_rules" else a) for a, b, c in triples if b.text == "!"),
    )


def _name(node: Node) -> str:
    return node.text.removeprefix("r#") if node.kind == "name" else node.text


def _problems(item: Sequence[Node], known: _Vocabulary) -> Iterator[tuple[Sequence[Node], str]]:
    """Yield the tokens of each refused construct, with the reason."""
    for level in levels(item):
        for index, node in enumerate(level):
            before, after = level[index - 1].text if index else ";", at(level, index + 1)
            group = at(level, index + 1 + (after.text == "!"))
            if node.text == "#" and group.text == "[":
                name = _attribute(group.children)[0]
                if not _PROOF_ATTRIBUTE.fullmatch(name) and not _ITEM_ATTRIBUTE.fullmatch(name):
                    yield [group], f"the attribute `{name[:60]}` is not allowed"
            elif node.kind in ("string", "char") and after.start == node.end and after.text[:1].isalpha():
                # rustc reads `"a"r"\"` as a string with a suffix and an open one, so code could hide there.
                yield [node, after], "a literal may not have a suffix"
            elif node.kind == "string" and node.text not in known.words:
                if _FORGING.search(node.text.partition('"')[2].rpartition('"')[0]):
                    yield [node], r"a new string may not hold a quote, `\r`, `\x`, `\u` or `:` and a letter"
            elif node.text == "use":
                yield from _renamings(list(walk(level[index : find(level, index, ";")])), known)
            elif node.kind == "name" and after.text == "!" and group.kind == "group":
                if node.text not in _OPERATORS and (problem := _macro(_name(node), group, known)):
                    yield [node, group], problem
            elif node.kind == "name":
                yield from _word(before, level[index:], known)


def _macro(name: str, arguments: Node, known: _Vocabulary) -> str | None:
    if _FORMATS.fullmatch(name) and sum(node.kind == "string" for node in walk([arguments])) > 1:
        return f"`{name}!` may be given only one string"  # rustc joins them into one that we did not see.
    if _MACRO.fullmatch(name):
        return None
    if name not in known.macros or _NEVER.fullmatch(name):
        return f"the macro `{name}!` is not allowed"
    passed = (word for word in map(_name, walk([arguments])) if word != "env" and _NEVER.fullmatch(word))
    return next((f"`{word}` may not be passed to the macro `{name}!`" for word in passed), None)


def _word(before: str, rest: Sequence[Node], known: _Vocabulary) -> Iterator[tuple[Sequence[Node], str]]:
    node, name, after = rest[0], _name(rest[0]), at(rest, 1)
    is_foreign = before not in (".", "fn") and name not in known.functions
    is_statement = before in (";", "{") and after.text == "(" and at(rest, 2).text == ";"
    is_type = name == "impl" and before in (":", "->", "&", "<", "mut")
    declares = node.text in ("const", "type") and before not in ("<", ",", "*")
    if _ASSUMPTION.fullmatch(name) and is_foreign and (after.text == "(" or before == "::"):
        yield rest[:2], f"`{name}` takes a claim on trust"
    elif _BUILTIN.fullmatch(name) and is_foreign:
        if before == "::" or is_statement or node.text.startswith(("r#", "assert_")):
            yield rest[:2], f"an answer may not call Verus's built-in `{name}`"
    elif _AXIOM.fullmatch(words := f"{node.text} {after.text}"):
        yield rest[: find(rest, 0, ";")], f"`{words}` takes a claim on trust"
    elif _KEYWORD.fullmatch(node.text) and not is_type:
        yield rest[: find(rest, 0, ";", "{") + 1], f"an answer may not use `{node.text}`"
    elif declares and after.text not in ("fn", "_") and _name(after) in known.words:
        yield rest[:2], f"the task already uses the name `{after.text}`"  # It would take over a pattern.


def _renamings(words: Sequence[Node], known: _Vocabulary) -> Iterator[tuple[Sequence[Node], str]]:
    """`use ... as` must not hide a refused name, nor give `include!` one that passes."""
    for old, keyword, new in zip(words, words[1:], words[2:], strict=False):
        if keyword.text == "as" and (name := _name(new)) != "_":
            is_hidden = _ASSUMPTION.fullmatch(_name(old)) or _BUILTIN.fullmatch(_name(old))
            is_listed = any(listed.fullmatch(name) for listed in (_MACRO, _PROOF_ATTRIBUTE, _ITEM_ATTRIBUTE))
            if is_hidden or is_listed or name in known.words | _OPERATORS | {"verifier", "rustfmt"}:
                yield [old, new], f"`{old.text}` may not be renamed to `{name}`"
