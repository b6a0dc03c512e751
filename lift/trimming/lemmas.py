"""Find the private lemmas that nothing calls once some statements are gone."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence

from lift.trimming.proposals import Home
from lift.verus.source import Function, Source, Span, walk

#: The attributes that only tune a lemma's own proof. Any other may give it a use that we do not see.
_TUNING = re.compile(r"#\[(doc|allow|verifier(::|\()(rlimit|spinoff_prover|nonlinear|integer_ring))\b")


def uncalled_lemmas(
    sources: Sequence[Source], verified: Container[Home], gone: Mapping[str, Sequence[Span]]
) -> dict[Home, Function]:
    """Return the `verified` private lemmas that nothing else names, without the text that is `gone`.

    One that was not called to begin with stays if it is a test, which ensures nothing. It also stays if the
    program has no code and no public lemma, for then it is the theorem.
    """
    functions = {Home(source.path, f.start): (source, f) for source in sources for f in source.functions}
    lemmas = {
        home: f for home, (source, f) in functions.items() if home in verified and _is_private(source, f)
    }
    names, called = {lemma.name for lemma in lemmas.values()}, set[str]()
    calls = defaultdict[str, set[str]](set)
    for source in sources:
        spans = gone.get(source.path, ())
        for node in (node for node in walk(source.tokens) if node.text in names):
            around = source.function_at(node.start)
            caller = around.name if around and Home(source.path, around.start) in lemmas else ""
            if caller != node.text:
                called.add(node.text)
                index = bisect_right(spans, node.start, key=lambda span: span.start)
                if not index or spans[index - 1].end <= node.start:
                    calls[caller].add(node.text)
    has_purpose = _has_purpose(f for _, f in functions.values())
    todo, reached = [""], set[str]()
    todo += (f.name for f in lemmas.values() if f.name not in called and not (has_purpose and _ensures(f)))
    while todo:
        reached.add(name := todo.pop())
        todo += calls[name] - reached
    return {home: lemma for home, lemma in lemmas.items() if lemma.name not in reached}


def _is_private(source: Source, function: Function) -> bool:
    is_plain = function.modifiers == ("proof",) and not (function.owner and function.owner.trait)
    return is_plain and all(_TUNING.match(source[attribute]) for attribute in function.attributes)


def _ensures(function: Function) -> bool:
    return any(clause.keyword == "ensures" for clause in function.clauses)


def _has_purpose(functions: Iterable[Function]) -> bool:
    return any(
        f.in_verus and (f.name != "main" if f.mode == "exec" else f.mode == "proof" and "pub" in f.modifiers)
        for f in functions
    )
